// The pillar and the master file may hold many addresses that are Salt's own business. A store is asked only for those
// under a top-level key that the template could be reading.
import { type JsonObject, membersOf, objectOf, type Typed } from "@spindrift/core";
import type { Conceal } from "../types.ts";
import { faultsIn } from "../unusable.ts";
import { isUnread } from "./address.ts";
import { peekData, resolveData } from "./resolve.ts";
import type { Sdb } from "./types.ts";

type Source = "pillar" | "opts";

/** The template's view of `pillar` and `opts`, for one render with its imports. */
export interface NamedData {
  /** Takes a template's text. False if it may read something that `resolve` passed over, so that it must run again. */
  admit(template: string): boolean;
  resolve(source: Source, written: JsonObject, conceal: Conceal): Promise<JsonObject>;
}

/** A YAML key, a comment with no Jinja in it, and `in pillar`, which sees only keys. */
const NO_READ = /^[ -]*(pillar|opts):|^ *#[^{}\n]*$|\bin (pillar|opts)\b(?!\s*[.[|])/gm;
const MENTION = /\b(?:(pillar|opts)|salt\W{1,3}config)\b/g;
/** After a mention: `['key'`, `.get('key'` or `.get']('key'`. Text may be joined on, so each gives a key's start. */
const QUOTED_KEY = String.raw`(?:\[|\.(?:get|fetch|option)(?:['"]\s*\])?\()\s*['"]([\w-]*)[^'"]*['"]\s*(?:[,)\]~+%]|\.format)`;
const DOTTED_KEY = String.raw`\.(?!(?:get|fetch|option|merge|items?)\b)(\w+)\b(?!['"(])`;

/** The starts of the keys that the text reads. An empty one stands for every key. */
function keysNamed(template: string): { source: Source; start: string }[] {
  const code = template.replace(NO_READ, "");
  return [...code.matchAll(MENTION)].flatMap(({ 0: mention, 1: source, index }) => {
    const key = new RegExp(`${QUOTED_KEY}|${DOTTED_KEY}`, "y");
    key.lastIndex = index + mention.length;
    const [, quoted, dotted] = key.exec(code) ?? [];
    return [{ source: source === "opts" ? "opts" : "pillar", start: quoted ?? dotted ?? "" }];
  });
}

export function openNamedData(sdb: Sdb): NamedData {
  const templates = new Set<string>();
  const passedOver = { pillar: new Set<string>(), opts: new Set<string>() };

  return {
    admit(template) {
      if (templates.has(template)) return true;
      templates.add(template);
      if (passedOver.pillar.size + passedOver.opts.size === 0) return true;
      return !keysNamed(template).some(({ source, start }) =>
        [...passedOver[source]].some((key) => key.startsWith(start)),
      );
    },
    async resolve(source, written, conceal) {
      const asking = source === "pillar" ? { pillar: written } : {};
      passedOver[source].clear();
      let named: ReturnType<typeof keysNamed> | undefined;
      const members = membersOf(written);

      function read(member: Typed, key: string): Typed | Promise<Typed> {
        const atHand = peekData(member, sdb, { ...asking, key }, conceal);
        if (atHand === member || !faultsIn(atHand.value).some(isUnread)) return atHand;
        named ??= [...templates].flatMap(keysNamed);
        if (named.some((each) => each.source === source && key.startsWith(each.start)))
          return resolveData(member, sdb, { ...asking, key }, conceal);
        passedOver[source].add(key);
        return atHand;
      }

      const values = await Promise.all(members.map((member) => read(member, String(member.key))));
      if (values.every((value, index) => value === members[index])) return written;
      const resolved = members.map(({ key, keyWritten }, index) => ({
        key,
        keyWritten,
        value: null,
        ...values[index],
      }));
      return objectOf(resolved);
    },
  };
}
