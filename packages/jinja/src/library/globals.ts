import { randomInt } from "node:crypto";
import { fail } from "../errors.ts";
import { checkItems } from "../limits.ts";
import { getItem } from "../python/access.ts";
import { DICT_METHODS, makeDict } from "../python/collections.ts";
import { repr, str } from "../python/print.ts";
import { bind, builtin, call, table } from "../python/signature.ts";
import { spell, spellingAt } from "../python/spellings.ts";
import { capitalize } from "../python/strings.ts";
import {
  asIndex,
  asInteger,
  Dict,
  Instance,
  type Keywords,
  OrderedDict,
  Sequence,
  type Task,
  truthy,
  type Value,
} from "../python/values.ts";

function range(_: null, first: Value, second?: Value, third: Value = 1n): Sequence {
  const [start, stop] = second === undefined ? [0n, asInteger(first)] : [asInteger(first), asInteger(second)];
  const step = asInteger(third) || fail("the step of range() cannot be zero");
  if ([start, stop].some((end) => BigInt.asIntN(256, end) !== end))
    fail("the ends of range() must fit 256 bits");
  const length = checkItems(Math.max(Number((stop - start + step - (step > 0n ? 1n : -1n)) / step), 0));
  const items = Array.from({ length }, (_, index) => start + BigInt(index) * step);
  return new Sequence("range", items, { label: `range(${start}, ${stop}${step === 1n ? "" : `, ${step}`})` });
}

const FILLER = "lorem ipsum dolor sit amet elit sed tempor ut labore et magna aliqua enim ad minim".split(
  " ",
);

function lipsum(
  _: null,
  count: Value = 5n,
  isHtml: Value = true,
  least: Value = 20n,
  most: Value = 100n,
): string {
  const [paragraphs, fewest, bound] = [asIndex(count), asIndex(least), asIndex(most)];
  if (fewest < 0 || bound <= fewest) fail("'max' must be above 'min', which cannot be negative");
  checkItems(Math.max(paragraphs, 1) * bound);
  const texts = Array.from({ length: paragraphs }, () => {
    const words = Array.from({ length: randomInt(fewest, bound) }, () => FILLER[randomInt(FILLER.length)]);
    return `${capitalize(words.join(" "))}.`;
  });
  return truthy(isHtml) ? texts.map((text) => `<p>${text}</p>`).join("\n") : texts.join("\n\n");
}

function cycler(_: null, items: readonly Value[]): Instance {
  if (items.length === 0) fail("cycler() needs values");
  let position = 0;
  const methods = table<null>({
    next: () => items[position++ % items.length] ?? null,
    reset: () => {
      position = 0;
      return null;
    },
  });
  return new Instance("cycler", {
    attribute: (name) =>
      name === "current" ? items[position % items.length] : bind(null, methods.get(name)),
  });
}

const FUNCTIONS = table<null>({
  range: builtin("start stop? step?", range),
  odict: (_, args, keywords) => new OrderedDict(makeDict(args, keywords).entries()),
  lipsum: builtin("n? html? min? max?", lipsum),
  cycler,
  joiner: builtin("sep?", (_, separator = ", ") => {
    let calls = 0;
    return new Instance("joiner", { call: () => (calls++ === 0 ? "" : separator) });
  }),
  namespace: (_, args, keywords) => {
    const fields = makeDict(args, keywords);
    return new Instance("namespace", {
      attribute: (name) => fields.get(name),
      names: () => fields.keys().map(str),
      assign(name, value, spelt) {
        fields.set(name, value);
        spell(fields, name, spelt);
      },
      spellingOf: (name = "") => spellingAt(fields, name, fields.get(name) ?? null),
    });
  },
  raise: builtin("msg", (_, message) => fail(str(message))),
});

/** The variables of the top template. */
interface Context {
  names(): string[];
  get(name: string): Value;
}

/** Salt's `ifelse(target, value, …, default)`, which leaves the matching to `match.filter_by`. */
function* ifElse(context: Context, args: readonly Value[], keywords: Keywords): Task<Value> {
  if (args.length % 2 === 0) fail("ifelse() takes pairs of a target and a value, and then a default");
  const lookup = new Dict();
  for (let at = 0; at + 1 < args.length; at += 2)
    if (args[at] !== false) lookup.put([args[at] === true ? "*" : (args[at] ?? null), args[at + 1] ?? null]);
  const fallback = args.at(-1) ?? null;
  const needsNoTarget = lookup.keys().every((target) => target === "*") && !keywords.has("merge");
  if (needsNoTarget) return lookup.size > 0 ? (lookup.get("*") ?? null) : fallback;
  const unmatched = "SALT_IFELSE_FUNCTION_DEFAULT";
  lookup.set(unmatched, fallback);
  return yield* call(
    getItem(context.get("salt"), "match.filter_by"),
    [lookup],
    new Map(keywords).set("default", unmatched),
  );
}

/** The functions that every template has. */
export function createGlobals(context: Context): ReadonlyMap<string, Value> {
  const shown = (value: Value): Value => (value instanceof Instance ? repr(value) : value);
  const fullContext = (): Value => new Dict(context.names().map((name) => [name, shown(context.get(name))]));
  return new Map<string, Value>([
    ...[...FUNCTIONS].map(([name, make]) => [name, bind(null, make) ?? null] as const),
    [
      "dict",
      new Instance("function", {
        call: makeDict,
        attribute: (name) => (name === "fromkeys" ? bind(new Dict(), DICT_METHODS.get(name)) : undefined),
      }),
    ],
    ["ifelse", new Instance("function", { run: (args, keywords) => ifElse(context, args, keywords) })],
    ["show_full_context", new Instance("function", { call: fullContext })],
  ]);
}
