import {
  type Environment,
  isJsonObject,
  isSecretKey,
  type Json,
  type JsonObject,
  type Member,
  membersOf,
  objectOf,
} from "@spindrift/core";
import { filterByTyped } from "./filter-by.ts";
import { pillarAnswer } from "./pillar/get.ts";
import { resolveData } from "./sdb/resolve.ts";
import type { Sdb } from "./sdb/sdb.ts";
import { findSecrets, isCredentialName } from "./secrets.ts";
import { fromJson, traverse, traverseTyped } from "./tree.ts";
import type { Conceal } from "./types.ts";
import type { Fault } from "./unusable.ts";

/** What a function found, and whether it is a float that a bare number would pass off as an integer. */
type Answer = Omit<Member, "key">;

/** Throws an `Error` whose message is for the template's author. */
export type SaltFunction = (args: readonly Json[], kwargs: JsonObject) => Answer | Promise<Answer>;

export interface TemplateData {
  readonly opts: JsonObject;
  readonly pillar: JsonObject;
  readonly grains: JsonObject;
}

interface Kind<Value extends Json> {
  readonly name: string;
  fits(value: Json | undefined): value is Value;
}

const TEXT: Kind<string> = { name: "text", fits: (value) => typeof value === "string" };
const MAPPING: Kind<JsonObject> = { name: "a mapping", fits: isJsonObject };
const ANYTHING: Kind<Json> = { name: "any value", fits: (value) => value !== undefined };

/** Gives `run` its arguments by name, however they were passed. The first is required, and is of `kind`. */
function define<First extends Json>(
  name: string,
  kind: Kind<First>,
  parameters: readonly [string, ...string[]],
  run: (first: First, given: Partial<JsonObject>, fallback: Answer) => Answer | Promise<Answer>,
): [string, SaltFunction] {
  const call: SaltFunction = (args, kwargs) => {
    const positional = membersOf(args).map((member, i) => ({ ...member, key: parameters[i] ?? "" }));
    const members = [...positional, ...membersOf(kwargs)];
    const given: Partial<JsonObject> = objectOf(members);
    const first = given[parameters[0]];
    const unknown = Object.keys(kwargs).some((key) => !parameters.includes(key));
    if (unknown || args.length > parameters.length || !kind.fits(first)) {
      throw new Error(
        `${name} takes the arguments (${parameters.join(", ")}), of which the first is ${kind.name}`,
      );
    }
    // Salt's default for a missing value is empty text, not None.
    return run(first, given, members.findLast(({ key }) => key === "default") ?? { value: "" });
  };
  return [name, call];
}

/** What the functions need of the render that calls them. */
export interface Surroundings {
  readonly env: Environment;
  readonly sdb: Sdb;
  readonly conceal: Conceal;
  /** As `conceal`, for a credential that is to be masked only if the result holds it. */
  readonly note: Conceal;
  /** Throws if the pillar or the grains could not be had. */
  need(fact: "pillar" | "grains"): void;
  ifEmpty(fault: Fault): void;
}

/** The execution functions that templates may call through `salt`. All of them only read. */
export function createSaltFunctions(
  { opts, pillar, grains }: TemplateData,
  { env, sdb, conceal, note, need, ifEmpty }: Surroundings,
): Map<string, SaltFunction> {
  const resolved = (found: Answer): Promise<Answer> => resolveData(found, sdb, { pillar }, conceal);

  function secret(value: Json): Json {
    findSecrets(fromJson(value, { file: "" }), conceal, true);
    return value;
  }

  function find(sources: readonly JsonObject[], key: string, given: Partial<JsonObject>): Answer | undefined {
    const delimiter = typeof given.delimiter === "string" ? given.delimiter : ":";
    for (const source of sources) {
      const found = traverseTyped(source, key, delimiter);
      if (found === undefined) continue;
      if (key.split(delimiter).some((part) => isSecretKey(part))) secret(found.value);
      return found;
    }
    return undefined;
  }

  return new Map([
    define("environ.get", TEXT, ["key", "default"], (key, given, fallback) => {
      const found = Object.hasOwn(env, key) ? env[key] : undefined;
      if (found && isCredentialName(key)) note(found, true);
      if (!found && given.default === undefined && isCredentialName(key)) {
        const message = `the environment variable ${key} is ${found === "" ? "empty" : "not set"}`;
        const hint = `Export ${key}. If it may be missing, give environ.get a default.`;
        ifEmpty({ message, hint, missingCredential: true });
      }
      const answer = found === undefined ? fallback : { value: found };
      if (isSecretKey(key)) secret(answer.value);
      return answer;
    }),
    define("sdb.get", ANYTHING, ["uri", "strict"], (value) => resolved({ value })),
    define(
      "pillar.get",
      TEXT,
      ["key", "default", "merge", "merge_nested_lists", "delimiter"],
      (key, given, fallback) => {
        need("pillar");
        const found = find([pillar], key, given);
        const { merge, merge_nested_lists: lists } = given;
        const joinLists = lists === undefined || lists === null ? undefined : lists === true;
        const options = { default: given.default, merge: Boolean(merge), joinLists };
        return { ...(found ?? fallback), value: pillarAnswer(opts, key, found?.value, options) };
      },
    ),
    define(
      "grains.filter_by",
      MAPPING,
      ["lookup_dict", "grain", "merge", "default", "base"],
      (lookup, given) => {
        need("grains");
        const textOf = (value: Json | undefined): string | undefined =>
          TEXT.fits(value) ? value : undefined;
        const { merge: over } = given;
        if (over && !isJsonObject(over)) throw new Error("grains.filter_by takes a mapping for merge");
        const options = {
          merge: isJsonObject(over) ? over : undefined,
          default: textOf(given.default),
          base: textOf(given.base),
        };
        return filterByTyped(lookup, traverse(grains, textOf(given.grain) ?? "os_family"), options);
      },
    ),
    define("grains.get", TEXT, ["key", "default", "delimiter"], (key, given, fallback) => {
      need("grains");
      return find([grains], key, given) ?? fallback;
    }),
    define("config.get", TEXT, ["key", "default", "delimiter"], (key, given, fallback) => {
      const found = find([opts, grains, pillar], key, given);
      if (!found) need("pillar");
      return found ? resolved(found) : fallback;
    }),
  ]);
}

/** `salt.log`. As at Salt's usual log level, `debug` and `info` show nothing. */
export function createLogFunctions(warn: ((message: string) => void) | undefined): [string, SaltFunction][] {
  const at = (level: string, write?: (message: string) => void): [string, SaltFunction] =>
    define(`log.${level}`, ANYTHING, ["message"], (message) => {
      write?.(typeof message === "string" ? message : JSON.stringify(message));
      return { value: true };
    });
  const shown = warn ? ["warning", "error", "critical", "exception"] : [];
  return [at("debug"), at("info"), ...shown.map((level) => at(level, warn))];
}
