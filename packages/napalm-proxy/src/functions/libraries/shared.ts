import {
  anyMapping,
  type CallRequest,
  DriverError,
  type JsonObject,
  oneOrMany,
  overlay,
  pickMembers,
  text,
} from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../api/client.ts";
import { unsupported } from "../../api/errors.ts";
import { saltenv } from "../../model/config/templates.ts";
import { line } from "../../model/values.ts";

export const commands = oneOrMany(line).describe("The commands");

/** The keywords that a schema leaves to the library. */
export function others(args: object, own: z.ZodRawShape): JsonObject {
  return pickMembers(args as JsonObject, (key) => !Object.hasOwn(own, key));
}

export function requireDriver({ device }: Client, driver: string): void {
  const own = device.settings.driver;
  if (own !== driver) unsupported(`This function is only for ${driver}, and the device's driver is ${own}`);
}

/** How the functions that type lines in configuration mode are given them. */
export const typed = {
  commands: oneOrMany(text).optional().describe("The lines, which may hold Jinja"),
  config_file: text.optional().describe("Or a salt:// address or an absolute path"),
  template_engine: z
    .literal("jinja", { error: "only jinja is supported" })
    .nullable()
    .default("jinja")
    .describe("None sends the lines as they are"),
  context: anyMapping.optional().describe("Variables for the template"),
  defaults: anyMapping.optional().describe("Variables that `context` overrides"),
  saltenv,
};

export async function linesToType({
  args,
  target,
}: CallRequest<z.output<z.ZodObject<typeof typed>>>): Promise<string[]> {
  const { config_file: source, commands = [], saltenv } = args;
  if (Boolean(source) === commands.length > 0)
    throw new DriverError("fatal", "Give either commands or config_file");
  const written = source ? await target.readFile(source, saltenv) : commands.join("\n");
  const rendered = args.template_engine
    ? await target.render(written, overlay(args.defaults, args.context), { source, saltenv })
    : written;
  return rendered.split(/\r?\n/).filter((each) => each.trim());
}
