import type { Hosts } from "./hosts.ts";
import type { Json } from "./json.ts";
import type { Clock } from "./wait.ts";

/** Lines are masked before anyone sees them. */
export interface Logger {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
}

export type Environment = Readonly<Record<string, string | undefined>>;

/** What a driver gets of the engine. */
export interface DriverContext {
  readonly log: Logger;
  readonly clock: Clock;
  /** Aborts when the engine is closed. Each operation brings a signal of its own. */
  readonly signal: AbortSignal;
  /** Read this rather than `process.env`. */
  readonly env: Environment;
  /** Makes a path from the user's files absolute: expands `~`, and starts at the config directory. */
  resolvePath(path: string): string;
  /** Masks a secret obtained at run time, such as a session token, from now on. */
  conceal(secret: string): void;
  /** A value from the main config file, or else from Salt's `master` file. */
  option(key: string): Json | undefined;
  /**
   * Something that all this driver's targets use, such as a pool of processes: opened once for each key,
   * and closed with the engine. Never keep a target's identity in it.
   */
  shared<Resource extends { close(): Promise<void> }>(key: string, open: () => Resource): Resource;
}

/** Given to `connect`, and good for as long as the connection. */
export interface ConnectContext extends DriverContext {
  /** The provider's alias or the device's id. */
  readonly target: string;
  /** How many machines the engine works on at once here. */
  readonly concurrency: number;
  /** The limit for one request with its retries. */
  readonly timeoutMs: number;
  /** Tells the engine the provider's own time, by which leases are then judged. `@spindrift/http` does this. */
  reportTime?(epochMs: number): void;
  /** Set for a provider, in a program that has a deployer. */
  readonly hosts?: Hosts | undefined;
}

/** Part of every request to a driver. */
export interface Operation {
  /** Once this aborts, send nothing further and reject with its reason. */
  readonly signal: AbortSignal;
  /** Tells the user in a few words what is happening, such as "cloning 9000". */
  progress(message: string): void;
}
