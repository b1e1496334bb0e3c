// eAPI, NX-API and the RPCs of junos.
import {
  anyList,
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
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, compute, useLibrary } from "../../api/client.ts";
import { unsupported } from "../../api/errors.ts";
import { lenient } from "../../model/keywords.ts";
import { readRunning } from "../../model/read.ts";
import { failed } from "../../model/results.ts";
import { onlyShows } from "../../model/shows.ts";
import { line, word } from "../../model/values.ts";
import { commands, linesToType, others, requireDriver, typed } from "./shared.ts";

function pyeapi(
  client: Client,
  operation: Operation,
  method: string,
  args: readonly Json[],
  kwargs: JsonObject = {},
): Promise<Json> {
  requireDriver(client, "eos");
  if (client.device.settings.optionalArgs.transport === "ssh")
    unsupported("pyeapi needs eAPI, and the device's transport is ssh");
  return useLibrary(client, operation, "pyeapi", { method, args, kwargs });
}

const nxosReplies = z.array(
  z.looseObject({ command: z.string(), error: z.unknown().optional(), result: z.custom<Json>().optional() }),
);

function nxos(
  client: Client,
  operation: Operation,
  commands: readonly string[],
  method: string,
): Promise<Json> {
  requireDriver(client, "nxos");
  return useLibrary(client, operation, "nxos_api", { commands, method });
}

async function nxosResults(replies: Promise<Json>): Promise<Json[]> {
  return nxosReplies.parse(await replies).map(({ command, error, result = null }) => {
    if (error) throw new DriverError("fatal", `The command "${command}" failed: ${JSON.stringify(error)}`);
    return result;
  });
}

/** A function that types lines in configuration mode, and returns the difference that they made. */
function configuring(
  send: (client: Client, operation: Operation, lines: string[]) => Promise<unknown>,
): DriverFunction<Client> {
  return defineFunction({
    doc: "Types lines in configuration mode, with no candidate, and returns the difference that they made.",
    args: z.object(typed),
    readOnly: false,
    async run(client: Client, request) {
      const lines = await linesToType(request);
      const old = await readRunning(client, request);
      await send(client, request, lines);
      return compute(client, request, "unified_diff", { old, new: await readRunning(client, request) });
    },
  });
}

/** Salt's junos functions return their failures. */
async function junos(
  client: Client,
  operation: Operation,
  helper: string,
  kwargs: JsonObject,
  shape: (reply: Json) => Json,
): Promise<Json> {
  if (client.device.settings.driver !== "junos")
    return { out: null, result: false, comment: "This function is only available on Junos" };
  return useLibrary(client, operation, helper, kwargs).then(shape, (error) => ({
    out: null,
    ...failed(error),
  }));
}

const dest = z
  .never({ error: "nothing is written to a file here. Use the result" })
  .optional()
  .describe("Refused");
const format = (usual: "xml" | "text") =>
  z.enum(["xml", "text", "json"]).default(usual).describe(`The reply's form. Default ${usual}`);
const rpcKeys = {
  cmd: word.describe("The RPC, such as get-bgp-neighbor-information"),
  dest,
  format: format("xml"),
};
const callKeys = {
  method: text.describe("The method or function"),
  args: anyList.default([]).describe("Its positional arguments"),
};
const rpcCommand = { command: line.describe("An RPC on junos, or else a command") };
const isGetter = (rpc: string): boolean => /^get[-_][\w-]+$/.test(rpc);

const RPC_FUNCTIONS: JsonObject = {
  junos: "napalm.junos_rpc",
  eos: "napalm.pyeapi_run_commands",
  nxos: "napalm.nxos_api_rpc",
};

async function rpcFunction({ device }: Client, { target }: CallRequest<unknown>): Promise<string> {
  const { driver } = device.settings;
  const own = RPC_FUNCTIONS[driver] ?? (await target.option(`napalm_rpc_map:${driver}`));
  return String(own ?? "napalm.netmiko_commands");
}

