import {
  arrayOf,
  isJsonArray,
  isJsonObject,
  isTruthy,
  type JsonObject,
  membersOf,
  overlay,
  pickMembers,
  type Typed,
} from "@spindrift/core";
import { matchesGlob } from "@spindrift/jinja/python";
import { deepMerge } from "../../merge.ts";
import { isAddress } from "../../sdb/address.ts";
import { traverse, traverseTyped } from "../../tree.ts";
import { faultIn } from "../../unusable.ts";
import type { Caller } from "../caller.ts";
import { defineTyped, delimiter, fallback, off, optional, type SaltModule, text } from "../define.ts";
import { LOOKS_UP, maybeAnything } from "../lookups.ts";

type Omissions = Partial<Record<`omit_${"opts" | "grains" | "pillar" | "master" | "all"}`, boolean>>;
type Source = () => JsonObject | Promise<JsonObject>;

/** Best first. Each is read only when its turn comes, since grains and pillar may cost a connection. */
function sourcesOf(caller: Caller, top: string | undefined, omit: Omissions): Source[] {
  async function master(): Promise<JsonObject> {
    const { master } = await caller.pillar();
    return isJsonObject(master) ? master : {};
  }
  const sources: [boolean | undefined, Source][] = [
    [omit.omit_opts, () => caller.settings ?? {}],
    [omit.omit_opts, () => caller.opts],
    [omit.omit_grains, () => caller.grains(top, true)],
    [omit.omit_pillar, () => caller.pillar()],
    [omit.omit_master, master],
  ];
  return sources.flatMap(([isOmitted, source]) => (isOmitted || omit.omit_all ? [] : [source]));
}

async function readAll(sources: readonly Source[]): Promise<JsonObject[]> {
  const layers: JsonObject[] = [];
  for (const source of sources) layers.push(await source());
  return layers;
}

/** A path may lead into a mapping that an sdb address stands for. */
async function walk(
  caller: Caller,
  data: JsonObject,
  path: string,
  step: string,
): Promise<Typed | undefined> {
  const found = traverseTyped(data, path, step);
  if (found) return found;
  const steps = path.split(step);
  for (let taken = 1; taken < steps.length; taken++) {
    const value = traverse(data, steps.slice(0, taken).join(step), step);
    if (!isAddress(value)) continue;
    const behind = await caller.resolve({ value });
    const isUnusable = typeof behind.value === "string" && faultIn(behind.value);
    return isUnusable ? behind : traverseTyped(behind.value, steps.slice(taken).join(step), step);
  }
  return undefined;
}

async function first(
  caller: Caller,
  sources: readonly Source[],
  path: string,
  step: string,
): Promise<Typed | undefined> {
  for (const source of sources) {
    const found = await walk(caller, await source(), path, step);
    if (found) return found;
  }
  return undefined;
}

async function answer(caller: Caller, found: Typed, path: readonly string[] = []): Promise<Typed> {
  return caller.reveal(await caller.resolve(found), path);
}

/** Mappings merge by their top-level keys, lists are joined, and of anything else the first wins. */
function combine(higher: Typed, lower: Typed): Typed {
  const [ours, theirs] = [higher.value, lower.value];
  if (isJsonObject(ours) && isJsonObject(theirs)) return { value: overlay(theirs, ours) };
  if (!isJsonArray(ours) || !isJsonArray(theirs)) return higher;
  return {
    value: arrayOf([...membersOf(ours), ...membersOf(theirs)].map((item, key) => ({ ...item, key }))),
  };
}

export const config: SaltModule = {
  get: defineTyped(
    "Show a value from the target's settings, the main and master files, grains or pillar.",
    {
      key: text,
      default: fallback,
      delimiter,
      merge: optional(text),
      omit_opts: off,
      omit_pillar: off,
      omit_master: off,
      omit_grains: off,
    },
    async (caller, { key, default: usual, delimiter, merge, ...omit }) => {
      const path = key.split(delimiter);
      let sources = sourcesOf(caller, path[0], merge === undefined ? omit : {});
      if (merge !== undefined) {
        const layers = (await readAll(sources)).map((layer) => pickMembers(layer, (top) => top === path[0]));
        const joinLists = caller.opts.pillar_merge_lists === true;
        const merged = layers.reduceRight((lower, higher) =>
          merge === "overwrite" ? overlay(lower, higher) : deepMerge(lower, higher, { joinLists }),
        );
        sources = [() => merged];
      }
      const found = await first(caller, sources, key, delimiter);
      return found ? answer(caller, found, path) : usual;
    },
    LOOKS_UP,
  ),
  option: defineTyped(
    "As config.get. With wildcard=True, show every top-level key that a glob matches.",
    {
      value: text,
      default: maybeAnything,
      omit_opts: off,
      omit_grains: off,
      omit_pillar: off,
      omit_master: off,
      omit_all: off,
      wildcard: off,
    },
    async (caller, { value: key, default: given, wildcard, ...omit }) => {
      const usual = given && given.value !== null ? given : { value: wildcard ? {} : "" };
      const path = key.split(":");
      if (!wildcard) {
        const found = await first(caller, sourcesOf(caller, path[0], omit), key, ":");
        return found ? answer(caller, found, path) : usual;
      }
      const layers = await readAll(sourcesOf(caller, undefined, omit));
      const value = pickMembers(overlay(...layers.reverse()), (top) => matchesGlob(top, key));
      return isTruthy(value) ? answer(caller, { value }) : usual;
    },
    LOOKS_UP,
  ),
  merge: defineTyped(
    "Show a top-level key, with the mappings or lists of the settings and the pillar joined.",
    { value: text, default: fallback, omit_opts: off, omit_master: off, omit_pillar: off },
    async (caller, { value: key, default: usual, omit_opts, omit_master, omit_pillar }) => {
      // Here alone, Salt puts the pillar's `master` before the rest of it.
      const sources = [
        ...sourcesOf(caller, key, { omit_opts, omit_master, omit_grains: true, omit_pillar: true }),
        ...(omit_pillar ? [] : [() => caller.pillar()]),
      ];
      const [best, ...others] = (await readAll(sources))
        .flatMap(membersOf)
        .filter((member) => member.key === key && member.value !== null);
      return best ? answer(caller, others.reduce<Typed>(combine, best), [key]) : usual;
    },
    LOOKS_UP,
  ),
  items: defineTyped("Show all of `opts`.", {}, (caller) => caller.reveal({ value: caller.opts }), LOOKS_UP),
};
