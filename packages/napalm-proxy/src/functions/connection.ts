import {
  anyList,
  DriverError,
  type DriverFunction,
  defineFunction,
  describeError,
  flag,
  type Json,
  type JsonObject,
  type Operation,
  oneOrMany,
  pickMembers,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, invoke } from "../api/client.ts";
import { envelope } from "../model/results.ts";
import { line, noArgs } from "../model/values.ts";

async function answers(client: Client, operation: Operation): Promise<boolean> {
  return (await envelope(invoke(client, operation, "probe"))).result;
}

export const connectionFunctions: Readonly<Record<string, DriverFunction<Client>>> = {
  "net.connected": {
    doc: "Whether the device answers now.",
    args: noArgs,
    readOnly: true,
    run: async (client, request) => ({ out: await answers(client, request) }),
  },
  "net.cli": defineFunction({
    doc: "Runs commands and returns the text of each.\n\nIn test mode only commands that show things are sent.",
    args: z.object({ commands: oneOrMany(line).describe("The commands") }),
    rest: "commands",
    readOnly: false,
    run: (client: Client, request) =>
      envelope(invoke(client, request, "cli", { args: [request.args.commands] })),
  }),
  "napalm.alive": {
    doc: "Whether the device answers now.",
    args: noArgs,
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
      .object({
        filepath: text.optional().describe("A salt:// address or an absolute path"),
        string: z.union([z.string(), anyList]).optional().describe("The validation source itself"),
        renderer: z
          .enum(["jinja|yaml", "yaml", "jinja|json", "json"])
          .default("jinja|yaml")
          .describe("How to read it"),
      })
      .refine((args) => args.filepath || args.string, { error: "give filepath or string" })
      .refine((args) => !args.filepath || !args.string, { error: "give filepath or string, not both" }),
    readOnly: true,
    run(client: Client, request) {
      const { args, target } = request;
      const read = async (): Promise<Json> => {
        const source = args.filepath ? await target.readFile(args.filepath) : (args.string ?? "");
        return typeof source === "string" && args.renderer.startsWith("jinja")
          ? target.render(source, {}, { source: args.filepath })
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
