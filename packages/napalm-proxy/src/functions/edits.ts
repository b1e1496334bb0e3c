// Edits of a device's whole configuration as text.
import {
  type CallRequest,
  DriverError,
  type DriverFunction,
  defineFunction,
  flag,
  integer,
  type Json,
  type JsonObject,
  oneOrMany,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, compute } from "../api/client.ts";
import { loadOptions } from "../model/config/options.ts";
import { loadFrom } from "./config.ts";
import { source, stored, unused } from "./text.ts";

const ifAbsent = {
  append_if_not_found: flag.default(false).describe("Add it at the end if there is no match"),
  prepend_if_not_found: flag.default(false).describe("Or at the start"),
};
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
    // An edit of nothing would replace the whole configuration with the added lines.
    if (!config.trim()) throw new DriverError("fatal", `The device has no ${source} configuration to edit`);
    return helper
      ? String(await compute(client, request, helper, { ...options, config, otherwise }))
      : config;
  });
}

export const editFunctions: Readonly<Record<string, DriverFunction<Client>>> = {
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