export const vendorFunctions: Readonly<Record<string, DriverFunction<Client>>> = {
  "napalm.rpc": defineFunction({
    doc: "Runs a command through the vendor's own API, or over SSH where it has none.",
    args: z.looseObject(rpcCommand),
    readOnly: false,
    onlyReads: ({ command }) => onlyShows(command) || isGetter(command),
    run: async (client: Client, request) =>
      request.call(
        await rpcFunction(client, request),
        [request.args.command],
        others(request.args, rpcCommand),
      ),
  }),
  "napalm.pyeapi_nxos_api_args": {
    doc: "What eAPI and NX-API are given to log in.",
    args: lenient(z.object({})),
    readOnly: true,
    async run({ device }) {
      const { host, username, password, timeout, optionalArgs } = device.settings;
      const transport = optionalArgs.transport || "https";
      const port = optionalArgs.port || (transport === "http" ? 80 : 443);
      return { host, username, password, timeout, transport, port, verify: optionalArgs.verify ?? null };
    },
  },
  "napalm.pyeapi_run_commands": defineFunction({
    doc: "Runs commands through eAPI, and returns a list of their results.",
    args: lenient(
      z.object({
        commands,
        encoding: z.enum(["json", "text"]).default("json").describe("The results' form"),
        send_enable: flag.default(true).describe("Send `enable` first"),
      }),
    ),
    rest: "commands",
    readOnly: false,
    onlyReads: ({ commands }) => commands.every(onlyShows),
    async run(client: Client, request) {
      const { commands, ...kwargs } = request.args;
      const results = anyList.parse(await pyeapi(client, request, "run_commands", [commands], kwargs));
      return kwargs.encoding === "json"
        ? results
        : results.map((each) => (isJsonObject(each) && each.output) || "");
    },
  }),
  "napalm.pyeapi_call": defineFunction({
    doc: "Runs a method of pyeapi's node.",
    args: z.looseObject(callKeys),
    rest: "args",
    readOnly: false,
    onlyReads: ({ method, args }) =>
      /^(run_commands|enable)$/.test(method) && [args[0]].flat().every(onlyShows),
    run: (client: Client, request) =>
      pyeapi(client, request, request.args.method, request.args.args, others(request.args, callKeys)),
  }),
  "napalm.pyeapi_config": configuring((client, operation, lines) =>
    pyeapi(client, operation, "config", [lines]),
  ),
  "napalm.nxos_api_rpc": defineFunction({
    doc: "Runs commands through NX-API, and returns each whole reply.",
    args: lenient(
      z.object({
        commands,
        method: z.enum(["cli", "cli_ascii"]).default("cli").describe("For data or for text"),
      }),
    ),
    readOnly: false,
    onlyReads: ({ commands }) => commands.every(onlyShows),
    run: (client: Client, request) => nxos(client, request, request.args.commands, request.args.method),
  }),
  "napalm.nxos_api_show": defineFunction({
    doc: "Runs commands through NX-API, and returns a list of their results.",
    args: lenient(z.object({ commands, raw_text: flag.default(true).describe("False gives data") })),
    readOnly: false,
    onlyReads: ({ commands }) => commands.every(onlyShows),
    async run(client: Client, request) {
      const { commands, raw_text } = request.args;
      const results = await nxosResults(nxos(client, request, commands, raw_text ? "cli_ascii" : "cli"));
      return results.filter(isJsonObject).map((each) => each[raw_text ? "msg" : "body"] ?? null);
    },
  }),
  "napalm.nxos_api_config": configuring((client, operation, lines) =>
    nxosResults(nxos(client, operation, lines, "cli")),
  ),
  "napalm.junos_rpc": defineFunction({
    doc: "Runs an RPC on junos. Further keywords are the RPC's own.",
    args: z.looseObject(rpcKeys),
    readOnly: false,
    onlyReads: ({ cmd }) => isGetter(cmd),
    run(client: Client, request) {
      const { cmd: command, format } = request.args;
      const kwargs = { command, format, options: others(request.args, rpcKeys) };
      return junos(client, request, "junos_rpc", kwargs, (out) => ({ out, result: true, comment: "" }));
    },
  }),
  "napalm.junos_cli": defineFunction({
    doc: "Runs a command on junos.",
    args: lenient(
      z.object({
        command: line.describe("The command"),
        format: format("text"),
        dev_timeout: integer.optional().describe("Has no effect: the device's `timeout` counts"),
        dest,
      }),
    ),
    readOnly: false,
    onlyReads: ({ command }) => onlyShows(command),
    run(client: Client, request) {
      const { command, format } = request.args;
      return junos(client, request, "junos_cli", { command, format }, (message) => ({ message, out: true }));
    },
  }),
  "napalm.junos_facts": {
    doc: "PyEZ's facts.",
    args: lenient(z.object({})),
    readOnly: true,
    run: (client, request) => junos(client, request, "junos_facts", {}, (facts) => facts),
  },
};
