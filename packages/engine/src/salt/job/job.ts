// A job, and the table of functions and states that it runs from.
import type { Chunk, Helper, SaltFunction, UserModule } from "@spindrift/config";
import {
  type Driver,
  type DriverFunction,
  type DriverState,
  isJsonObject,
  type Json,
  type JsonObject,
  type LoadedModules,
  type Operation,
} from "@spindrift/core";
import type { KeySet } from "../../runtime/settings/key-set.ts";
import type { Arguments, Signature } from "./arguments.ts";
import type { Endpoint } from "./endpoint.ts";
import type { WithFiles } from "./files.ts";

/** One function running on one target. */
export interface Job extends Operation, WithFiles {
  readonly endpoint: Endpoint;
  /** The table that the job began with, which it keeps to its end. */
  readonly table: Table;
  /** The result feeds a template, and is not for anyone's eyes. */
  readonly inTemplate?: boolean;
  /** That template was given as an argument of the call. */
  readonly typedTemplate?: boolean;
  /** The result decides a state's `onlyif` or `unless`, or fills a slot. */
  readonly inCondition?: boolean;
  /** The result goes to the user's Python. */
  readonly inModule?: boolean;
  /** Functions that the templates of this call have as variables. */
  readonly helpers?: Readonly<Record<string, Helper>> | undefined;
  /** It was called by something that must change nothing. */
  readonly readOnly?: boolean;
  /** How many functions called one another to get here. */
  readonly depth?: number;
  /** The reload that this call asked for. */
  readonly reloaded?: Promise<Changed> | undefined;
  /** Set for states and the user's functions: whether they only say what they would change. */
  readonly test?: boolean;
  readonly stateRun?: StateRun;
  /** In a run of states, what was read by each whose change is only predicted. */
  readonly predicted?: unknown[];
  /** Where a function says that the call has failed, whatever it returns. States have none. */
  readonly exit?: { failed: boolean } | undefined;
}

/** A caller's window on a run of states, which is filled in as it goes and so outlives a deadline. */
export interface StateRun {
  readonly skipUnsupported: boolean;
  readonly results: Map<string, JsonObject>;
  readonly skipped: SkippedState[];
}

/** A function in a table. */
export interface Entry<Args = unknown> extends Signature<Args> {
  readonly doc: string;
  readonly readOnly: boolean;
  /** It is not `readOnly`, but changes nothing with these arguments. */
  onlyReads?(args: Args): boolean;
  /** For a function that needs no minion, its one definition. */
  readonly shared?: SaltFunction;
  /** Its result holds a result for each state. */
  readonly runsStates?: true;
  /** No field of its result is masked for its key. */
  readonly verbatim?: boolean | undefined;
  /** For a driver's function, what it says of itself. */
  readonly declared?: Pick<DriverFunction<unknown>, "destroys" | "hasFailed">;
  /** Why it cannot run on this target, where that is known without a connection. */
  whyRefused?(job: Job): string | undefined | Promise<string | undefined>;
  run(job: Job, args: Args): Promise<Json>;
}

/** One of the user's files that could not be loaded. */
export interface ModuleFailure {
  /** What users would call it by. */
  readonly namespace: string;
  readonly path: string;
  readonly reason: string;
}

/** A function that a state names, with its arguments. */
export interface FunctionCall extends Arguments {
  readonly name: string;
  /** The state's argument that names it. */
  readonly key: string;
}

/** A state that runs in one piece: one of Salt's `test` and `module` states, or a user's Python. */
export interface ScriptedState extends Pick<DriverState<unknown>, "doc" | "args"> {
  /** The functions that it would call. Throws a `ConfigError` if they are written wrongly. */
  calls?(functions: Table["functions"], named: JsonObject): readonly FunctionCall[];
  /** A `mod_watch` is told which of the states under `watch` have changed. */
  run(job: Job, named: JsonObject, changed?: readonly Chunk[]): Promise<StateResult>;
}

/** All that a driver's targets can do. It is whole before any job sees it, and is replaced, never changed. */
export interface Table {
  readonly driver: Driver;
  readonly settingKeys: KeySet;
  readonly functions: ReadonlyMap<string, Entry>;
  readonly states: ReadonlyMap<string, DriverState<unknown> | ScriptedState>;
  readonly failures: readonly ModuleFailure[];
  /** Built-in functions and states that one of the user's files replaces. */
  readonly shadowed: readonly { readonly name: string; readonly path: string }[];
  readonly modules?: LoadedModules<unknown> | undefined;
  /** Python itself failed, which says nothing of the user's files. Such a table is not kept. */
  readonly provisional?: boolean;
}

/** A state that was left out because it, or one that it depends on, is unsupported. */
export interface SkippedState {
  readonly id: string;
  readonly name: string;
  /** Such as `pkg.installed`. */
  readonly state: string;
  readonly reason: string;
}

/** By kind, the modules that were added, edited or removed, as in `modules.transit`. */
export type Changed = Readonly<Record<UserModule["kind"], readonly string[]>>;

/** How a state ended. A null result is a change that test mode predicts. */
export interface StateResult {
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes: JsonObject;
  /** Set when a requisite said that there was no call to run it. */
  readonly __state_ran__?: false;
  /** The state, or one of its conditions, asks that its `mod_watch` be left out. */
  readonly skip_watch?: true;
  readonly warnings?: readonly string[];
  readonly __parallel__?: true;
  /** In place of the state's own. */
  readonly name?: Json;
}

export function defineEntry<Args>(entry: Entry<Args>): Entry<Args> {
  return entry;
}

export function inTestMode(job: Job): boolean {
  return job.test ?? job.session.guards.test;
}

/** Salt's convention for a function that reports its own failure. */
export function saysFailed(result: Json): boolean {
  return isJsonObject(result) && (result.result === false || result.success === false);
}

/** Whether a function has failed, by its result or by Salt's `retcode`. */
export function functionFailed({ exit }: Job, result: Json): boolean {
  return exit?.failed === true || saysFailed(result);
}
