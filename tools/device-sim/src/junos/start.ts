import type { Undo } from "../clock.ts";
import { createChassis, type Device, type DeviceOptions, describeDevice } from "../device.ts";
import { listenSsh } from "../ssh.ts";
import type { Tree } from "../tree.ts";
import { loadText } from "./load.ts";
import { serveNetconf } from "./netconf.ts";
import { asCommands, asText } from "./render.ts";
import { serveShell } from "./shell.ts";
import { activate, below, createJunos, isModified, lock, release, stopTimer } from "./state.ts";

export interface JunosDevice extends Device {
  /** The running config as `set` commands. */
  runningCommands(): string;
  /** Leaves another operator's edits in the shared candidate, locked if `exclusive`. Undoing it discards them. */
  stageOthersCandidate(text: string, options?: { readonly exclusive?: boolean }): Undo;
}

function edited(base: Tree, text: string): Tree {
  const tree = structuredClone(base);
  loadText(tree, text);
  return tree;
}

/** A Juniper router that speaks NETCONF over SSH. */
export async function startJunos(options: DeviceOptions = {}): Promise<JunosDevice> {
  const chassis = createChassis("junos", options);
  const junos = createJunos(chassis, options.config ?? "");
  const port = await listenSsh(
    chassis,
    (username) =>
      username === "root" || below(junos.running, "system", "login", `user ${username}`) !== undefined,
    (ssh, hangUp) =>
      ssh
        .on("pty", (accept) => accept())
        .on("shell", (accept) => serveShell(junos, accept(), hangUp))
        .on("subsystem", (accept, reject, { name }) => {
          if (name === "netconf") serveNetconf({ junos, username: chassis.username }, accept(), hangUp);
          else reject();
        }),
  );
  return {
    ...describeDevice(chassis, { port }),
    runningConfig: () => asText(junos.running),
    runningCommands: () => asCommands(junos.running),
    hasCandidate: () => junos.lockedBy !== undefined || isModified(junos),
    awaitsConfirmation: () => junos.timer !== undefined,
    configure: (text, { revertIn } = {}) =>
      activate(junos, edited(junos.running, text), { by: `${chassis.username} via cli`, minutes: revertIn }),
    confirm: () => stopTimer(junos),
    stageOthersCandidate(text, { exclusive = false } = {}) {
      const colleague = { junos, username: "colleague" };
      if (exclusive) lock(colleague);
      junos.shared = { tree: edited(junos.shared.tree, text), loaded: true };
      return () => {
        release(colleague);
        junos.shared = { tree: junos.running, loaded: false };
      };
    },
  };
}
