import { type Typed, usageError } from "@spindrift/core";
import {
  anything,
  define,
  defineTyped,
  list,
  off,
  on,
  optional,
  type SaltModule,
  text,
  whole,
} from "../define.ts";
import { evaluate } from "../evaluate.ts";
import { digestOf } from "./hashutil.ts";

const RANDOM = { nature: "random" } as const;
const LONGEST_TEXT = 65_536;
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const CLASSES = {
  lowercase: LETTERS,
  uppercase: LETTERS.toUpperCase(),
  digits: "0123456789",
  punctuation: "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
  whitespace: " \t\n\r\v\f",
};

const seed = optional(anything, { value: null });

/** Python's `randrange(count)`. With a seed, the number is the very one that Python gives. */
async function below(count: number, { value }: Typed): Promise<number> {
  if (count < 1) throw usageError("the range is empty");
  if (value === null) return (await import("node:crypto")).randomInt(count);
  if (typeof value !== "string" && !Number.isInteger(value))
    throw usageError("a seed must be text or a whole number");
  const { seededBelow } = await import("@spindrift/jinja/python");
  return Number(seededBelow(typeof value === "string" ? value : BigInt(Number(value)), BigInt(count)));
}

export const random: SaltModule = {
  hash: define(
    "Show the hash of a text.",
    { value: text, algorithm: optional(text, "sha512") },
    (_caller, args) => digestOf(args.value, args.algorithm),
  ),
  str_encode: define(
    "Encode a text as base64.",
    { value: text, encoder: optional(text, "base64") },
    (_caller, args) => {
      if (args.encoder !== "base64") throw usageError("the only encoder is base64");
      return Buffer.from(args.value).toString("base64");
    },
  ),
  get_str: define(
    "Return a random text.",
    {
      length: optional(whole, 20),
      chars: optional(text),
      lowercase: on,
      uppercase: on,
      digits: on,
      punctuation: on,
      whitespace: off,
      printable: off,
    },
    async (_caller, { length, chars, printable, ...wanted }) => {
      const asked: Readonly<Record<string, boolean>> = wanted;
      const classes = Object.entries(CLASSES).flatMap(([name, all]) =>
        printable || asked[name] ? [all] : [],
      );
      const pool = [...((!printable && chars) || classes.join(""))];
      if (pool.length === 0 || length > LONGEST_TEXT)
        throw usageError(
          `random.get_str needs some characters to choose from, and a length of at most ${LONGEST_TEXT}`,
        );
      const { randomInt } = await import("node:crypto");
      return Array.from({ length }, () => pool[randomInt(pool.length)]).join("");
    },
    RANDOM,
  ),
  rand_int: define(
    "Return a random whole number from start to end.",
    { start: optional(whole, 1), end: optional(whole, 10), seed },
    async (_caller, { start, end, seed }) => start + (await below(end - start + 1, seed)),
    RANDOM,
  ),
  seed: define(
    "Return a number below range that is always the same for this id or hash.",
    { range: optional(whole, 10), hash: seed },
    ({ id }, { range, hash }) => below(range, { value: hash.value ?? id }),
  ),
  sample: defineTyped(
    "Return some items of a list, at random.",
    { value: list, size: whole, seed },
    (_caller, { value, size, seed }) =>
      evaluate("items | random_sample(size, seed)", { items: { value }, size: { value: size }, seed }),
    RANDOM,
  ),
  shuffle: defineTyped(
    "Return a list in a random order.",
    { value: list, seed },
    (_caller, { value, seed }) => evaluate("items | random_shuffle(seed)", { items: { value }, seed }),
    RANDOM,
  ),
};
