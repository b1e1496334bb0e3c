// Salt's serializers, by the names that `slsutil.serialize` takes.
import { type Json, type JsonObject, membersOf, type Typed, usageError, withMembers } from "@spindrift/core";
import { evaluate } from "./evaluate.ts";

interface Serializer {
  /** With their defaults. */
  readonly options: JsonObject;
  write(data: Typed, options: JsonObject): Promise<string>;
}

const isCollection = (value: Json): value is JsonObject | readonly Json[] =>
  typeof value === "object" && value !== null;

async function yaml(data: Typed, flow: boolean): Promise<string> {
  return String((await evaluate("data | yaml(flow)", { data, flow: { value: flow } })).value);
}

/** PyYAML's usual style: blocks, but brackets for each mapping or list that holds only scalars. */
async function mixedYaml(data: Typed): Promise<string> {
  const mark = `leaf${crypto.randomUUID().replaceAll("-", "")}x`;
  const leaves: Promise<string>[] = [];
  function marked(value: Json): Json {
    if (!isCollection(value)) return value;
    const members = membersOf(value);
    if (!members.some((member) => isCollection(member.value)))
      return `${mark}${leaves.push(yaml({ value }, true)) - 1}`;
    return withMembers(
      value,
      members.map((member) => ({ ...member, value: marked(member.value) })),
    );
  }
  const outer = yaml({ ...data, value: marked(data.value) }, false);
  const [text = "", ...written] = await Promise.all([outer, ...leaves]);
  return text.replace(new RegExp(`${mark}(\\d+)`, "g"), (_, index: string) => written[Number(index)] ?? "");
}

const SERIALIZERS: ReadonlyMap<string, Serializer> = new Map<string, Serializer>([
  [
    "json",
    {
      options: { sort_keys: false, indent: null },
      write: async (data, options) =>
        String((await evaluate("data | json(**options)", { data, options: { value: options } })).value),
    },
  ],
  [
    "yaml",
    {
      options: { default_flow_style: null, allow_unicode: true },
      write: (data, { default_flow_style: flow }) =>
        flow === null ? mixedYaml(data) : yaml(data, Boolean(flow)),
    },
  ],
]);

function serializerNamed(name: string): Serializer {
  const found = SERIALIZERS.get(name);
  if (found) return found;
  throw usageError(`the serializer "${name}" is not supported`, "There are yaml and json.");
}

export function serialize(name: string, data: Typed, given: JsonObject): Promise<string> {
  const { options, write } = serializerNamed(name);
  const unknown = Object.keys(given).find((key) => !Object.hasOwn(options, key));
  if (unknown === undefined) return write(data, { ...options, ...given });
  throw usageError(`${name} has no option "${unknown}"`, `It has ${Object.keys(options).join(", ")}.`);
}

export function deserialize(name: string, text: string): Promise<Typed> {
  serializerNamed(name);
  return evaluate(`data | load_${name}`, { data: { value: text } });
}
