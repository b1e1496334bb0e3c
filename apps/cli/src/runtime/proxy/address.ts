import { existsSync, lstatSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";

const FILE_VARIABLES = [
  "SALT_CLOUD_CONFIG",
  "SALT_MASTER_CONFIG",
  "SALT_CLOUD_PROVIDERS_CONFIG",
  "SALT_CLOUDVM_CONFIG",
];

export interface Address {
  /** The config directory, with links resolved. */
  readonly directory: string;
  /** Holds the sockets of one user's proxies. */
  readonly folder: string;
  readonly socket: string;
  /** Equal for two processes that would read the same files. */
  readonly identity: string;
}

/** Where the proxy of a config directory listens. It chooses the directory as `loadConfig` does, without its cost. */
export function addressOf(configDir: string | undefined, cwd = process.cwd()): Address {
  const { env } = process;
  const home = env.HOME || process.getBuiltinModule("node:os").homedir();
  const usual = existsSync("/etc/salt") ? "/etc/salt" : "~/.config/spindrift";
  const written = configDir ?? (env.SPINDRIFT_CONFIG_DIR || env.SALT_CONFIG_DIR || usual);
  const absolute = /^~(\/|$)/.test(written) ? join(home, written.slice(1)) : resolve(cwd, written);
  const directory = existsSync(absolute) ? realpathSync.native(absolute) : absolute;
  // Not XDG_RUNTIME_DIR, which a system service and a login shell do not share.
  const folder = resolve(env.SPINDRIFT_RUNTIME_DIR || join(home, ".local/state/spindrift/run"));
  const identity = JSON.stringify([directory, ...FILE_VARIABLES.map((name) => env[name] ?? "")]);
  return { directory, folder, socket: join(folder, `${fnv1a(directory)}.sock`), identity };
}

/** Short enough for a socket's path, and cheaper than loading `node:crypto`. `identity` catches a collision. */
function fnv1a(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}

/** Whoever can enter the folder can run functions on every device, or pose as the proxy. */
export function isPrivate(folder: string): boolean {
  const status = lstatSync(folder);
  return status.isDirectory() && status.uid === process.getuid?.() && (status.mode & 0o077) === 0;
}
