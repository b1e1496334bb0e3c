import { randomBytes } from "node:crypto";
import { fail } from "../errors.ts";
import { checkCharacters } from "../limits.ts";
import { str } from "../python/print.ts";
import { below, sample, seededSource, systemSource } from "../python/random.ts";
import { builtin, table } from "../python/signature.ts";
import {
  asIndex,
  asInteger,
  asString,
  Dict,
  iterate,
  length,
  truthy,
  type Value,
  wrongType,
} from "../python/values.ts";
import { hexDigest } from "./hashes.ts";

function natural(size: Value): bigint {
  return asInteger(size) < 0n ? fail("the size cannot be negative") : asInteger(size);
}

function draw(value: Value, size: Value, seed: Value = null): Value {
  const items = value instanceof Dict ? wrongType("a list", value) : iterate(value);
  if (natural(size) > items.length) fail(`cannot draw ${size} from ${items.length} items`);
  return sample(seed === null ? systemSource : seededSource(hexDigest("sha512", seed)), items, asIndex(size));
}

const randomHash = builtin("hash_type?", (size, type = null) =>
  hexDigest(truthy(type) ? asString(type) : "md5", `${below(systemSource, natural(size) + 1n)}`),
);

export const RANDOM_FILTERS = table({
  gen_mac: builtin(
    "",
    (prefix) => str(prefix) + randomBytes(3).toString("hex").toUpperCase().replace(/../g, ":$&"),
  ),
  rand_str: randomHash,
  random_hash: randomHash,
  random_sample: builtin("size seed?", draw),
  random_shuffle: builtin("seed?", (value, seed = null) => draw(value, BigInt(length(value)), seed)),
  random_str: builtin("", (size) => {
    const count = checkCharacters(Number(natural(size)));
    return randomBytes(count).toString("base64").slice(0, count);
  }),
});
