import type { Undo } from "../clock.ts";
import { createChassis, type Device, type DeviceOptions, describeDevice } from "../device.ts";
import { merged, render } from "../lines.ts";
import { listenSsh } from "../ssh.ts";
import { GRAMMAR, INDENT } from "./grammar.ts";
import { receiveFile } from "./scp.ts";
import { type ShellOptions, serveShell } from "./shell.ts";
import { createIos, replaceRunning, startTimer, stopTimer } from "./state.ts";

export interface IosOptions extends DeviceOptions, ShellOptions {}

export interface IosDevice extends Device {
  startupConfig(): string;
  /** The text of each file on flash, by name. */
  readonly flash: ReadonlyMap<string, string>;
  /** Leaves another NAPALM user's merge on flash. Undoing it deletes the file. */
  stageOthersCandidate(text: string): Undo;
}

const NAPALM_MERGE_FILE = "merge_config.txt";

/** A Cisco router with an SSH shell and scp. */
export async function startIos(options: IosOptions = {}): Promise<IosDevice> {
  const chassis = createChassis("ios", options);
  const ios = createIos(chassis, options.config ?? "");
  const port = await listenSsh(
    chassis,
    (username) => ios.running.has(`username ${username}`),
    (ssh, hangUp) => {
      ssh.on("pty", (accept) => accept());
      ssh.on("shell", (accept) => serveShell(ios, options, accept(), hangUp));
      ssh.on("exec", (accept, reject, { command }) => {
        const file = /^scp -t '?flash:\/?([\w.-]+)'?$/.exec(command)?.[1];
        if (file && ios.running.has("ip scp server enable")) receiveFile(ios, file, accept(), hangUp);
        else reject();
      });
    },
  );
  const { enableSecret: secret } = options;
  return {
    ...describeDevice(chassis, secret === undefined ? { port } : { port, secret }),
    flash: ios.flash,
    runningConfig: () => render(ios.running, INDENT),
    startupConfig: () => render(ios.startup, INDENT),
    hasCandidate: () => ios.staged.size > 0,
    awaitsConfirmation: () => ios.timer !== undefined,
    configure(text, { save = true, revertIn } = {}) {
      const changed = merged(ios.running, GRAMMAR, text.split("\n"));
      if (revertIn) startTimer(ios, revertIn);
      else if (save) ios.startup = changed;
      replaceRunning(ios, structuredClone(changed));
    },
    confirm: () => stopTimer(ios),
    stageOthersCandidate(text) {
      ios.flash.set(NAPALM_MERGE_FILE, text);
      ios.staged.add(NAPALM_MERGE_FILE);
      return () => {
        ios.flash.delete(NAPALM_MERGE_FILE);
        ios.staged.delete(NAPALM_MERGE_FILE);
      };
    },
  };
}
