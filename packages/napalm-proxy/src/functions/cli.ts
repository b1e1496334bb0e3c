// net.cli, and TextFSM for its output.
import {
  anyMapping,
  type CallRequest,
  DriverError,
  type DriverFunction,
  defineFunction,
  describeError,
  flag,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  oneOrMany,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, compute, invoke } from "../api/client.ts";
import { saltenv } from "../model/config/templates.ts";
import { lenient } from "../model/keywords.ts";
import { envelope } from "../model/results.ts";
import { onlyShows } from "../model/shows.ts";
import { line } from "../model/values.ts";

const lookup = z.object({
  platform: text.optional().describe("What the index calls this vendor"),
  platform_grain_name: text.optional().describe("The grain that says so. Default os"),
  platform_column_name: text.optional().describe("Its column in the index. Default Platform"),
  textfsm_path: text.optional().describe("A folder of TextFSM templates with an index"),
  index_file: text.optional().describe("The index's name. Default index"),
  saltenv,
});
type Lookup = CallRequest<z.output<typeof lookup>>;

async function setting({ target }: CallRequest<unknown>, key: string): Promise<string | undefined> {
  const value = await target.option(key);
  return typeof value === "string" ? value : undefined;
}

async function extract(client: Client, request: Lookup, file: string, text: string): Promise<Json> {
  const template = await request.target.readFile(file, request.args.saltenv);
  return compute(client, request, "textfsm_extract", { template, text });
}

async function byIndex(client: Client, request: Lookup, command: string, text: string): Promise<Json> {
  const { args, target } = request;
  const folder = (args.textfsm_path ?? (await setting(request, "textfsm_path")))?.replace(/\/?$/, "/");
  if (!folder) throw new DriverError("fatal", "Name a TextFSM template, or a folder of them in textfsm_path");
  const grain = args.platform_grain_name ?? (await setting(request, "textfsm_platform_grain")) ?? "os";
  const column =
    args.platform_column_name ?? (await setting(request, "textfsm_platform_column_name")) ?? "Platform";
  const platform = args.platform ?? String((await target.grains())[grain]);
  const file = folder + (args.index_file ?? (await setting(request, "textfsm_index_file")) ?? "index");
  const index = await target.readFile(file, args.saltenv);
  const chosen = await compute(client, request, "textfsm_choose", {
    index,
    attributes: { Command: command, [column]: platform },
  });
  const [name, ...more] = z.array(z.string()).parse(chosen);
  if (name === undefined || more.length > 0)
    throw new DriverError("fatal", `${file} must name one template for "${command}" on ${platform}`);
  return extract(client, request, folder + name, text);
}

/** As in Salt, text that cannot be parsed is a result. */
async function parsed(request: CallRequest<unknown>, parse: () => Promise<Json>): Promise<JsonObject> {
  try {
    return { result: true, comment: "", out: await parse() };
  } catch (error) {
    request.signal.throwIfAborted();
    return { result: false, comment: describeError(error), out: null };
  }
}

const cliArgs = z.object({
  commands: oneOrMany(line).describe("The commands"),
  cli_kwargs: anyMapping
    .refine((given) => !("commands" in given), { error: "give the commands as arguments" })
    .optional()
    .describe("For NAPALM's cli method, such as {encoding: json}"),
  textfsm_parse: flag.optional().describe("Parse each output with TextFSM"),
  textfsm_template: text.optional().describe("The template for every command"),
  textfsm_template_dict: anyMapping.optional().describe("A template for each command"),
  ...lookup.shape,
});
type Cli = CallRequest<z.output<typeof cliArgs>>;

/** A command is how people look at a device that is unwell, so a pillar that cannot be had does not stop it. */
async function wantsTables(client: Client, { args, target }: Cli): Promise<boolean> {
  try {
    return args.textfsm_parse ?? Boolean(await target.option("napalm_cli_textfsm_parse"));
  } catch (error) {
    client.device.context.log.debug(
      `${target.id}: napalm_cli_textfsm_parse is unknown: ${describeError(error)}`,
    );
    return false;
  }
}

async function asTables(client: Client, request: Cli, outputs: JsonObject): Promise<Json> {
  const { args, target } = request;
  const templates = args.textfsm_template_dict ?? (await target.option("napalm_cli_textfsm_template_dict"));
  const out: Record<string, Json> = {};
  const comments: string[] = [];
  for (const [command, raw] of Object.entries(outputs)) {
    const file = (isJsonObject(templates) && templates[command]) || args.textfsm_template;
    const table = await parsed(request, () =>
      file
        ? extract(client, request, String(file), String(raw))
        : byIndex(client, request, command, String(raw).trim()),
    );
    out[command] = isJsonArray(table.out) && table.out.length > 0 ? table.out : raw;
    if (!table.result) comments.push(`Unable to process the output from ${command}: ${table.comment}`);
  }
  return { out, result: true, comment: comments.join("\n") };
}

async function textOf(
  { target, args }: Lookup,
  own: string | undefined,
  file: string | undefined,
): Promise<string> {
  if (!own && !file) throw new DriverError("fatal", "Give the text to parse, or its file");
  return own || target.readFile(file ?? "", args.saltenv);
}

const output = text.optional().describe("The text to parse");
const outputFile = text.optional().describe("Or its file");
const { platform, platform_grain_name, platform_column_name, ...places } = lookup.shape;

export const cliFunctions: Readonly<Record<string, DriverFunction<Client>>> = {
  "net.cli": defineFunction({
    doc: "Runs commands and returns the text of each.\n\nIn test mode and from a template only commands that show things are sent.",
    args: cliArgs,
    rest: "commands",
    readOnly: false,
    onlyReads: ({ commands }) => commands.every(onlyShows),
    async run(client: Client, request) {
      const { commands, cli_kwargs: kwargs = {} } = request.args;
      const reply = await envelope(invoke(client, request, "cli", { args: [commands], kwargs }));
      if (!reply.result || !isJsonObject(reply.out) || !(await wantsTables(client, request))) return reply;
      return asTables(client, request, reply.out);
    },
  }),
  "textfsm.extract": defineFunction({
    doc: "Parses text with a TextFSM template.",
    args: z.object({
      template_path: text.describe("A salt:// address or an absolute path"),
      raw_text: output,
      raw_text_file: outputFile,
      saltenv,
    }),
    readOnly: true,
    run(client: Client, request) {
      const { template_path, raw_text, raw_text_file } = request.args;
      return parsed(request, async () =>
        extract(client, request, template_path, await textOf(request, raw_text, raw_text_file)),
      );
    },
  }),
  "textfsm.index": defineFunction({
    doc: "Parses a command's output with the TextFSM template that an index names for it.",
    args: lenient(
      z.object({
        command: text.describe("The command"),
        ...{
          platform,
          platform_grain_name,
          platform_column_name,
          output,
          output_file: outputFile,
          ...places,
        },
      }),
    ),
    readOnly: true,
    run(client: Client, request) {
      const { command, output, output_file } = request.args;
      return parsed(request, async () =>
        byIndex(client, request, command, await textOf(request, output, output_file)),
      );
    },
  }),
};
