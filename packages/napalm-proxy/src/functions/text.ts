// Salt's iosconfig and napalm.config_*.
import {
  type CallRequest,
  DriverError,
  type DriverFunction,
  flag,
  isJsonObject,
  type Json,
  type JsonObject,
  type Operation,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, compute, invoke } from "../api/client.ts";
import { saltenv } from "../model/config/templates.ts";

const store = z.enum(["running", "startup", "candidate"]);
export const source: z.ZodDefault<z.ZodType<string>> = store
  .default("running")
  .describe("Which of the device's configurations");
export const unused = (why: string): z.ZodOptional<z.ZodUnknown> => z.unknown().optional().describe(why);
const config = text.optional().describe("The text");
const path = text.optional().describe("A salt:// address or an absolute path, in place of the text");
const untagged = flag
  .default(false)
  .refine((on) => !on, { error: "tags are not supported" })
  .describe("Always false");

export async function stored(client: Client, operation: Operation, retrieve: string): Promise<string> {
  const reply = await invoke(client, operation, "get_config", { kwargs: { retrieve } });
  return String((isJsonObject(reply) && reply[retrieve]) || "");
}

async function given(
  { target, args }: CallRequest<{ saltenv?: string | undefined }>,
  own: string | undefined,
  file: string | undefined,
): Promise<string> {
  if (file) return target.readFile(file, args.saltenv);
  if (own === undefined) throw new DriverError("fatal", "Give each configuration as text or as a path");
  return own;
}

/** A function that gathers texts and has the worker's helper of that name work on them. */
function over<Args>(
  helper: string,
  doc: string,
  args: z.ZodType<Args>,
  texts: (request: CallRequest<Args>, client: Client) => Promise<JsonObject>,
  shape = (out: Json): Json => out,
): DriverFunction<Client, Args> {
  return {
    doc,
    args,
    readOnly: true,
    // Its keys are lines of configuration.
    verbatim: true,
    run: async (client, request) =>
      shape(await compute(client, request, helper, await texts(request, client))),
  };
}

function merges(helper: string, doc: string): Record<string, DriverFunction<Client>> {
  const addition = { merge_config: config, merge_path: path, saltenv };
  return {
    [`iosconfig.${helper}`]: over(
      helper,
      doc,
      z.object({ initial_config: config, initial_path: path, ...addition }),
      async (request) => ({
        initial: await given(request, request.args.initial_config, request.args.initial_path),
        merge: await given(request, request.args.merge_config, request.args.merge_path),
      }),
    ),
    [`napalm.config_${helper}`]: over(
      helper,
      doc,
      z.object({ source, ...addition }),
      async (request, client) => ({
        initial: await stored(client, request, request.args.source),
        merge: await given(request, request.args.merge_config, request.args.merge_path),
      }),
    ),
  };
}

function diffs(helper: string, doc: string): Record<string, DriverFunction<Client>> {
  const written = z.object({
    candidate_config: config,
    candidate_path: path,
    running_config: config,
    running_path: path,
    saltenv,
  });
  const held = z.object({
    source1: store.default("candidate").describe("The newer side"),
    candidate_path: path,
    source2: source,
    running_path: path,
  });
  return {
    [`iosconfig.${helper}`]: over(helper, doc, written, async (request) => ({
      candidate: await given(request, request.args.candidate_config, request.args.candidate_path),
      running: await given(request, request.args.running_config, request.args.running_path),
    })),
    [`napalm.config_${helper}`]: over(helper, doc, held, async (request, client) => {
      const { args, target } = request;
      const side = (name: string, file?: string): Promise<string> =>
        file ? target.readFile(file) : stored(client, request, name);
      return {
        candidate: await side(args.source1, args.candidate_path),
        running: await side(args.source2, args.running_path),
      };
    }),
  };
}

const sections = z.array(z.tuple([z.string(), z.array(z.string())]));

function filter(doc: string, shape: (found: z.output<typeof sections>) => Json): DriverFunction<Client> {
  const args = z.object({
    parent_regex: text.describe("A regular expression for a line"),
    child_regex: text.describe("One for the lines directly under it"),
    source,
  });
  const texts = async (request: CallRequest<z.output<typeof args>>, client: Client): Promise<JsonObject> => {
    const { source, ...patterns } = request.args;
    return { ...patterns, config: await stored(client, request, source) };
  };
  return over("filter_lines", doc, args, texts, (out) => shape(sections.parse(out)));
}

export const textFunctions: Readonly<Record<string, DriverFunction<Client>>> = {
  "iosconfig.tree": over(
    "tree",
    "Indented text as a tree of its lines.",
    z.object({ config, path, with_tags: untagged, saltenv }),
    async (request) => ({
      config: await given(request, request.args.config, request.args.path),
    }),
  ),
  "iosconfig.clean": over(
    "clean",
    "Indented text without comments and empty lines.",
    z.object({ config, path, saltenv }),
    async (request) => ({
      config: await given(request, request.args.config, request.args.path),
    }),
  ),
  "napalm.config_tree": over(
    "tree",
    "The device's configuration as a tree of its lines.",
    z.object({ source, with_tags: unused("Has no effect, as in Salt") }),
    async (request, client) => ({
      config: await stored(client, request, request.args.source),
    }),
  ),
  ...merges("merge_tree", "One configuration merged into another, as a tree."),
  ...merges("merge_text", "One configuration merged into another, as text."),
  ...merges("merge_diff", "What merging one configuration into another would add."),
  ...diffs("diff_tree", "The old and new parts of two configurations, as trees."),
  ...diffs("diff_text", "The difference between two configurations, as text."),
  "napalm.config_find_lines": over(
    "find_lines",
    "The lines of the configuration that match.",
    z.object({ regex: text.describe("A regular expression"), source }),
    async (request, client) => ({
      regex: request.args.regex,
      config: await stored(client, request, request.args.source),
    }),
  ),
  "napalm.config_lines_w_child": filter("The matching lines that have a matching line under them.", (found) =>
    found.flatMap(([parent, children]) => (children.length > 0 ? parent : [])),
  ),
  "napalm.config_lines_wo_child": filter(
    "The matching lines that have no matching line under them.",
    (found) => found.flatMap(([parent, children]) => (children.length > 0 ? [] : parent)),
  ),
  "napalm.config_filter_lines": filter("Each matching line, with each matching line under it.", (found) =>
    found.flatMap(([parent, children]) =>
      (children.length > 0 ? children : [null]).map((child) => ({ match: child !== null, parent, child })),
    ),
  ),
};
