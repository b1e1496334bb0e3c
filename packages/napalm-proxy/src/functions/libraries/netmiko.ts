import { dirname, resolve } from "node:path";
import {
  anyList,
  anyMapping,
  type CallRequest,
  DriverError,
  type DriverFunction,
  defineFunction,
  flag,
  isJsonObject,
  type Json,
  type JsonObject,
  oneOrMany,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, useLibrary } from "../../api/client.ts";
import { unsupported } from "../../api/errors.ts";
import { saltenv } from "../../model/config/templates.ts";
import { lenient } from "../../model/keywords.ts";
import { onlyShows } from "../../model/shows.ts";
import { commands, linesToType, others, typed } from "./shared.ts";

/** netmiko's names for NAPALM's drivers. */
const DEVICE_TYPES: JsonObject = {
  aos: "alcatel_aos",
  asa: "cisco_asa",
  ce: "huawei",
  eos: "arista_eos",
  f5: "f5_ltm",
  fortios: "fortinet",
  ios: "cisco_ios",
  iosxr: "cisco_xr",
  junos: "juniper_junos",
  nxos_ssh: "cisco_nxos",
  panos: "paloalto_panos",
  s350: "cisco_s300",
  vyos: "vyos",
};

async function overSsh(
  client: Client,
  request: CallRequest<unknown>,
  helper: string,
  kwargs: JsonObject = {},
): Promise<Json> {
  const { driver } = client.device.settings;
  const own = await request.target.option("netmiko_device_type_map");
  const device_type =
    (isJsonObject(own) && own[driver]) ||
    DEVICE_TYPES[driver] ||
    unsupported(
      `netmiko's name for the driver ${driver} is not known`,
      "Add it to netmiko_device_type_map in the pillar.",
    );
  return useLibrary(client, request, helper, { ...kwargs, device_type });
}

const call = z.object({ name: text, args: anyList.default([]), kwargs: anyMapping.default({}) });
type Call = z.output<typeof call>;

const onlyReads = ({ name, args }: Pick<Call, "name" | "args">): boolean =>
  /^send_command(_timing|_expect)?$/.test(name) && onlyShows(args[0]);

async function inSession(
  client: Client,
  request: CallRequest<unknown>,
  calls: readonly Call[],
): Promise<readonly Json[]> {
  return anyList.parse(await overSsh(client, request, "netmiko", { calls }));
}

const method = {
  method: text.describe("A method of netmiko's connection"),
  args: anyList.default([]).describe("Its positional arguments"),
};
const fun = {
  fun: text.describe("A function of Salt's netmiko module, such as send_command"),
  args: method.args,
};
const config = {
  ...typed,
  commit: flag.default(false).describe("Commit afterwards, on devices with a candidate"),
};
const transfer = {
  recursive: flag.default(false).describe("Whole folders"),
  preserve_times: flag.default(false).describe("Keep the files' times"),
};

/** Functions of Salt's netmiko module that are not the method of the same name. */
const METHODS: Readonly<Record<string, string>> = { enter_config_mode: "config_mode" };
const OWN_FUNCTIONS: Readonly<Record<string, string>> = {
  call: "napalm.netmiko_call",
  multi_call: "napalm.netmiko_multi_call",
  send_config: "napalm.netmiko_config",
};

/** The engine finds the file, since it knows whether this caller may use this host's. */
async function localPath(request: CallRequest<unknown>, path: string, saltenv?: string): Promise<string> {
  const found = await request.call("cp.cache_file", [path], saltenv ? { saltenv } : {});
  if (typeof found !== "string") throw new DriverError("fatal", `${path} does not exist`);
  return found;
}

