import { type DriverFunction, type Operation, oneOrMany } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../api/client.ts";
import { type LoadOptions, loadOptions } from "../model/config/options.ts";
import { communityChange } from "../model/dialects/communities.ts";
import type { Communities, NtpKind } from "../model/dialects/dialect.ts";
import { dialectOf } from "../model/dialects/index.ts";
import { type Edit, renderEdits } from "../model/edits.ts";
import { readNtp, readSnmp, readUsers } from "../model/read.ts";
import {
  address,
  probeNames,
  probes,
  type Snmp,
  type SnmpUpdate,
  snmp,
  snmpUpdate,
  users,
  word,
} from "../model/values.ts";
import { loadFrom } from "./config.ts";

const options = loadOptions.pick({ test: true, commit: true }).shape;

function setter<Args extends LoadOptions>(
  doc: string,
  args: z.ZodType<Args>,
  edit: (args: Args, client: Client, operation: Operation) => Edit | Promise<Edit | Edit[]>,
): DriverFunction<Client, Args> {
  return {
    doc,
    args,
    readOnly: false,
    run: (client, request) =>
      loadFrom(client, request, async () =>
        renderEdits(client, request, [await edit(request.args, client, request)].flat()),
      ),
  };
}

function ntpSetter(verb: "set" | "delete", kind: NtpKind): DriverFunction<Client> {
  const doc = `${verb === "set" ? "Adds" : "Removes"} NTP ${kind}.`;
  const args = z.object({ addresses: oneOrMany(address).describe("Addresses or host names"), ...options });
  const definition = setter(doc, args, async ({ addresses }, client, operation): Promise<Edit> => {
    if (verb === "set")
      return { do: "setNtp", kind, associations: addresses.map((each) => ({ address: each })) };
    // A removal has to name the VRF too.
    const present = await readNtp(client, operation, kind);
    const associations = present.filter((each) => addresses.includes(each.address));
    return { do: "deleteNtp", kind, associations };
  });
  return { ...definition, rest: "addresses" };
}

async function snmpEdits(
  { community, ...fields }: SnmpUpdate,
  client: Client,
  operation: Operation,
): Promise<Edit[]> {
  if (!community) return [{ do: "setSnmp", snmp: fields }];
  // A community driver's templates know no acl, and it may have no getter.
  const current: Communities = dialectOf(client) ? (await readSnmp(client, operation)).community : new Map();
  const changes = Object.entries(community).map(([name, want]) => ({
    name,
    ...communityChange(want, current.get(name)),
  }));
  const byName = (some: typeof changes): Snmp["community"] =>
    Object.fromEntries(some.map(({ name, next }) => [name, next]));
  return [
    { do: "deleteSnmp", snmp: { community: byName(changes.filter(({ recreate }) => recreate)) } },
    { do: "setSnmp", snmp: { ...fields, community: byName(changes) }, current },
  ];
}

const snmpArgs = z.object({ ...snmp.shape, ...options });
const usersArgs = z.object({
  users: users.describe("Each account's level, password hash and sshkeys"),
  ...options,
});
const namedUsers = z
  .union([users, oneOrMany(word).transform((names) => Object.fromEntries(names.map((name) => [name, {}])))])
  // NAPALM's templates take `{ops: {sshkeys: [KEY]}}` to mean the key, and leave the account.
  .refine((named) => Object.values(named).every((fields) => Object.keys(fields).length === 0), {
    error:
      "only whole accounts are removed, so give names alone. To revoke a key, give users.set_users those that stay",
  });
const namedProbes = z.object({ probes: probeNames.describe("The tests, by probe"), ...options });

export const setters: Readonly<Record<string, DriverFunction<Client>>> = {
  "ntp.set_peers": ntpSetter("set", "peers"),
  "ntp.set_servers": ntpSetter("set", "servers"),
  "ntp.delete_peers": ntpSetter("delete", "peers"),
  "ntp.delete_servers": ntpSetter("delete", "servers"),
  "snmp.update_config": setter(
    "Sets SNMP values and communities.",
    z.object({ ...snmpUpdate.shape, ...options }),
    ({ test, commit, ...snmp }, client, operation) => snmpEdits(snmp, client, operation),
  ),
  "snmp.remove_config": setter(
    "Removes SNMP values and communities.",
    snmpArgs,
    ({ test, commit, ...snmp }) => ({ do: "deleteSnmp", snmp }),
  ),
  "users.set_users": setter(
    "Adds or changes local accounts.",
    usersArgs,
    async (args, client, operation) => ({
      do: "setUsers",
      users: args.users,
      current: await readUsers(client, operation),
    }),
  ),
  "users.delete_users": setter(
    "Removes local accounts, though never the one that is logged in.",
    z.object({ users: namedUsers.describe("The accounts"), ...options }),
    (args) => ({ do: "deleteUsers", names: Object.keys(args.users) }),
  ),
  "probes.set_probes": setter(
    "Adds or changes probes.",
    z.object({ probes: probes.describe("The tests, by probe"), ...options }),
    (args) => ({ do: "setProbes", probes: args.probes }),
  ),
  "probes.delete_probes": setter(
    "Removes probes' tests, or a whole probe if it lists none.",
    namedProbes,
    (args) => ({ do: "deleteProbes", probes: args.probes }),
  ),
  "probes.schedule_probes": setter("Starts probes, on vendors that need it.", namedProbes, (args) => ({
    do: "scheduleProbes",
    probes: args.probes,
  })),
};
