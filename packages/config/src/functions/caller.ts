import type { Json, JsonObject, Typed } from "@spindrift/core";
import type { Globals } from "../paths.ts";

/** A template that a function renders. */
export interface Rendering {
  readonly source: string;
  /** Its path, if it has one. */
  readonly file?: string | undefined;
  readonly variables: JsonObject;
  readonly saltenv: string;
  /** Read the result as YAML. Otherwise it is text. */
  readonly yaml?: boolean;
}

/** What a function knows of whoever calls it: a template, a command line, a state or a module. */
export interface Caller {
  readonly kind: "user" | "template" | "code";
  readonly globals: Globals;
  readonly id: string;
  readonly opts: JsonObject;
  /** A target's own settings, where `config.get` looks first. */
  readonly settings?: JsonObject | undefined;
  readonly signal?: AbortSignal | undefined;
  /** With `env`, the pillar is compiled afresh from that environment. */
  pillar(env?: string): Promise<JsonObject>;
  /** With `key`, only that top-level grain need be present. `optional` lets a file that has no grains go without. */
  grains(key?: string, optional?: boolean): Promise<JsonObject>;
  /** Replaces the sdb addresses in a value. */
  resolve(found: Typed): Promise<Typed>;
  /** Takes what was found at a path, and gives what this caller may see of it. */
  reveal(found: Typed, path?: readonly string[]): Typed;
  /** Told of each environment variable that is read by name. */
  sawVariable?(name: string, value: string | undefined, hasDefault: boolean): void;
  /** Told of each file whose text becomes data. A map that rests on an empty one must not be pruned by. */
  sawFile?(file: string, text: string): void;
  /** Rejects unless this host's files and programs are the ones that Salt would have used, and the caller may use them. */
  useHost(): Promise<void>;
  render(rendering: Rendering): Promise<Json>;
  warn(message: string): void;
  /** Salt's `retcode`: the call has failed, whatever it returns. */
  fail?(): void;
}