export const netmikoFunctions: Readonly<Record<string, DriverFunction<Client>>> = {
  "napalm.netmiko_args": {
    doc: "What netmiko is given to log in.",
    args: lenient(z.object({})),
    readOnly: true,
    run: (client, request) => overSsh(client, request, "netmiko_args"),
  },
  "napalm.netmiko_commands": defineFunction({
    doc: "Runs commands over SSH, and returns a list of their outputs.",
    args: lenient(z.object({ commands })),
    rest: "commands",
    readOnly: false,
    onlyReads: ({ commands }) => commands.every(onlyShows),
    run: (client: Client, request) =>
      inSession(
        client,
        request,
        request.args.commands.map((each) => ({ name: "send_command", args: [each], kwargs: {} })),
      ),
  }),
  "napalm.netmiko_config": defineFunction({
    doc: "Types lines in configuration mode over SSH, and returns what the device printed.",
    args: z.looseObject({ ...config, config_commands: typed.commands }),
    rest: "commands",
    readOnly: false,
    async run(client: Client, request) {
      const { commit, config_commands, commands = config_commands } = request.args;
      const lines = await linesToType({ ...request, args: { ...request.args, commands } });
      const kwargs = {
        ...others(request.args, { ...config, config_commands: typed.commands }),
        ...(commit && { exit_config_mode: false }),
      };
      const calls: Call[] = [{ name: "send_config_set", args: [lines], kwargs }];
      if (commit) calls.push({ name: "commit", args: [], kwargs: {} });
      return (await inSession(client, request, calls)).join("");
    },
  }),
  "napalm.netmiko_call": defineFunction({
    doc: "Runs one of netmiko's methods.",
    args: z.looseObject(method),
    rest: "args",
    readOnly: false,
    onlyReads: ({ method, args }) => onlyReads({ name: method, args }),
    async run(client: Client, request) {
      const { method: name, args } = request.args;
      return (
        (await inSession(client, request, [{ name, args, kwargs: others(request.args, method) }]))[0] ?? null
      );
    },
  }),
  "napalm.netmiko_multi_call": defineFunction({
    doc: "Runs several of netmiko's methods in one session.",
    args: z.object({ methods: z.array(call).describe("Each with its name, args and kwargs") }),
    rest: "methods",
    readOnly: false,
    onlyReads: ({ methods }) => methods.every(onlyReads),
    run: (client: Client, request) => inSession(client, request, request.args.methods),
  }),
  "napalm.netmiko_fun": defineFunction({
    doc: "Runs a function of Salt's netmiko module on this device.",
    args: z.looseObject(fun),
    rest: "args",
    readOnly: false,
    onlyReads: ({ fun, args }) => onlyReads({ name: fun.replace(/^netmiko\./, ""), args }),
    run(_client: Client, request) {
      const name = request.args.fun.replace(/^netmiko\./, "");
      const { args } = request.args;
      const own = OWN_FUNCTIONS[name];
      return request.call(
        own ?? "napalm.netmiko_call",
        own ? args : [METHODS[name] ?? name, ...args],
        others(request.args, fun),
      );
    },
  }),
  "napalm.scp_get": defineFunction({
    doc: "Copies a file from the device to this host.",
    args: z.object({
      remote_path: text.describe("The file on the device"),
      local_path: text.default("").describe("Where to put it"),
      ...transfer,
    }),
    readOnly: false,
    async run(client: Client, request) {
      const { local_path } = request.args;
      const folder = local_path ? dirname(resolve(local_path)) : process.cwd();
      // This also refuses a caller who may not use this host's files.
      if (!(await request.call("file.directory_exists", [folder], {})))
        throw new DriverError("fatal", `The folder ${folder} does not exist`);
      return overSsh(client, request, "scp_get", { options: request.args });
    },
  }),
  "napalm.scp_put": defineFunction({
    doc: "Copies files to the device.",
    args: z.object({
      files: oneOrMany(text).describe("Paths on this host, or salt:// addresses"),
      remote_path: text.default(".").describe("Where to put them"),
      ...transfer,
      saltenv,
    }),
    readOnly: false,
    async run(client: Client, request) {
      const { files: sources, saltenv, ...options } = request.args;
      const files = await Promise.all(sources.map((each) => localPath(request, each, saltenv)));
      return overSsh(client, request, "scp_put", { options: { ...options, files } });
    },
  }),
};
