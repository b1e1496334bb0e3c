import { fail } from "../errors.ts";
import { checkItems, Walk } from "../limits.ts";

/** Everything that a template can hold. A bigint is Python's int, a number its float, an array its list. */
export type Value =
  null | boolean | bigint | number | string | Value[] | Sequence | Dict | Undefined | Instance;

export type Keywords = ReadonlyMap<string, Value>;

/** A computation that pauses only when it has a real promise to wait for. */
export type Task<T> = Generator<Promise<unknown>, T, unknown>;

export function* wait<T>(promise: Promise<T>): Task<T> {
  return (yield promise) as T;
}

/** What a failed look-up gives. It may be passed around and tested, but any other use is an error. */
export class Undefined {
  readonly explain: () => string;
  /** A lenient one, such as the result of an inline `if` with no `else`, acts as something empty. */
  readonly lenient: boolean;
  /** Called when a lenient one is made into text. */
  readonly onText: (() => void) | undefined;

  constructor(explain: () => string, lenient = false, onText?: () => void) {
    this.explain = explain;
    this.lenient = lenient;
    this.onText = onText;
  }
}

/** A read-only sequence: a tuple, a range, a set or a view of a dict. */
export class Sequence {
  readonly type: string;
  readonly items: readonly Value[];
  /** Attribute names for the items of a named tuple. */
  readonly fields: readonly string[] | undefined;
  /** How it prints, when that is not as its items. */
  readonly label: string | undefined;

  constructor(type: string, items: readonly Value[], extra?: { fields?: readonly string[]; label?: string }) {
    this.type = type;
    this.items = items;
    this.fields = extra?.fields;
    this.label = extra?.label;
  }
}

export class Bytes extends Sequence {
  readonly data: Buffer;

  constructor(data: Buffer) {
    super("bytes", Array.from(data, BigInt));
    this.data = data;
  }
}

export function tuple(items: readonly Value[]): Sequence {
  return new Sequence("tuple", items);
}

export function isTuple(value: Value): value is Sequence & { readonly type: "tuple" } {
  return value instanceof Sequence && value.type === "tuple";
}

type Hash = string | bigint | number | null;

/** Keys that Python holds equal (1, 1.0 and True) get one hash. Tuples hash to text after a NUL. */
export function hash(key: Value, walk?: Walk, depth = 0): Hash {
  walk?.visit(depth, key);
  if (typeof key === "string") return key.startsWith("\0") ? `\0${key}` : key;
  if (typeof key === "boolean" || (typeof key === "number" && Number.isInteger(key))) return BigInt(key);
  if (key === null || typeof key !== "object") return key;
  if (isLenient(key)) return "\0undefined";
  if (key instanceof Bytes) return `\0b${key.data.toString("hex")}`;
  if (!isTuple(key)) return fail(`a ${typeName(defined(key))} cannot be a key`);
  const shared = walk ?? new Walk();
  const parts = key.items.map((item) => hash(item, shared, depth + 1));
  return `\0(${parts.map((part) => (typeof part === "string" ? `${part.length}:${part}` : `${part}`))})`;
}

export class Dict {
  readonly #entries = new Map<Hash, [Value, Value] & Spelt>();

  constructor(entries: Iterable<readonly Value[]> = []) {
    for (const entry of entries) this.put(entry);
  }

  get size(): number {
    return this.#entries.size;
  }

  get(key: Value): Value | undefined {
    return this.#entries.get(hash(key))?.[1];
  }

  /** The key and its value, as a list that has their spellings. */
  entry(key: Value): [Value, Value] | undefined {
    return this.#entries.get(hash(key));
  }

  set(key: Value, value: Value): void {
    this.put([key, value]);
  }

  /** Takes an entry with its spellings. */
  put(entry: readonly Value[] & Spelt): void {
    const [key = null, value = null] = entry;
    const hashed = hash(key);
    const existing = this.#entries.get(hashed);
    const copy: [Value, Value] & Spelt = [existing ? existing[0] : key, value];
    const ofKey = existing?.[SPELLINGS]?.get(0n);
    if (entry[SPELLINGS] || ofKey) copy[SPELLINGS] = new Map(entry[SPELLINGS]);
    if (ofKey) copy[SPELLINGS]?.set(0n, ofKey);
    this.#entries.set(hashed, copy);
    checkItems(this.size);
  }

  delete(key: Value): void {
    this.#entries.delete(hash(key));
  }

