import { suggestion } from "../errors.ts";
import { type Spelling, Undefined, type Value } from "../python/values.ts";

/** Variables. An assignment always lands in the innermost scope, as in Jinja. */
export class Scope {
  readonly own = new Map<string, Value | (() => Value)>();
  /** Names that came from an import, which a module does not pass on. */
  imported: Set<string> | undefined;
  #spellings: Map<string, Spelling> | undefined;
  readonly #parent: Scope | undefined;

  constructor(parent?: Scope) {
    this.#parent = parent;
  }

  child(): Scope {
    return new Scope(this);
  }

  /** A function stands for a value that is made when it is first read. */
  set(name: string, value: Value | (() => Value), spelt?: Spelling): void {
    this.own.set(name, value);
    this.imported?.delete(name);
    if (spelt) this.#spellings = (this.#spellings ?? new Map()).set(name, spelt);
    else this.#spellings?.delete(name);
  }

  spellingOf(name: string): Spelling | undefined {
    return this.own.has(name) ? this.#spellings?.get(name) : this.#parent?.spellingOf(name);
  }

  setImported(name: string, value: Value, spelt?: Spelling): void {
    this.set(name, value, spelt);
    this.imported ??= new Set();
    this.imported.add(name);
  }

  get(name: string): Value {
    for (let scope: Scope | undefined = this; scope; scope = scope.#parent) {
      const found = scope.own.get(name);
      if (found === undefined) continue;
      if (typeof found !== "function") return found;
      const value = found();
      scope.own.set(name, value);
      return value;
    }
    return new Undefined(() => `'${name}' is undefined${suggestion(name, this.names())}`);
  }

  names(): string[] {
    return [...this.own.keys(), ...(this.#parent ? this.#parent.names() : [])];
  }
}
