import type { RenderOptions } from "../host.ts";
import { toJson } from "../python/convert.ts";
import { type Held, leavesOf } from "../python/spellings.ts";
import { itemsOf, type Value } from "../python/values.ts";

const SERIALIZING = /^(json|tojson|yaml|pprint|python|string|urlencode|xml)$/;

/** Tells the host what was made of a text, so that it can follow a secret through filters. */
export function tellMade(
  { watch }: RenderOptions,
  name: string,
  result: Value,
  inputs: readonly Held[],
): void {
  const made = watch?.made;
  if (!made) return;
  const [subject = null, inner] = inputs.map(([value]) => value);
  if (typeof subject === "string") {
    if (typeof result === "string") made(name, subject, result);
    else if (name === "load_json") made(name, subject, toJson(result));
    else for (const item of itemsOf(result) ?? []) if (typeof item === "string") made(name, subject, item);
  } else if (name === "map" && typeof inner === "string") {
    for (const [index, item] of itemsOf(subject)?.entries() ?? [])
      tellMade({ watch }, inner, itemsOf(result)?.[index] ?? null, [[item, undefined]]);
  } else if (typeof result === "string" && SERIALIZING.test(name)) {
    for (const [leaf] of leavesOf(inputs.slice(0, 1))) if (typeof leaf === "string") made(name, leaf, result);
  }
}
