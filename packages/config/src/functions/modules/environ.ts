import { isSecretKey, objectOf, type Typed } from "@spindrift/core";
import type { Caller } from "../caller.ts";
import { define, defineTyped, optional, type SaltModule, type Traits, text, texts } from "../define.ts";
import { maybeAnything } from "../lookups.ts";

const TRAITS: Traits = { nature: "looks-up", onHost: true };

function variable({ globals: { env } }: Caller, name: string): string | undefined {
  return Object.hasOwn(env, name) ? env[name] : undefined;
}

function read(caller: Caller, name: string, usual: Typed | undefined): Typed {
  const value = variable(caller, name);
  caller.sawVariable?.(name, value, usual !== undefined);
  const found = value === undefined ? (usual ?? { value: "" }) : { value };
  return isSecretKey(name) ? caller.reveal(found, [name]) : found;
}

export const environ: SaltModule = {
  get: defineTyped(
    "Show an environment variable.",
    { key: text, default: maybeAnything },
    (caller, { key, default: usual }) => read(caller, key, usual),
    TRAITS,
  ),
  item: define(
    "Show some environment variables.",
    { keys: texts, default: maybeAnything },
    (caller, { keys, default: usual }) => objectOf(keys.map((key) => ({ ...read(caller, key, usual), key }))),
    TRAITS,
  ),
  items: define(
    "Show every environment variable.",
    {},
    (caller) =>
      objectOf(Object.keys(caller.globals.env).map((key) => ({ ...read(caller, key, { value: "" }), key }))),
    TRAITS,
  ),
  has_value: define(
    "Say whether an environment variable is set, or has this value.",
    { key: text, value: optional(text) },
    (caller, { key, value }) =>
      value === undefined ? variable(caller, key) !== undefined : variable(caller, key) === value,
    TRAITS,
  ),
};
