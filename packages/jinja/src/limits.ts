import { fail } from "./errors.ts";

/** What one render may cost. */
export interface Limits {
  /** Loop passes, macro calls and includes, all together. Default: 1,000,000. */
  readonly iterations: number;
  /** Macro calls, includes and recursive loops inside one another. Default: 100. */
  readonly recursion: number;
  /** Characters in the result, or in any captured block. Default: 32,000,000. */
  readonly output: number;
  /** Characters and items in all the values that the template builds. Default: 200,000,000. */
  readonly allocation: number;
  /** Seconds of computing; waiting for host functions and the loader is not counted. Default: 30. */
  readonly seconds: number;
}

export const DEFAULT_LIMITS: Limits = {
  iterations: 1_000_000,
  recursion: 100,
  output: 32_000_000,
  allocation: 200_000_000,
  seconds: 30,
};

export const MAX_CHARACTERS = 32_000_000;
export const MAX_ITEMS = 1_000_000;
export const MAX_NESTING = 100;
export const MAX_INTEGER_BITS = 16_384;
const INTEGER_BOUND = 1n << BigInt(MAX_INTEGER_BITS);

export function exceeded(what: string, limit: number): never {
  return fail(`${what} (the limit is ${limit.toLocaleString("en-US")})`);
}

export function checkCharacters(count: number): number {
  return count > MAX_CHARACTERS ? exceeded("a string has too many characters", MAX_CHARACTERS) : count;
}

export function checkItems(count: number): number {
  return count > MAX_ITEMS ? exceeded("a collection has too many items", MAX_ITEMS) : count;
}

export function integerTooLarge(): never {
  return exceeded("an integer has too many bits", MAX_INTEGER_BITS);
}

export function checkInteger(value: bigint): bigint {
  return value >= INTEGER_BOUND || -value >= INTEGER_BOUND ? integerTooLarge() : value;
}

/** Bounds one pass over a value, which may contain itself or share parts many times over. */
export class Walk {
  #items = 0;
  #characters = 0;

  visit(depth: number, value: unknown): void {
    if (depth > MAX_NESTING) exceeded("a value is nested too deeply or contains itself", MAX_NESTING);
    checkItems(this.#items++);
    if (typeof value === "string") this.add(value.length);
  }

  add(characters: number): void {
    this.#characters = checkCharacters(this.#characters + characters);
  }
}

export function repeat(text: string, count: number): string {
  if (count <= 0 || text === "") return "";
  checkCharacters(text.length * count);
  return text.repeat(count);
}

export function join<T>(items: readonly T[], separator: string, show: (item: T) => string): string {
  let size = 0;
  const parts = items.map((item) => {
    const part = show(item);
    size = checkCharacters(size + part.length + separator.length);
    return part;
  });
  return parts.join(separator);
}