  entries(): [Value, Value][] {
    return [...this.#entries.values()];
  }

  keys(): Value[] {
    return this.entries().map(([key]) => key);
  }
}

/** Every dict keeps its order. This one also keeps it where Salt would sort the keys. */
export class OrderedDict extends Dict {}

/** How a number or boolean was written, where it prints otherwise. */
export interface Spelling {
  /** The number or boolean, or text that was made from it. */
  readonly value: bigint | number | boolean | string;
  readonly written: string;
  /** What Python prints. */
  readonly printed: string;
  /** The value is text in which `printed` stands for it. */
  readonly isLost?: true;
  /** Where the template finds it, such as `pillar.version`. */
  readonly path: string;
}

export const SPELLINGS: unique symbol = Symbol("spellings");

/** Something that knows the spellings of what it holds, by index or by name. */
export type Spelt = object & { [SPELLINGS]?: Map<Value, Spelling> };

export interface Behaviour {
  attribute?(name: string): Value | undefined;
  /** Attribute names, for suggestions. */
  names?(): Iterable<string>;
  assign?(name: string, value: Value, spelt: Spelling | undefined): void;
  call?(args: Value[], keywords: Keywords): Value;
  /** A call that may have to wait. */
  run?(args: Value[], keywords: Keywords): Task<Value>;
  /** How an attribute was written, or without a name, the number that a function last gave. */
  spellingOf?(name?: string): Spelling | undefined;
  /** What it prints as. */
  readonly text?: string;
}

/** Any other object: a function, macro, module, loop or namespace. It has only the behaviour given here. */
export class Instance {
  readonly type: string;
  readonly behaviour: Behaviour;

  constructor(type: string, behaviour: Behaviour) {
    this.type = type;
    this.behaviour = behaviour;
  }
}

export function typeName(value: Value): string {
  if (value === null) return "NoneType";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "bigint") return "int";
  if (typeof value === "number") return "float";
  if (typeof value === "string") return "str";
  if (Array.isArray(value)) return "list";
  if (value instanceof Dict) return "dict";
  return value instanceof Undefined ? "Undefined" : value.type;
}

export function defined(value: Value): Exclude<Value, Undefined> {
  return value instanceof Undefined ? fail(value.explain()) : value;
}

export function isLenient(value: Value): boolean {
  return value instanceof Undefined && value.lenient;
}

export function wrongType(wanted: string, value: Value): never {
  return fail(`expected ${wanted}, got ${typeName(defined(value))}`);
}

export function isNumeric(value: Value): value is boolean | bigint | number {
  return typeof value === "bigint" || typeof value === "number" || typeof value === "boolean";
}

export function isIntegral(value: Value): value is boolean | bigint {
  return typeof value === "bigint" || typeof value === "boolean";
}

export function asString(value: Value): string {
  return typeof value === "string" ? value : wrongType("a string", value);
}

export function asInteger(value: Value): bigint {
  return isIntegral(value) ? BigInt(value) : wrongType("an integer", value);
}

export function asIndex(value: Value): number {
  return Number(asInteger(value));
}

export function asFloat(value: Value): number {
  return isNumeric(value) ? Number(value) : wrongType("a number", value);
}

export function asDict(value: Value): Dict {
  return value instanceof Dict ? value : wrongType("a dict", value);
}

export function itemsOf(value: Value): readonly Value[] | undefined {
  return Array.isArray(value) ? value : value instanceof Sequence ? value.items : undefined;
}

/** Python counts code points where JavaScript counts UTF-16 units. */
export function characters(text: string): string | string[] {
  return /[\ud800-\udfff]/.test(text) ? [...text] : text;
}

export function iterate(value: Value): readonly Value[] {
  if (typeof value === "string") {
    checkItems(value.length);
    return [...value];
  }
  if (value instanceof Dict) return value.keys();
  return itemsOf(value) ?? (isLenient(value) ? [] : wrongType("something to iterate over", value));
}

/** The items of a list that is to be read to its last character, which may hold one long text many times. */
export function iterateTexts(value: Value): readonly Value[] {
  const [items, walk] = [iterate(value), new Walk()];
  for (const item of items) walk.visit(0, item);
  return items;
}

export function length(value: Value): number {
  if (typeof value === "string") return characters(value).length;
  if (value instanceof Dict) return value.size;
  return itemsOf(value)?.length ?? (isLenient(value) ? 0 : wrongType("something with a length", value));
}

export function truthy(value: Value): boolean {
  if (typeof value === "number") return value !== 0;
  if (value === null || typeof value !== "object") return Boolean(value);
  return value instanceof Instance || length(value) > 0;
}
