import {
  anyList,
  anyMapping,
  DriverError,
  type DriverFunction,
  defineFunction,
  describeError,
  flag,
  type Json,
  type JsonObject,
  type Operation,
  overlay,
  pickMembers,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, invoke } from "../api/client.ts";
import { saltenv } from "../model/config/templates.ts";
import { lenient } from "../model/keywords.ts";
import { envelope } from "../model/results.ts";
import { onlyShows } from "../model/shows.ts";
import { noArgs } from "../model/values.ts";
import { others } from "./libraries/shared.ts";

async function answers(client: Client, operation: Operation): Promise<boolean> {
  return (await envelope(invoke(client, operation, "probe"))).result;
}

/** Any other key is a variable for the template. */
const validation = {
  filepath: text.optional().describe("A salt:// address or an absolute path"),
  string: z.union([z.string(), anyList]).optional().describe("The validation source itself"),
  renderer: z
    .string()
    .regex(/^\s*(jinja\s*\|\s*)?(yaml|json)\s*$/, "must be yaml or json, after jinja| or alone")
    .default("jinja|yaml")
    .describe("How to read it"),
  context: anyMapping.optional().describe("Variables for the template"),
  saltenv,
};

export const connectionFunctions: Readonly<Record<string, DriverFunction<Client>>> = {
  "net.connected": {
    doc: "Whether the device answers now.",
    args: lenient(noArgs),
    readOnly: true,
    run: async (client, request) => ({ out: await answers(client, request) }),
  },
  "napalm.alive": {
    doc: "Whether the device answers now.",
    args: lenient(noArgs),
    readOnly: true,
    run: (client, request) => envelope(answers(client, request).then((is_alive) => ({ is_alive }))),
  },
  "napalm.reconnect": defineFunction({
    doc: "Logs in again if the device does not answer.",
    args: z.object({ force: flag.default(false).describe("Even if it answers") }),
    readOnly: false,
    async run(client: Client, request) {
      if (!request.args.force && (await answers(client, request)))
        return { out: null, result: true, comment: "Already alive." };
      const reopened = invoke(client, request, "close").then(() => invoke(client, request, "open"));
      return envelope(reopened, "Connection restarted!");
    },
  }),
  "napalm.call": defineFunction({
    doc: "Runs any NAPALM method, such as get_vlans, with the arguments that follow.",
    args: z.looseObject({
      method: text.describe("The method's name"),
      args: anyList.default([]).describe("Its positional arguments"),
    }),
    rest: "args",
    readOnly: false,
    onlyReads: ({ method, ...given }) =>
      method === "cli"
        ? [given.args[0] ?? given.commands].flat().every(onlyShows)
        : /^(get_\w+|is_alive)$/.test(method) && !/[|;>`\\]|\$\(/.test(JSON.stringify(given)),
    verbatim: true,
    run(client: Client, request) {
      const { method, args } = request.args;
      const kwargs = pickMembers(request.args as JsonObject, (key) => key !== "method" && key !== "args");
      return envelope(invoke(client, request, method, { args, kwargs }));
    },
  }),
  "napalm.compliance_report": defineFunction({
    doc: "Compares what getters return with a NAPALM validation file.",
    args: z
      .looseObject(validation)
      .refine((args) => args.filepath || args.string, { error: "give filepath or string" })
      .refine((args) => !args.filepath || !args.string, { error: "give filepath or string, not both" }),
    readOnly: true,
    run(client: Client, request) {
      const { args, target } = request;
      const read = async (): Promise<Json> => {
        const source = args.filepath
          ? await target.readFile(args.filepath, args.saltenv)
          : (args.string ?? "");
        return typeof source === "string" && args.renderer.includes("jinja")
          ? target.render(source, overlay(args.context, others(args, validation)), {
              source: args.filepath,
              saltenv: args.saltenv,
            })
          : source;
      };
      const report = read().then(
        (validation_source) =>
          invoke(client, request, "compliance_report", { kwargs: { validation_source } }),
        (cause) => Promise.reject(new DriverError("fatal", describeError(cause), { cause })),
      );
      return envelope(report);
    },
  }),
};
