import type { DriverContext, Operation } from "./context.ts";
import type { StateReport, Target } from "./functions.ts";
import type { Json, JsonObject } from "./json.ts";
import type { Typed } from "./members.ts";

/** One of the user's own Salt modules, as it was when the table was built. */
export interface ModuleSource {
  readonly kind: "modules" | "states" | "grains" | "utils";
  /** For messages. Load `text`: the file may have changed since. */
  readonly path: string;
  readonly text: string;
}

export interface LoadModulesRequest extends Operation {
  readonly context: DriverContext;
  /** An earlier one shadows a later one of the same kind and file name. */
  readonly sources: readonly ModuleSource[];
  /** Files that offer no functions and may be imported, each by its `name`, such as `vendors.eos`. */
  readonly helpers?: readonly (ModuleSource & { readonly name: string })[];
}

/** One job's view of its target. Users' code has no schema, so it gets its arguments as they were given. */
export interface ModuleRequest extends Operation {
  readonly args: readonly Json[];
  readonly kwargs: JsonObject;
  readonly target: Target;
  /** Nothing may be committed. */
  readonly test: boolean;
  /** The names in the job's function table. */
  readonly functionNames: readonly string[];
  /** Salt's `__salt__`: runs another function within the same job. */
  call(name: string, args: readonly Json[], kwargs: JsonObject): Promise<Json>;
  /**
   * As `call`, for a language that tells a result of `2.0` from `2`. A template that the function renders can call
   * each of `helpers` by its name.
   */
  callTyped(
    name: string,
    args: readonly Json[],
    kwargs: JsonObject,
    helpers?: Readonly<Record<string, (args: readonly Json[], kwargs: JsonObject) => Promise<Typed>>>,
  ): Promise<Typed>;
  /** Salt's `__context__["retcode"]`: the call fails, and still returns its result. A state's result alone counts. */
  fail(): void;
}

export interface ModuleEntry<Client, Result> {
  readonly doc: string;
  readonly path: string;
  /** Salt's hooks that its file defines and that will never be called, such as `mod_init`. */
  readonly ignoredHooks?: readonly string[];
  run(client: Client, request: ModuleRequest): Promise<Result>;
}

/** One generation of the user's modules. It never changes, and works until it is released. */
export interface LoadedModules<Client> {
  readonly functions: Readonly<Record<string, ModuleEntry<Client, Json>>>;
  /** `kwargs` holds `name`. `pending` stands for Salt's null result, and `skipWatch` for its `skip_watch`. */
  readonly states: Readonly<
    Record<
      string,
      ModuleEntry<Client, StateReport & { readonly pending: boolean; readonly skipWatch?: boolean }>
    >
  >;
  /** Files that could not be imported, each under the name that users would call it by. */
  readonly failures: readonly {
    readonly namespace: string;
    readonly path: string;
    readonly reason: string;
  }[];
  grains?(client: Client, request: ModuleRequest): Promise<JsonObject>;
  /** Called once no job uses this generation. */
  release(): Promise<void>;
}

export interface PillarRequest extends Operation {
  readonly context: DriverContext;
  /** The files of `_pillar` and `_utils`. Only a helper has a `name`, and one that cannot be read has a `fault`. */
  readonly sources: readonly {
    readonly kind: string;
    readonly path: string;
    readonly text: string;
    readonly name?: string;
    readonly fault?: string;
  }[];
  /** The modules of `_pillar` that may answer. The first that accepts is called. */
  readonly files: readonly string[];
  readonly id: string;
  /** What has been compiled so far. */
  readonly pillar: JsonObject;
  /** A mapping stands for keyword arguments, and a list for several. */
  readonly argument: Json;
  readonly opts: JsonObject;
  readonly functionNames: readonly string[];
  call(name: string, args: readonly Json[], kwargs: JsonObject): Promise<Typed>;
}

export interface PillarReply {
  /** The request's `pillar`, which the module may have changed. */
  readonly given: JsonObject;
  readonly found: Json;
}
