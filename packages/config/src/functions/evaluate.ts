import { type Json, membersOf, type Typed } from "@spindrift/core";
import { asMeant, toJson } from "../tree.ts";
import { dumpYaml } from "../yaml/dump.ts";
import { readStrictly } from "../yaml/read.ts";

export function readData(yaml: string, file = "YAML"): Json {
  return toJson(readStrictly(yaml, file), asMeant);
}

/** The value of a Jinja expression of ours, for what the sandbox already does exactly as Python does. */
export async function evaluate(expression: string, values: Readonly<Record<string, Typed>>): Promise<Typed> {
  const jinja = await import("@spindrift/jinja");
  let result: Typed = { value: null };
  const give = jinja.hostFunction((args) => {
    result = membersOf(args)[0] ?? result;
    return null;
  });
  const given = Object.entries(values).map(([name, value]) => [name, jinja.hostTyped(value)]);
  const variables = { ...Object.fromEntries(given), give, salt: jinja.hostObject(() => undefined) };
  try {
    await jinja.render(`{% do give(${expression}) %}`, { variables, parseYaml: readData, dumpYaml });
  } catch (error) {
    throw jinja.isTemplateError(error) ? new Error(error.reason) : error;
  }
  return result;
}
