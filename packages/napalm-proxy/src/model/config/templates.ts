import {
  anyMapping,
  type CallRequest,
  type JsonObject,
  type Operation,
  oneOrMany,
  overlay,
  pickMembers,
  retired,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, invoke } from "../../api/client.ts";
import { unsupported } from "../../api/errors.ts";
import { loadOptions } from "./options.ts";

export const saltenv = text
  .optional()
  .describe("The environment in file_roots, for salt:// and imports. Default base");

const variables = anyMapping.optional();
const NO_DOWNLOADS = "Templates are read from salt:// or a local path, never downloaded.";

const templateKeys = {
  template_name: oneOrMany(text)
    .optional()
    .describe("A salt:// address or an absolute path, or a list of them"),
  template_source: text.optional().describe("The template itself"),
  context: variables.describe("Variables for the template"),
  defaults: variables.describe("Variables that `context` overrides"),
  template_engine: z
    .literal("jinja", { error: "only jinja is supported" })
    .optional()
    .describe("Always jinja"),
  saltenv,
  template_hash: retired(NO_DOWNLOADS),
  template_hash_name: retired(NO_DOWNLOADS),
  skip_verify: retired(NO_DOWNLOADS),
  ...loadOptions.shape,
};

/** Any other key is a variable for the template. */
export const templateArgs = z
  .looseObject(templateKeys)
  .refine((args) => args.template_source !== undefined || args.template_name?.length, {
    error: "give template_name or template_source",
  })
  // Beside a source, Salt's examples give a bare name as a label.
  .refine(
    (args) => args.template_source === undefined || !args.template_name?.some((name) => name.includes("/")),
    { error: "give a file as template_name, or template_source, not both" },
  );

export type TemplateArgs = z.output<typeof templateArgs>;

export async function renderTemplates(client: Client, request: CallRequest<TemplateArgs>): Promise<string> {
  const { args, target } = request;
  const extra = pickMembers(args as JsonObject, (key) => !Object.hasOwn(templateKeys, key));
  const values = overlay(args.defaults, args.context, extra);
  const { saltenv } = args;
  if (args.template_source !== undefined) return target.render(args.template_source, values, { saltenv });
  const texts: string[] = [];
  for (const name of args.template_name ?? []) {
    if (/^(https?|ftp):/.test(name)) unsupported(`${name}: ${NO_DOWNLOADS}`);
    const rendered = /^\w+$/.test(name)
      ? await renderDriverTemplate(client, request, name, values)
      : await target.render(await target.readFile(name, saltenv), values, { source: name, saltenv });
    texts.push(rendered.endsWith("\n") ? rendered : `${rendered}\n`);
  }
  return texts.join("");
}

/** One of the templates that ship with the NAPALM driver, such as `set_ntp_servers`. */
export async function renderDriverTemplate(
  client: Client,
  operation: Operation,
  name: string,
  values: JsonObject,
): Promise<string> {
  return String(await invoke(client, operation, "render_template", { args: [name], kwargs: values }));
}
