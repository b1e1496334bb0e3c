import type { Json } from "@spindrift/core";
import type { Limits } from "./limits.ts";

export const CALL: unique symbol = Symbol.for("spindrift.jinja.call");
export const LOOKUP: unique symbol = Symbol.for("spindrift.jinja.lookup");
export const FLOAT: unique symbol = Symbol.for("spindrift.jinja.float");

export interface HostFloat {
  readonly [FLOAT]: number;
}

export interface HostFunction {
  readonly [CALL]: (
    args: Json[],
    kwargs: Record<string, Json>,
  ) => Json | HostFloat | Promise<Json | HostFloat>;
}

export interface HostObject {
  readonly [LOOKUP]: (key: string) => TemplateInput | undefined;
}

export type TemplateInput =
  | Json
  | HostFloat
  | HostFunction
  | HostObject
  | readonly TemplateInput[]
  | { readonly [key: string]: TemplateInput };

/** A number that templates take for a float even if it is whole. Inside a mapping or list, `objectOf` says the same. */
export function hostFloat(value: number): HostFloat {
  return { [FLOAT]: value };
}

/** Offers a function to templates. It is given copies of its arguments, and may be asynchronous. */
export function hostFunction(call: HostFunction[typeof CALL]): HostFunction {
  return { [CALL]: call };
}

/** Offers an object whose attributes and items are looked up on demand. `undefined` means no such key. */
export function hostObject(lookup: HostObject[typeof LOOKUP]): HostObject {
  return { [LOOKUP]: lookup };
}

export interface TemplateSource {
  readonly name: string;
  readonly source: string;
}

export interface RenderOptions {
  /** Names the template in errors, and is the `from` of its own imports. */
  readonly name?: string | undefined;
  /** Visible in every template of the render, imported ones too, as in Salt. Never modified. */
  readonly variables?: Readonly<Record<string, TemplateInput>> | undefined;
  /** Finds what the template called `from` includes, imports or extends. `undefined` means not found. */
  load?(
    name: string,
    from: string | undefined,
  ): Promise<TemplateSource | undefined> | TemplateSource | undefined;
  /** Needed by `import_yaml` and `load_yaml`. */
  parseYaml?(text: string): Json;
  /** Needed by the `yaml` filter. */
  dumpYaml?(value: Json, options: { flow: boolean }): string;
  /** Drop the first newline after a block tag. Default: false. */
  readonly trimBlocks?: boolean | undefined;
  /** Drop the indentation before a block tag. Default: false. */
  readonly lstripBlocks?: boolean | undefined;
  readonly limits?: Partial<Limits> | undefined;
  /** Aborting rejects the render with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}
