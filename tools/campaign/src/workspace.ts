import { chmodSync, cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { JsonObject } from "@spindrift/core";
import { writeFiles } from "@spindrift/lab/scratch";
import type { Sshd } from "@spindrift/lab/sshd";
import type { Keys } from "./judge.ts";

const THEIR_KEY = ["web10", "someone else's key\n"] as const;

/** One trial's files: a config directory for each run, and the master's keys and records that they share. */
export interface Workspace {
  /** Holds `pki` and `cache`. */
  readonly master: string;
  /** Returns the directory. The map is `map` within it. `over` beats the deploy settings too. */
  configure(provider: JsonObject, machines: Readonly<Record<string, JsonObject>>, over?: JsonObject): string;
  /** Returns the function that puts the master's files back as they are now, as a killed process leaves them. */
  freeze(): () => void;
  keys(deployed: readonly string[]): Keys;
  remove(): void;
}

/** `theirs` is the profile of someone else's machines, if they are in another place. */
export function createWorkspace(sshd: Sshd | undefined, theirs?: JsonObject): Workspace {
  const root = mkdtempSync(join(tmpdir(), "campaign-"));
  const [master, frozen] = [join(root, "master"), join(root, "frozen")];
  writeFiles(root, {
    [`master/pki/minions/${THEIR_KEY[0]}`]: THEIR_KEY[1],
    "given/.keep": "",
    // Stands in for bootstrap-salt, and notes which key the machine was given.
    "install.sh": `#!/bin/sh\ncp "$(dirname "$0")/minion.pub" "${root}/given/{{ vm.name }}"\n`,
  });
  const main = { pki_dir: `${master}/pki`, cachedir: `${master}/cache`, sock_dir: `${master}/sock` };
  // Every machine is the one sshd, so that no address that a simulator made up is ever contacted.
  const deploy = sshd
    ? {
        ssh_host: sshd.host,
        ssh_port: sshd.port,
        key_filename: sshd.keyFile,
        ssh_username: "careful",
        sudo: false,
        tty: false,
        tmp_dir: join(sshd.folder, "tmp/work"),
        script: join(root, "install.sh"),
        keysize: 2048,
        minion: { master: "127.0.0.1" },
      }
    : { deploy: false };
  if (sshd) for (const path of [root, join(root, "given")]) chmodSync(path, path === root ? 0o755 : 0o777);
  let runs = 0;

  const keysIn = (folder: string): [string, string][] =>
    readdirSync(folder)
      .filter((id) => !id.startsWith("."))
      .map((id) => [id, readFileSync(join(folder, id), "utf8")]);

  return {
    master,
    configure(provider, machines, over) {
      const directory = join(root, `run${++runs}`);
      writeFiles(directory, {
        cloud: JSON.stringify(main),
        "cloud.providers": JSON.stringify({ lab: { ...provider, timeout: 120 } }),
        "cloud.profiles": JSON.stringify({
          web: { provider: "lab", ...Object.values(machines)[0], ...deploy },
          ...(theirs && {
            theirs: { provider: "lab", ...Object.values(machines)[0], ...theirs, deploy: false },
          }),
        }),
        map: JSON.stringify({
          web: Object.entries(machines).map(([name, keys]) => ({ [name]: { ...keys, ...deploy, ...over } })),
        }),
      });
      return directory;
    },
    freeze() {
      // A draft that is being renamed at this moment is left out.
      cpSync(master, frozen, { recursive: true, filter: (path) => !/\/\.[^/]+$/.test(path) });
      return () => {
        rmSync(master, { recursive: true });
        cpSync(frozen, master, { recursive: true });
      };
    },
    keys(deployed) {
      const given = new Map(keysIn(join(root, "given")));
      return {
        accepted: new Map(keysIn(join(master, "pki/minions"))),
        expected: new Map([THEIR_KEY, ...deployed.map((id) => [id, given.get(id) ?? "none"] as const)]),
      };
    },
    remove: () => rmSync(root, { recursive: true, force: true }),
  };
}
