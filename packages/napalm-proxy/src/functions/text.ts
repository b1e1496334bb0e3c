// Salt's iosconfig, napalm.config_* and the edits of a whole configuration.
import {
  type CallRequest,
  DriverError,
  type DriverFunction,
  defineFunction,
  flag,
  integer,
  isJsonObject,
  type Json,
  type JsonObject,
  type Operation,
  oneOrMany,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, compute, invoke } from "../api/client.ts";
import { loadOptions } from "../model/config/options.ts";
import { saltenv } from "../model/config/templates.ts";
import { loadFrom } from "./config.ts";

const store = z.enum(["running", "startup", "candidate"]);
const source = store.default("running").describe("Which of the device's configurations");
const config = text.optional().describe("The text");
const path = text.optional().describe("A salt:// address or an absolute path, in place of the text");
const untagged = flag
  .default(false)
  .refine((on) => !on, { error: "tags are not supported" })
  .describe("Always false");

async function stored(client: Client, operation: Operation, retrieve: string): Promise<string> {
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

const ifAbsent = {
  append_if_not_found: flag.default(false).describe("Add it at the end if there is no match"),
  prepend_if_not_found: flag.default(false).describe("Or at the start"),
};
const unused = (why: string) => z.unknown().optional().describe(why);
const show_changes = unused("Has no effect: the device's own diff is returned");
const tempFile = unused("Has no effect: the text is edited in memory");
const { test, debug, commit } = loadOptions.shape;
const replace = flag.default(true).describe("False merges the edited text instead");

type Edit = z.output<z.ZodObject<typeof ifAbsent & typeof loadOptions.shape>> & { source: string };

function edit(
  client: Client,
  request: CallRequest<Edit>,
  helper: string | undefined,
  options: JsonObject,
): Promise<Json> {
  const { source, prepend_if_not_found, append_if_not_found } = request.args;
  const otherwise = prepend_if_not_found ? "prepend" : append_if_not_found ? "append" : null;
  return loadFrom(client, request, async () => {
    const config = await stored(client, request, source);
    return helper
      ? String(await compute(client, request, helper, { ...options, config, otherwise }))
      : config;
  });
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
  "net.replace_pattern": defineFunction({
    doc: "Replaces a regular expression in the configuration, and loads the result in its place.",
    args: z.object({
      pattern: text.describe("A regular expression"),
      repl: text.describe("What takes its place"),
      count: integer.default(0).describe("The most replacements. Default all"),
      flags: z
        .union([z.int(), oneOrMany(text)])
        .default(8)
        .describe("Python's flags, by name or number. Default MULTILINE"),
      bufsize: tempFile,
      ...ifAbsent,
      not_found_content: text.optional().describe("What to add then. Default repl"),
      search_only: flag.default(false).describe("Replace nothing"),
      show_changes,
      backslash_literal: flag.default(false).describe("Backslashes in repl are plain text"),
      ...{ source, path: tempFile, test, replace, debug, commit },
    }),
    readOnly: false,
    run(client: Client, request) {
      const {
        pattern,
        repl,
        count,
        flags,
        backslash_literal,
        not_found_content = null,
        search_only,
      } = request.args;
      const options = { pattern, repl, count, flags, backslash_literal, not_found_content };
      return edit(client, request, search_only ? undefined : "replace_pattern", options);
    },
  }),
  "net.blockreplace": defineFunction({
    doc: "Replaces the lines between two markers in the configuration, and loads the result in its place.",
    args: z.object({
      marker_start: text.describe("Text of the line before the block"),
      marker_end: text.describe("Text of the line after it"),
      content: text.default("").describe("The new lines"),
      ...ifAbsent,
      show_changes,
      append_newline: unused("Has no effect: the end marker keeps a line of its own"),
      ...{ source, path: tempFile, test, commit, debug, replace },
    }),
    readOnly: false,
    run(client: Client, request) {
      const { marker_start, marker_end, content } = request.args;
      return edit(client, request, "blockreplace", { marker_start, marker_end, content });
    },
  }),
};
