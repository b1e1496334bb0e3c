import {
  anyMapping,
  type CallRequest,
  type DriverFunction,
  defineFunction,
  flag,
  integer,
  type Json,
  type JsonObject,
  oneOrMany,
  pickMembers,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, compute } from "../api/client.ts";
import { lenient } from "../model/keywords.ts";

const anything = z.custom<Json>((value) => value !== undefined);
const delimiter = text.default(":").describe("What separates the steps of a path");
const model = anyMapping.describe("Data in OpenConfig's shape");

function computed(
  helper: string,
  doc: string,
  shape: z.ZodRawShape,
  unused?: string,
): DriverFunction<Client> {
  return defineFunction({
    doc,
    args: z.object(shape),
    readOnly: true,
    run: (client: Client, request) =>
      compute(
        client,
        request,
        helper,
        pickMembers(request.args as JsonObject, (key) => key !== unused),
      ),
  });
}

const dictionary = anything.describe("The values");
const style = z.object({
  prepend: text.optional().describe("What comes before the value. Default the field's name, with hyphens"),
  append: text.optional().describe("What comes after it. Default a semicolon on junos"),
  quotes: flag.default(false).describe("Put the value in double quotes"),
});

async function rendered(
  client: Client,
  request: CallRequest<z.output<typeof style> & { dictionary: Json }>,
  fields: readonly string[],
): Promise<string[]> {
  const ending = client.device.settings.driver === "junos" ? ";" : "";
  const { dictionary, prepend = null, append = ending, quotes } = request.args;
  const lines = await compute(client, request, "render_fields", {
    dictionary,
    fields,
    prepend,
    append,
    quotes,
  });
  return z.array(z.string()).parse(lines);
}

export const formulaFunctions: Readonly<Record<string, DriverFunction<Client>>> = {
  "napalm_formula.container_path": computed("container_path", "The path of each `config` in a model.", {
    model,
    key: text.default("").describe("Put before each path"),
    container: text.default("config").describe("The key to look for"),
    delim: delimiter,
  }),
  "napalm_formula.setval": computed("setval", "A mapping with a value set at a path.", {
    key: text.describe("The path"),
    val: anything.describe("The value"),
    dict_: anyMapping.default({}).describe("The mapping"),
    delim: delimiter,
  }),
  "napalm_formula.traverse": computed("traverse", "The value at a path, or a default.", {
    data: anything.describe("Mappings and lists"),
    key: anything.describe("The path"),
    default: anything.optional().describe("What to give if it is not there"),
    delimiter,
  }),
  "napalm_formula.dictupdate": computed("dictupdate", "One mapping laid over another, at every depth.", {
    dest: anyMapping.describe("The lower one"),
    upd: anyMapping.describe("The upper one"),
    recursive_update: flag.default(true).describe("False replaces whole values"),
    merge_lists: flag.default(false).describe("Join lists"),
  }),
  "napalm_formula.defaults": computed(
    "defaults",
    "A model with defaults filled in. Their keys may be patterns, such as `*`.",
    {
      model,
      defaults_: model,
      delim: text.optional().describe("Has no effect: a key may hold any character"),
      flipped_merge: flag.default(false).describe("The defaults win"),
    },
    "delim",
  ),
  "napalm_formula.render_field": defineFunction({
    doc: "A line of configuration for a field, or nothing if it is not set.",
    args: lenient(z.object({ dictionary, field: text.describe("Its path"), ...style.shape })),
    readOnly: true,
    run: async (client: Client, request) => (await rendered(client, request, [request.args.field])).join(""),
  }),
  "napalm_formula.render_fields": defineFunction({
    doc: "A line of configuration for each field that is set.",
    args: lenient(
      z.object({
        dictionary,
        fields: oneOrMany(text).default([]).describe("Their paths"),
        ...style.shape,
        indent: integer.default(0).describe("Spaces before each line but the first"),
        separator: text.optional().describe("What joins them instead"),
      }),
    ),
    rest: "fields",
    readOnly: true,
    async run(client: Client, request) {
      const { fields, indent, separator = `\n${" ".repeat(indent)}` } = request.args;
      return (await rendered(client, request, fields)).join(separator);
    },
  }),
};
