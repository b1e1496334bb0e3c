// A value that could not be had is an error for what uses it, and for nothing else. A stand-in takes its place: text that
// says what is wrong, so that the fault survives every merge and copy. It starts with the mask, which no device is sent.
import {
  ConfigError,
  type Finding,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  MASK,
  type Position,
} from "@spindrift/core";
import type { KeyPath } from "./types.ts";

export interface Fault {
  readonly message: string;
  readonly hint?: string | undefined;
  /** It is a credential that this host lacks, and that another may hold. */
  readonly missingCredential?: boolean | undefined;
}

/** A fault, and where in a value its stand-in is. */
export interface PlacedFault extends Fault {
  readonly path: KeyPath;
}

const STAND_IN = /\*{8} <(unusable|missing credential): (.*?) -- (.*?)>/;
const SOPS = /^ENC\[AES256_GCM,data:\S*\]\s*$/;

export function standIn({ message, hint = "", missingCredential }: Fault): string {
  const plain = (text: string): string => text.replace(/[<>\n]| -- /g, " ");
  return `${MASK} <${missingCredential ? "missing credential" : "unusable"}: ${plain(message)} -- ${plain(hint)}>`;
}

/** The fault of text that holds a stand-in, or that is still encrypted. */
export function faultIn(text: string): Fault | undefined {
  if (SOPS.test(text)) {
    const hint =
      "Read the file through an sdb profile such as `{driver: command, command: [sops, -d, FILE], format: yaml}`.";
    return { message: "the value is still encrypted with SOPS", hint };
  }
  const [, kind, message, hint] = STAND_IN.exec(text) ?? [];
  if (message === undefined) return undefined;
  return { message, hint: hint || undefined, missingCredential: kind === "missing credential" };
}

/** The stand-ins in `text` that take a credential's place. */
export function credentialStandIns(text: string): string[] {
  const found = text.matchAll(new RegExp(STAND_IN, "g"));
  return Array.from(found).flatMap(([whole, kind]) => (kind === "missing credential" ? [whole] : []));
}

/** Every unusable value, at any depth. */
export function faultsIn(value: Json | undefined, path: KeyPath = []): PlacedFault[] {
  if (typeof value === "string") {
    const fault = faultIn(value);
    return fault ? [{ ...fault, path }] : [];
  }
  if (typeof value !== "object" || value === null) return [];
  const members = isJsonArray(value) ? [...value.entries()] : Object.entries(value);
  return members.flatMap(([key, item]) => faultsIn(item, [...path, key]));
}

export function findingOf({ path, message, hint }: PlacedFault): Finding {
  const key = path.join(".") || undefined;
  return { severity: "error", key, message: key ? `"${key}" cannot be used: ${message}` : message, hint };
}

export function refusalOf({ message, hint }: Fault, at?: Position): ConfigError {
  return new ConfigError([{ severity: "error", message, hint, at }]);
}

/** Throws if any part of the value is unusable. */
export function requireUsable<Value extends Json | undefined>(value: Value): Value {
  const [fault] = faultsIn(value);
  if (fault) throw typeof fault.path[0] === "string" ? new ConfigError([findingOf(fault)]) : refusalOf(fault);
  return value;
}

/** For a reader that may want only some keys: a copy in which reading an unusable one throws. */
export function guardFaults(values: JsonObject): JsonObject {
  if (faultsIn(values).length === 0) return values;
  const properties = Object.entries(values).map(([key, value]) => [
    key,
    { enumerable: true, get: () => (isJsonObject(value) ? guardFaults(value) : requireUsable(value)) },
  ]);
  return Object.defineProperties({}, Object.fromEntries(properties));
}
