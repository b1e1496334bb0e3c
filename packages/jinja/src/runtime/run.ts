import { setImmediate } from "node:timers/promises";
import type { RenderOptions, TemplateInput, TemplateSource } from "../host.ts";
import { withMergeFunctions } from "../library/formulas.ts";
import { createGlobals } from "../library/globals.ts";
import { createLibrary, type Library } from "../library/library.ts";
import { checkCharacters, DEFAULT_LIMITS, exceeded, type Limits } from "../limits.ts";
import { callHost, fromHost, spellingOf } from "../python/convert.ts";
import { Dict, Instance, itemsOf, type Task, Undefined, type Value } from "../python/values.ts";
import type { Environment } from "../syntax/environment.ts";
import type { Template } from "../syntax/tree.ts";
import { Fidelity } from "./fidelity.ts";
import { Scope } from "./scope.ts";

/** How long to compute before letting timers and signals through. */
const SLICE_MILLISECONDS = 50;
/** An item takes about as much memory as this many characters. */
const ITEM_WEIGHT = 16;

export type Loaded = Template & Pick<TemplateSource, "variables">;

/** The state of one render: where it is, what it has loaded and what it has spent. */
export class Run {
  readonly options: RenderOptions;
  readonly environment: Environment;
  readonly limits: Limits;
  readonly library: Library;
  readonly fidelity: Fidelity;
  readonly globals = new Scope();
  /** The variables of the template that the render begins with. */
  readonly top = this.globals.child();
  readonly allowsUndefined: boolean;
  readonly templates = new Map<string, Loaded | undefined>();
  readonly modules = new Map<string | undefined, Instance>();
  /** The place that an error raised now would be reported at. */
  template: string | undefined;
  line = 1;
  #iterations = 0;
  #depth = 0;
  #allocated = 0;
  #computed = 0;
  #sliceStart = performance.now();

  constructor(options: RenderOptions, environment: Environment) {
    const limit = (name: keyof Limits): number => options.limits?.[name] ?? DEFAULT_LIMITS[name];
    this.options = options;
    this.environment = environment;
    this.allowsUndefined = Boolean(options.allowUndefined || options.onUndefined);
    this.template = options.name;
    this.fidelity = new Fidelity(options, this);
    this.limits = {
      iterations: limit("iterations"),
      recursion: limit("recursion"),
      output: limit("output"),
      allocation: limit("allocation"),
      seconds: limit("seconds"),
    };
    this.library = createLibrary({
      options,
      newline: environment.newline_sequence,
      account: (value) => this.account(value),
      loosen: (value) => this.loosen(value),
      salt: () => this.globals.get("salt"),
    });
    for (const [name, value] of createGlobals(this.top)) this.globals.set(name, value);
    this.define(this.globals, options.variables);
  }

  define(scope: Scope, variables: RenderOptions["variables"] = {}): void {
    for (const [name, input] of Object.entries(variables)) {
      if (input !== undefined) scope.set(name, () => this.#variable(name, input), spellingOf(input, name));
    }
  }

  /** Makes an undefined value lenient, if the render allows them. */
  loosen(value: Value): Value {
    if (!this.allowsUndefined || !(value instanceof Undefined) || value.lenient) return value;
    return new Undefined(value.explain, true, () => {
      const { template, line } = this;
      callHost("a value is undefined", () =>
        this.options.onUndefined?.({ reason: value.explain(), template, line }),
      );
    });
  }

  #variable(name: string, input: TemplateInput): Value {
    const value = fromHost(input, name);
    const isSalt = name === "salt" && value instanceof Instance;
    return isSalt ? withMergeFunctions(value, (made) => this.account(made)) : value;
  }

  /** Counts a loop pass or a call. Returns a promise to yield when it is time for a pause. */
  step(): Promise<unknown> | undefined {
    const { iterations } = this.limits;
    if (++this.#iterations > iterations) exceeded("too many loop passes and calls", iterations);
    return this.#checkTime() > SLICE_MILLISECONDS ? setImmediate() : undefined;
  }

  /** Charges for a value that an operation has just made. */
  account<T extends Value>(value: T): T {
    this.#checkTime();
    if (typeof value === "string") this.#allocated += checkCharacters(value.length);
    else
      this.#allocated += ITEM_WEIGHT * (value instanceof Dict ? value.size : (itemsOf(value)?.length ?? 0));
    const { allocation } = this.limits;
    return this.#allocated > allocation ? exceeded("the template builds too much data", allocation) : value;
  }

  /** Runs a macro body or another template, then returns to the present place. */
  *enter<T>(template: string | undefined, task: Task<T>): Task<T> {
    const pause = this.step();
    if (pause) yield pause;
    if (++this.#depth > this.limits.recursion) {
      exceeded(
        "macros, includes or imports are nested too deeply; does one call itself?",
        this.limits.recursion,
      );
    }
    const { template: caller, line } = this;
    this.template = template;
    const result = yield* task;
    this.template = caller;
    this.line = line;
    this.#depth--;
    return result;
  }

  async drive(task: Task<unknown>): Promise<void> {
    for (let state = task.next(); !state.done; ) {
      this.#computed += performance.now() - this.#sliceStart;
      const result = await this.#unlessAborted(state.value);
      this.#sliceStart = performance.now();
      state = task.next(result);
    }
  }

  #unlessAborted(promise: Promise<unknown>): Promise<unknown> {
    const { signal } = this.options;
    if (!signal) return promise;
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(signal.reason);
      if (signal.aborted) abort();
      signal.addEventListener("abort", abort);
      promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    });
  }

  #checkTime(): number {
    const slice = performance.now() - this.#sliceStart;
    const { seconds } = this.limits;
    return this.#computed + slice > seconds * 1000
      ? exceeded("rendering takes too many seconds", seconds)
      : slice;
  }
}
