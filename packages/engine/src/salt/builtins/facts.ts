import { filterBy, pillarAnswer, requireUsable, traverse, traverseTyped } from "@spindrift/config";
import {
  anyMapping,
  flag,
  isSecretKey,
  type Json,
  type JsonObject,
  MASK,
  maskSecretKeys,
  objectOf,
  oneOrMany,
  text,
  usageError,
} from "@spindrift/core";
import * as z from "zod";
import { option, resolved } from "../job/calls.ts";
import { optsOf } from "../job/files.ts";
import { defineEntry, type Entry, type Job } from "../job/job.ts";

const json = z.custom<Json>();
const lookUp = z.object({
  key: text.describe("A path such as a:b:c"),
  default: json.default("").describe("The result when there is no such key"),
});

const delimiter = z.string().min(1).default(":").describe("What separates the steps of the path");

/** Hides what stands under a secret's name, however short it is, unless a template or a module is asking. */
export function shown({ depth }: Job, value: Json, path = ""): Json {
  if (depth) return value;
  return path.split(":").some((step) => isSecretKey(step)) ? MASK : maskSecretKeys(value);
}

function found(job: Job, value: Json | undefined, path: string, fallback: Json): Json {
  return value === undefined ? fallback : shown(job, value, path);
}

async function setting(job: Job, key: string, fallback: Json): Promise<Json> {
  const [top = ""] = key.split(":");
  const set = await option(job, key);
  if (job.table.settingKeys.secret.has(top) && set !== undefined && !job.depth) return MASK;
  if (set !== undefined) return shown(job, set, key);
  const grain = traverse(await job.endpoint.grains(top), key);
  return grain === undefined ? fallback : shown(job, await resolved(job, grain), key);
}

function readers(module: "grains" | "pillar"): Record<string, Entry> {
  const read = ({ endpoint }: Job): Promise<JsonObject> => endpoint[module]();
  return {
    [`${module}.items`]: {
      doc: `Show all of the target's ${module}.`,
      args: z.object({}),
      readOnly: true,
      run: async (job) => shown(job, await read(job)),
    },
    [`${module}.ls`]: {
      doc: `List the top-level keys of the target's ${module}.`,
      args: z.object({}),
      readOnly: true,
      run: async (job) => Object.keys(await read(job)).sort(),
    },
    [`${module}.item`]: defineEntry({
      doc: `Show some of the target's ${module}.`,
      args: z.object({
        keys: oneOrMany(text).describe("Paths such as a:b:c"),
        default: lookUp.shape.default,
      }),
      rest: "keys",
      readOnly: true,
      async run(job, args) {
        const data = await read(job);
        return objectOf(
          args.keys.map((key) => {
            const typed = traverseTyped(data, key);
            const value = found(job, typed?.value, key, args.default);
            return { ...(typed?.value === value && typed), key, value };
          }),
        );
      },
    }),
  };
}

export const FACT_FUNCTIONS: Readonly<Record<string, Entry>> = {
  ...readers("grains"),
  ...readers("pillar"),
  "grains.get": defineEntry({
    doc: "Show one value of the target's grains.",
    args: lookUp.extend({ delimiter }),
    readOnly: true,
    async run(job, { key, default: fallback, delimiter }) {
      const value = traverse(await job.endpoint.grains(), key, delimiter);
      return found(job, value, key.replaceAll(delimiter, ":"), fallback);
    },
  }),
  "pillar.get": defineEntry({
    doc: "Show one value of the target's pillar.",
    args: lookUp.extend({
      default: json.optional().describe("The result when there is no such key"),
      merge: flag.default(false).describe("Lay the value over a default that is a mapping or a list"),
      merge_nested_lists: flag.optional().describe("Join the lists inside. Default: pillar_merge_lists"),
      delimiter,
    }),
    readOnly: true,
    async run(job, { key, merge_nested_lists: joinLists, delimiter, ...given }) {
      const value = traverse(await job.endpoint.pillar(), key, delimiter);
      const answer = pillarAnswer(optsOf(job.session), key, value, { ...given, joinLists });
      // A module would take a stand-in for the value.
      if (job.depth) requireUsable(answer);
      return value === undefined ? answer : shown(job, answer, key.replaceAll(delimiter, ":"));
    },
  }),
  "grains.filter_by": defineEntry({
    doc: "Choose the entry of a mapping whose key matches a grain.",
    args: z.object({
      lookup_dict: anyMapping.describe("Entries by the grain's value, which may be globs"),
      grain: text.default("os_family").describe("The grain to go by"),
      merge: z
        .union([anyMapping, z.literal("")])
        .optional()
        .describe("Laid over the chosen entry"),
      default: text.default("default").describe("The key to use when none matches"),
      base: text.optional().describe("The key of an entry to lay the chosen one over"),
    }),
    readOnly: true,
    async run({ endpoint }, { lookup_dict, grain, merge, ...keys }) {
      const value = traverse(await endpoint.grains(grain.split(":")[0]), grain);
      return filterBy(lookup_dict, value, { ...keys, merge: merge || undefined });
    },
  }),
  "config.get": defineEntry({
    doc: "Show a value from the target's settings, the main and master files, pillar or grains.",
    args: lookUp,
    readOnly: true,
    run: (job, { key, default: fallback }) => setting(job, key, fallback),
  }),
  "sdb.get": defineEntry({
    doc: "Show the value at an sdb address.",
    args: z.object({
      uri: json.describe("sdb://PROFILE/KEY. Anything else is returned as it is"),
      strict: flag.default(false).describe("Refuse anything else"),
    }),
    readOnly: true,
    async run(job, { uri, strict }) {
      const key = typeof uri === "string" ? /^sdb:\/\/[^/]*\/([^?]*)/.exec(uri)?.[1] : undefined;
      if (strict && key === undefined)
        throw usageError("sdb.get was given no address", "Write sdb://PROFILE/KEY.");
      return shown(job, await resolved(job, uri), key);
    },
  }),
  "config.option": defineEntry({
    doc: "As config.get, with Salt's name for the first argument.",
    args: z.object({ value: lookUp.shape.key, default: lookUp.shape.default }),
    readOnly: true,
    run: (job, { value, default: fallback }) => setting(job, value, fallback),
  }),
};
