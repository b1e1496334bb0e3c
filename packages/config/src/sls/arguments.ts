import { isConfigError, isJsonArray, isJsonObject, type Json, type JsonObject } from "@spindrift/core";
import { asMeant, toJson } from "../tree.ts";
import { readStrictly } from "../yaml/read.ts";

const KEYWORD = /^([\p{L}_][\p{L}\p{N}_.-]*)=(?!=)(.*)$/su;

/** Reads the words after a function's name as `salt` does: `KEY=VALUE` is by name, and values are YAML. */
export function parseArguments(words: readonly string[]): { positional: Json[]; named: JsonObject } {
  const positional: Json[] = [];
  const named = new Map<string, Json>();
  for (const word of words) {
    const [, key, value = word] = KEYWORD.exec(word) ?? [];
    if (key === undefined) positional.push(parseValue(value));
    else named.set(key, parseValue(value));
  }
  return { positional, named: Object.fromEntries(named) };
}

/** Text stays as typed wherever YAML would lose part of it. */
function parseValue(text: string): Json {
  if (text === "None") return null;
  if (/^\s*(---|\.\.\.|[|>!]|\d*_[\d_]*)?\s*$|[\t\r\n]/.test(text)) return text;
  let value: Json;
  try {
    value = toJson(readStrictly(text, "argument"), asMeant);
  } catch (error) {
    if (isConfigError(error)) return text;
    throw error;
  }
  if (isJsonObject(value)) return text.startsWith("{") ? value : text;
  if (isJsonArray(value)) return text.startsWith("[") ? value : text;
  return text.includes("#") ? text : value;
}
