import type { Json, JsonObject, Typed } from "@spindrift/core";
import type { Limits } from "./limits.ts";

export const CALL: unique symbol = Symbol.for("spindrift.jinja.call");
export const LOOKUP: unique symbol = Symbol.for("spindrift.jinja.lookup");
export const TYPED: unique symbol = Symbol.for("spindrift.jinja.typed");

export const ABSENT: unique symbol = Symbol.for("spindrift.jinja.absent");

export interface HostUndefined {
  readonly [ABSENT]: string;
}

export interface HostTyped {
  readonly [TYPED]: Typed;
}

export interface HostFunction {
  readonly [CALL]: (
    args: Json[],
    kwargs: Record<string, Json>,
  ) => Json | HostTyped | Promise<Json | HostTyped>;
}

export interface HostObject {
  readonly [LOOKUP]: (key: string) => TemplateInput | undefined;
}

export type TemplateInput =
  | Json
  | HostTyped
  | HostFunction
  | HostObject
  | HostUndefined
  | readonly TemplateInput[]
  | { readonly [key: string]: TemplateInput };

/** A member of a mapping or list on its own, with its type and its spelling. */
export function hostTyped(typed: Typed): HostTyped {
  return { [TYPED]: typed };
}

/** Offers a function to templates. It is given copies of its arguments, and may be asynchronous. */
export function hostFunction(call: HostFunction[typeof CALL]): HostFunction {
  return { [CALL]: call };
}

/** Offers an object whose attributes and items are looked up on demand. `undefined` means no such key. */
export function hostObject(lookup: HostObject[typeof LOOKUP]): HostObject {
  return { [LOOKUP]: lookup };
}

/** Something that is not defined. A template may test for it, and any other use fails with `reason`. */
export function hostUndefined(reason: string): HostUndefined {
  return { [ABSENT]: reason };
}

export interface TemplateSource {
  readonly name: string;
  readonly source: string;
  /** The file's own variables, such as `tpldir`. Where it is given its importer's context, that wins. */
  readonly variables?: Readonly<Record<string, TemplateInput>> | undefined;
}

/** A number or boolean that is written one way, and that Python prints in another. */
export interface Respelling {
  /** Where the template finds it, such as `pillar.version`. */
  readonly path: string;
  readonly written: string;
  readonly printed: string;
  /** It was printed as `written`, it was passed on as `printed`, or an equal value was that may be this one. */
  readonly outcome: "kept" | "changed" | "doubted";
  readonly template: string | undefined;
  readonly line: number;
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
  dumpYaml?(value: Json, options: { flow: boolean; indentLists: boolean }): string;
  /** Drop the first newline after a block tag. Default: false. */
  readonly trimBlocks?: boolean | undefined;
  /** Drop the indentation before a block tag. Default: false. */
  readonly lstripBlocks?: boolean | undefined;
  /** jinja2's own settings, as in Salt's `jinja_env`: delimiters, line prefixes, newlines and whitespace. */
  readonly environment?: JsonObject | undefined;
  /** An undefined value prints as nothing, is false and is empty, as with Salt's `allow_undefined`. Default: false. */
  readonly allowUndefined?: boolean | undefined;
  /** Implies `allowUndefined`, and is called when an undefined value is made into text. It may throw. */
  onUndefined?(found: { reason: string; template: string | undefined; line: number }): void;
  /** Told of what is passed over in a `#jinja2:` line. */
  onWarning?(message: string): void;
  /** Fail if a null reaches the output as `None`, outside a comment. Default: false. */
  readonly refuseNull?: boolean | undefined;
  /** Print a null as `null` where it is the whole value of a YAML key or item. Default: false. */
  readonly yamlNull?: boolean | undefined;
  /** The output is a device's configuration: a boolean prints as it was written, and a comment takes a whole line. */
  readonly deviceConfig?: boolean | undefined;
  /** Serialize, and keep newlines, as the first release did. Plans that it saved are bound to that text. */
  readonly firstRelease?: boolean | undefined;
  /** Called once for each value and outcome. The texts may be secrets. */
  onRespelling?(found: Respelling): void;
  /** `print` is called as each `{{ }}` begins, and its result may replace the text. `read` sees each expression's value. */
  readonly watch?: {
    print(output: { readonly text: string }): (text: string) => string;
    read?<T>(value: T, at: { template: string | undefined; line: number }): T;
    /** Told of what a filter, a method or a slice made of a text. */
    made?(name: string, from: string, result: Json): void;
  };
  readonly limits?: Partial<Limits> | undefined;
  /** Aborting rejects the render with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}
