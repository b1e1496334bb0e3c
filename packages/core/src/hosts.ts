// For a driver whose machines exist already and answer only to SSH, so that it needs no login code of its own.
import type { JsonObject } from "./json.ts";
import type { Resource } from "./resources.ts";

/** A machine that a map or a command names. */
export interface DeclaredHost {
  readonly profile: string;
  /** The main file, provider, profile and map entry, merged. They hold secrets. */
  readonly settings: JsonObject;
}

export interface HostCommand {
  readonly signal: AbortSignal;
  progress(message: string): void;
  /** Whose host key is expected. */
  readonly machine: Pick<Resource, "scope" | "id" | "incarnation" | "name">;
  /** The deploy's settings, `ssh_host` among them. */
  readonly settings: JsonObject;
  /** For `sh`. */
  readonly line: string;
  /** Run it without sudo. */
  readonly asUser?: boolean | undefined;
  /** Wait for a host that may still be booting. */
  readonly patient?: boolean | undefined;
  /** Keep nothing of the login, not even a host key that is new. */
  readonly readOnly?: boolean | undefined;
}

/** An accepted minion, as the master on this host last saw it. */
export interface KnownMinion {
  readonly id: string;
  readonly grains: JsonObject;
}

export interface Hosts {
  /** What the work at hand says about one of this provider's machines. */
  declared(name: string): DeclaredHost | undefined;
  /** The names of this provider's profiles. */
  profiles(): readonly string[];
  /** What a machine gets from the main file, the provider and, if it is one of those, this profile. */
  inherited(profile: string | undefined): JsonObject;
  /**
   * Logs in as a deploy would, and returns the last lines of output. No answer is a `passing` error, a refused login is
   * `denied`, and a line that fails has the code `exit-code`.
   */
  run(command: HostCommand): Promise<string>;
  /** Those that were deployed through this provider, by their `salt-cloud` grain. */
  minions(ids?: readonly string[]): Promise<readonly KnownMinion[]>;
  /** Where the deploy keeps its records. It may not exist yet. */
  directory(): string;
}
