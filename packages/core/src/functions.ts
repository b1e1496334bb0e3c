import type { ZodType } from "zod";
import type { Operation } from "./context.ts";
import type { Json, JsonObject } from "./json.ts";
import type { Machine } from "./resources.ts";

/** What Salt's files say about the target that a function or state is running on. */
export interface Target {
  readonly id: string;
  pillar(): Promise<JsonObject>;
  grains(): Promise<JsonObject>;
  /** Salt's `config.get`: a path such as `virt:disk:small`, from the target's settings or its pillar. */
  option(path: string): Promise<Json | undefined>;
  /** The text of a `salt://` address or a local path. An address's own `?saltenv=` wins over `saltenv`. */
  readFile(source: string, saltenv?: string): Promise<string>;
  /**
   * Renders Jinja with `grains`, `pillar`, `opts` and `salt` beside `variables`. `from` is what `readFile`
   * was given for the template: errors then name the file, and imports come from its environment.
   */
  render(
    template: string,
    variables: JsonObject,
    from?: { readonly source?: string | undefined; readonly saltenv?: string | undefined },
  ): Promise<string>;
}

interface Described<Args> {
  /** The first line is the summary. */
  readonly doc: string;
  /**
   * A schema like a driver's `settings`. Positional arguments fill its keys in order. A value may
   * arrive as text (`size=10`), so build it from `integer`, `flag`, `text` and `oneOrMany`.
   */
  readonly args: ZodType<Args>;
}

export interface CallRequest<Args> extends Operation {
  readonly args: Args;
  readonly target: Target;
  /** Salt's `__salt__`: runs another function on the same target. A read can call only reads. */
  call(name: string, args?: readonly Json[], kwargs?: JsonObject): Promise<Json>;
}

/** A machine, or data, that a call would destroy for good. */
export interface Loss {
  /** Such as "domain db1" or "volume vol-0a1b". */
  readonly what: string;
  /** The machine that it is or belongs to, whose mark may protect it. Without one, the provider's `protect` decides. */
  readonly machine?: Pick<Machine, "id" | "name" | "kind" | "mark"> | undefined;
  /** The call's arguments led away from its target, so the `protect` of any provider of this driver covers it. */
  readonly beyondTarget?: boolean | undefined;
}

export interface DriverFunction<Client, Args = unknown> extends Described<Args> {
  /** The key that collects the remaining positional arguments, as Python's `*args` does. */
  readonly rest?: string;
  /** Only a function that changes nothing may run from a template or in test mode, or be repeated. */
  readonly readOnly: boolean;
  /** For a function that is not `readOnly`: with these arguments it changes nothing, and so counts as a read. */
  onlyReads?(args: Args): boolean;
  /** No field of its result is masked for its key: it is there to tell a secret, or its keys are names. */
  readonly verbatim?: boolean | undefined;
  /** Says, without writing, what `run` would destroy. The engine refuses the call if any of it is protected. */
  destroys?(client: Client, request: CallRequest<Args>): Promise<readonly Loss[]>;
  /** Fails the call, for a result whose shape has no place for `result: false`. */
  hasFailed?(result: Json): boolean;
  run(client: Client, request: CallRequest<Args>): Promise<Json>;
}

export interface ActionRequest<Args> extends CallRequest<Args> {
  readonly machine: Machine;
}

export interface MachineAction<Client, Args = unknown> extends Described<Args> {
  readonly readOnly: boolean;
  /** As for a function. */
  readonly verbatim?: boolean | undefined;
  /** As for a function. */
  destroys?(client: Client, request: ActionRequest<Args>): Promise<readonly Loss[]>;
  run(client: Client, request: ActionRequest<Args>): Promise<Json>;
}

export interface StateRequest<Args> extends CallRequest<Args> {
  /** The state's `name`, which is not among its `args`. */
  readonly name: string;
  /** In test mode, what `read` gave for each earlier state of the run whose change is only predicted. */
  readonly predicted?: readonly unknown[] | undefined;
}

/** A state's report in Salt's terms. To fail, throw, or set `failed` if there are changes to report. */
export interface StateReport {
  readonly comment: string;
  readonly changes: JsonObject;
  readonly failed?: boolean | undefined;
}

/** What `apply` would do. It is the whole report in test mode, and whenever `pending` is false. */
export interface Difference extends StateReport {
  readonly pending: boolean;
}

/** Read, compare, write. The engine calls `apply` only for a pending difference, and never in test mode. */
export interface DriverState<Client, Args = unknown, Current = unknown> extends Described<Args> {
  read(client: Client, request: StateRequest<Args>): Promise<Current>;
  diff(request: { readonly name: string; readonly args: Args; readonly current: Current }): Difference;
  /** As for a function. It is asked about a pending difference, in test mode too. */
  destroys?(
    client: Client,
    request: StateRequest<Args> & { readonly current: Current },
  ): Promise<readonly Loss[]>;
  apply(client: Client, request: StateRequest<Args> & { readonly current: Current }): Promise<StateReport>;
}

export function defineFunction<Client, Args>(
  definition: DriverFunction<Client, Args>,
): DriverFunction<Client, Args> {
  return definition;
}

export function defineAction<Client, Args>(
  definition: MachineAction<Client, Args>,
): MachineAction<Client, Args> {
  return definition;
}

export function defineState<Client, Args, Current>(
  definition: DriverState<Client, Args, Current>,
): DriverState<Client, Args, Current> {
  return definition;
}
