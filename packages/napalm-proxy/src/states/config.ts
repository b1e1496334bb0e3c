import {
  DriverError,
  defineState,
  type Json,
  type JsonObject,
  overlay,
  parseAsWritten,
  pickMembers,
  type StateRequest,
} from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../api/client.ts";
import { configure, type LoadResult } from "../model/config/load.ts";
import { checkOptions, type LoadOptions, loadOptions } from "../model/config/options.ts";
import { renderTemplates, type TemplateArgs, templateArgs } from "../model/config/templates.ts";

/** As in Salt, options and pillar override the state: `pillar='{"revert_in": 5}'` guards a whole run. */
async function optionsOf({ args, target }: StateRequest<TemplateArgs>): Promise<LoadOptions> {
  const pillar = await target.pillar();
  const options: Record<string, Json> = {};
  for (const key of Object.keys(loadOptions.shape).filter((key) => key !== "test")) {
    const value = await target.option(key);
    if (value !== undefined && value !== null) options[key] = value;
  }
  // Either way of setting the timer overrides the other.
  const timed = "revert_in" in options || "revert_at" in options;
  const own = pickMembers(args as JsonObject, (key) => !(timed && key.startsWith("revert_")));
  // Only the pillar knows that 800 was written 13:20.
  const spelt = pickMembers(pillar, (key, value) => options[key] === value);
  const parsed = parseAsWritten(loadOptions, overlay(own, options, spelt));
  if (parsed.success) return parsed.data;
  throw new DriverError(
    "fatal",
    `An option for netconfig.managed is wrong: ${z.prettifyError(parsed.error)}`,
  );
}

function withDetails({ comment, diff, loaded_config }: LoadResult): string {
  const sections = [
    diff && `Configuration diff:\n\n${diff}`,
    loaded_config && `Loaded config:\n\n${loaded_config}`,
  ];
  return [comment, ...sections].filter(Boolean).join("\n\n");
}

export const netconfig = defineState({
  doc: "Renders a template and commits it if the device's own diff is not empty.",
  args: templateArgs,
  async read(client: Client, request) {
    const options = await optionsOf(request);
    const load = { ...options, text: await renderTemplates(client, request), alone: true };
    checkOptions(client, load);
    const trial = await configure(client, request, { ...load, test: true });
    return { load, trial };
  },
  diff({ current: { trial } }) {
    if (!trial.result) return { pending: false, failed: true, comment: withDetails(trial), changes: {} };
    const comment = withDetails(
      trial.already_configured ? { ...trial, comment: "Already configured." } : trial,
    );
    return { pending: !trial.already_configured, comment, changes: {} };
  },
  async apply(client, request) {
    const { load } = request.current;
    const loaded = await configure(client, request, load);
    const { result, already_configured, diff, commit_id, loaded_config } = loaded;
    if (!result || already_configured || load.test || client.test) {
      return { failed: !result, comment: withDetails(loaded), changes: {} };
    }
    return {
      comment:
        load.commit === false
          ? "Configuration loaded, and not committed."
          : `Configuration changed!\n${loaded.comment}`,
      changes: { diff, ...(commit_id && { commit_id }), ...(loaded_config && { loaded_config }) },
    };
  },
});
