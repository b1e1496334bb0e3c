import { chmod, chown, mkdir, rm, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { type Identity, readIfPresent, writeWhole } from "../records.ts";
import type { Remote } from "../ssh/remote.ts";
import { quote } from "../words.ts";
import { findPem, isSameKey } from "./pairs.ts";

/** The accepted keys of one master. */
export interface KeyStore {
  /** Tells this store from any other in our records. A local one goes by its path. */
  readonly name: string;
  /** Completes "accepted …" in messages. */
  readonly label: string;
  read(id: string, signal: AbortSignal): Promise<string | undefined>;
  /** Without `replace`, a key that is there stays, giving false. */
  write(id: string, key: string, replace: boolean, signal: AbortSignal): Promise<boolean>;
  remove(id: string, signal: AbortSignal): Promise<void>;
}

/** The id is a file's name on the master, and Salt skips hidden files. */
export function isValidMinionId(id: string): boolean {
  return /^[^./\\\p{Cc}][^/\\\p{Cc}]*$/u.test(id) && Buffer.byteLength(id) <= 255;
}

export function localStore(pkiDirectory: string): KeyStore {
  const accepted = (id: string): string => join(pkiDirectory, "minions", id);

  /** The master often runs as `salt` while we run as root. */
  async function handOver(path: string): Promise<void> {
    const { uid, gid } = await stat(pkiDirectory);
    if (process.getuid?.() === 0 && uid !== 0) await chown(path, uid, gid);
  }

  return {
    name: pkiDirectory,
    label: `in ${pkiDirectory}`,
    read: (id) => readIfPresent(accepted(id)),
    async write(id, key, replace) {
      for (const folder of ["minions", "minions_pre", "minions_rejected"]) {
        const path = join(pkiDirectory, folder);
        if (await mkdir(path, { recursive: true })) await handOver(path);
      }
      if (!(await writeWhole(accepted(id), key, { mode: 0o644, replace }))) return false;
      await chmod(accepted(id), 0o644);
      await handOver(accepted(id));
      const waiting = join(pkiDirectory, "minions_pre", id);
      if (isSameKey(await readIfPresent(waiting), key)) await rm(waiting, { force: true });
      return true;
    },
    remove: (id) => rm(accepted(id), { force: true }),
  };
}

export async function readRemoteKey(
  remote: Remote,
  path: string,
  kind: "PUBLIC" | "PRIVATE",
  signal: AbortSignal,
): Promise<string | undefined> {
  return findPem(await remote.run(`if [ -f ${quote(path)} ]; then cat ${quote(path)}; fi`, { signal }), kind);
}

/** The keys of a master that `make_master` built. */
export function remoteStore(
  remote: Remote,
  master: Identity & { name: string },
  pkiDirectory: string,
): KeyStore {
  const path = (...parts: string[]): string => quote(posix.join(pkiDirectory, ...parts));
  const read: KeyStore["read"] = (id, signal) =>
    readRemoteKey(remote, posix.join(pkiDirectory, "minions", id), "PUBLIC", signal);
  return {
    name: JSON.stringify([master.scope, master.id]),
    label: `on ${master.name}`,
    read,
    async write(id, key, replace, signal) {
      const put = `printf %s ${quote(key)} > ${path("minions", id)} && rm -f ${path("minions_pre", id)}`;
      const guarded = replace ? put : `{ [ -e ${path("minions", id)} ] || { set -C; ${put}; }; }`;
      await remote.run(`umask 022 && mkdir -p ${path("minions")} && ${guarded}`, { signal });
      return isSameKey(await read(id, signal), key);
    },
    async remove(id, signal) {
      await remote.run(`rm -f ${path("minions", id)}`, { signal });
    },
  };
}
