import { isDeepStrictEqual } from "node:util";
import type { Json } from "../json.ts";
import type { Change } from "../resources.ts";

type Values<Key extends string> = { readonly [Name in Key]?: Json | undefined };

/** The change to one field: none if `to` was not declared, or is so already. */
export function compare(
  field: string,
  from: Json | undefined,
  to: Json | undefined,
  needs?: Change["needs"],
  isSame: (from: Json | undefined, to: Json) => boolean = isDeepStrictEqual,
): Change[] {
  return to === undefined || isSame(from, to)
    ? []
    : [{ field, from: from ?? null, to, ...(needs && { needs }) }];
}

/** Compares each of these keys, and says of each what a change to it takes. */
export function compareKeys<Key extends string>(
  reported: Values<NoInfer<Key>>,
  declared: Values<NoInfer<Key>>,
  keys: Readonly<Record<Key, "update" | "restart" | "replace">>,
): Change[] {
  return (Object.keys(keys) as Key[]).flatMap((key) => {
    const needs: "update" | Change["needs"] = keys[key];
    return compare(key, reported[key], declared[key], needs === "update" ? undefined : needs);
  });
}
