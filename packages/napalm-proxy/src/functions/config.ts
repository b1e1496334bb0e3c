import {
  type DriverFunction,
  defineFunction,
  describeError,
  isDriverError,
  type Json,
  type Operation,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, discardOurs, invoke, notingUnsaved } from "../api/client.ts";
import { configure, type Load, tagOf } from "../model/config/load.ts";
import { type LoadOptions, loadOptions } from "../model/config/options.ts";
import { renderTemplates, saltenv, templateArgs } from "../model/config/templates.ts";
import { lenient } from "../model/keywords.ts";
import { envelope, failed } from "../model/results.ts";
import { noArgs } from "../model/values.ts";

const UNCHANGED = "Configuration was not changed on the device.";

/** A file that is missing or does not render is a result, as in Salt. */
export async function loadFrom(
  client: Client,
  request: Operation & { readonly args: LoadOptions },
  source: () => Promise<string>,
  extra: Pick<Load, "finishes"> = {},
): Promise<Json> {
  let text: string;
  try {
    text = await source();
  } catch (error) {
    request.signal.throwIfAborted();
    return { result: false, out: null, comment: describeError(error) };
  }
  // A load that fails, even by an abort, discards what earlier jobs staged.
  request.signal.throwIfAborted();
  // A template's variables are among the arguments, so only the options are passed on.
  return configure(client, request, { ...loadOptions.parse(request.args), ...extra, text });
}

function step(method: string, doc: string): DriverFunction<Client> {
  return {
    doc,
    args: noArgs,
    readOnly: false,
    async run(client, request) {
      const outcome = await envelope(invoke(client, request, method));
      return { ...outcome, comment: notingUnsaved(client, outcome.comment) };
    },
  };
}

/** Keeps or undoes a commit that awaits confirmation. */
function timedStep(method: string, done: string, doc: string): DriverFunction<Client> {
  return defineFunction({
    doc,
    args: z.object({ jid: text.describe("The commit_id that the load returned") }),
    readOnly: false,
    async run(client: Client, request) {
      const { jid } = request.args;
      try {
        const found = await invoke(client, request, method, { tag: tagOf(client, jid) });
        if (!found) return { result: false, comment: `Unable to find commit #${jid}.` };
        return { result: true, comment: notingUnsaved(client, `Commit #${jid} ${done}.`) };
      } catch (error) {
        return failed(error);
      }
    },
  });
}

/** Salt's pair is false both for a failure and for having nothing to do. */
function pairFailed(pair: Json): boolean {
  return Array.isArray(pair) && pair[0] === false && pair[1] !== UNCHANGED;
}

async function configChanged(client: Client, operation: Operation): Promise<[boolean, string]> {
  const { result, out, comment } = await envelope(invoke(client, operation, "compare_config"));
  if (!result) return [false, comment];
  return out ? [true, ""] : [false, UNCHANGED];
}

async function configControl(client: Client, operation: Operation): Promise<[boolean, string]> {
  const changed = await configChanged(client, operation);
  if (!changed[0]) return changed;
  try {
    await invoke(client, operation, "commit_config");
    return [true, notingUnsaved(client)];
  } catch (error) {
    const comment = `Unable to commit the changes: ${failed(error).comment}`;
    if (client.test || isDriverError(error, "outcome-unknown")) return [false, comment];
    // Salt rolls back here, which undoes the last commit that did succeed.
    const discarded = await envelope(discardOurs(client).then(() => null));
    return [false, `${comment}\n${discarded.result ? "Configuration discarded." : discarded.comment}`];
  }
}

export const configFunctions: Readonly<Record<string, DriverFunction<Client>>> = {
  "net.load_config": defineFunction({
    doc: "Loads configuration text, compares it and commits it.",
    args: z
      .object({
        filename: text.optional().describe("A salt:// address or an absolute path"),
        text: text.optional().describe("The configuration itself"),
        ...loadOptions.shape,
        saltenv,
      })
      .refine((args) => args.filename || args.text !== undefined, { error: "give filename or text" })
      .refine((args) => !args.filename || !args.text, { error: "give filename or text, not both" }),
    readOnly: false,
    run(client: Client, request) {
      const { filename, text = "", saltenv } = request.args;
      const source = async (): Promise<string> =>
        filename ? request.target.readFile(filename, saltenv) : text;
      return loadFrom(client, request, source, { finishes: true });
    },
  }),
  "net.load_template": defineFunction({
    doc: "Renders a Jinja template and loads the result as net.load_config does.",
    args: templateArgs,
    readOnly: false,
    run: (client: Client, request) =>
      loadFrom(client, request, () => renderTemplates(client, request), { finishes: true }),
  }),
  "net.commit": step("commit_config", "Commits the candidate that commit=False left."),
  "net.discard_config": step("discard_config", "Discards the candidate that commit=False left."),
  "net.rollback": step(
    "rollback",
    "Undoes spindrift's last commit, unless someone has changed the device since.",
  ),
  "net.config_changed": {
    doc: "Whether the pending candidate would change anything.",
    args: lenient(noArgs),
    readOnly: true,
    hasFailed: pairFailed,
    run: configChanged,
  },
  "net.config_control": {
    doc: "Commits the pending candidate if it changes anything.",
    args: noArgs,
    readOnly: false,
    hasFailed: pairFailed,
    run: configControl,
  },
  "net.confirm_commit": timedStep(
    "confirm_commit",
    "confirmed",
    "Keeps a commit that was made with revert_in or revert_at.",
  ),
  "net.cancel_commit": timedStep("rollback", "cancelled", "Undoes, now, a commit that awaits confirmation."),
};
