import { isIP } from "node:net";
import type { MachineConfig, Provider } from "@spindrift/config";
import { type Addresses, flag, integer, type Machine, oneOrMany, text } from "@spindrift/core";
import pLimit from "p-limit";
import * as z from "zod";
import type { Fleet } from "../resources/api.ts";
import { nameKey, withoutStrangers } from "../resources/observe/namesakes.ts";
import { readMachines } from "../resources/wanted/load.ts";
import { checkMachine } from "../resources/wanted/wanted.ts";
import { groupBy } from "../runtime/group.ts";
import { markOf } from "../runtime/marks/ownership.ts";
import { forcedLocation } from "../runtime/providers/providers.ts";
import { type Session, signalFor } from "../runtime/session.ts";
import { stopOnErrors } from "../runtime/settings/diagnostics.ts";
import { parseSettings, withoutNulls } from "../runtime/settings/parse.ts";
import { withAliases } from "./host-aliases.ts";
import { brokenProviders, gapFor, type ProviderGap, requireUsableConfig, survey } from "./query.ts";

/** A machine and how to log in to it. It holds no password. */
export interface InventoryHost extends Pick<Machine, "name" | "id" | "state"> {
  /** Unique, and made of letters, digits and `_.-`: the name itself wherever that will do. */
  readonly alias: string;
  /** The same for ssh's configuration, where only a machine of the map goes by its name. */
  readonly sshAlias: string;
  readonly provider: string;
  readonly driver: string;
  readonly profile?: string | undefined;
  readonly stack?: string | undefined;
  /** An IP address, or the host name in `ssh_host`. Absent if the machine has none. */
  readonly address?: string | undefined;
  readonly port?: number | undefined;
  readonly user?: string | undefined;
  readonly sudo?: boolean | undefined;
  readonly keyFile?: string | undefined;
  readonly knownHostsFile?: string | undefined;
  readonly gateway?:
    | {
        readonly host: string;
        readonly port: number;
        readonly user: string;
        readonly keyFile?: string | undefined;
      }
    | undefined;
}

export interface Inventory {
  readonly hosts: readonly InventoryHost[];
  readonly gaps: readonly ProviderGap[];
}

export interface InventoryOptions {
  /** Gives the login settings of the machines that it names. The others have their provider's. */
  readonly map?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

type Host = Omit<InventoryHost, "alias" | "sshAlias">;

const isAddress = (host: string): boolean => isIP(host) !== 0 && !host.includes("%");
const isHost = (host: string): boolean => /^\w[\w.-]*$/.test(host) || isAddress(host);
const GATEWAY = /^(?:\[([\da-f:.]+)\]|(\w[\w.-]*))(?::(\d+))?$/i;

const port = integer.pipe(z.int().min(1).max(65535)).optional();
const user = text.pipe(z.string().regex(/^\w[\w.@\\-]*$/, "expected a user's name"));
const side = z.enum(["public_ips", "private_ips", "public", "private"]).optional();
// OpenSSH's files have no way to write either.
const path = text
  .refine((file) => !/\p{Cc}|\$\{/u.test(file), "a control character or ${ cannot be exported")
  .optional();

/** The deploy keys that other tools have a use for. */
const loginSettings = z.object({
  ssh_host: text.refine(isHost, "expected an address or a host name").optional(),
  ssh_port: port,
  ssh_username: oneOrMany(user).default([]),
  ssh_interface: side,
  bootstrap_interface: side,
  sudo: flag.optional(),
  key_filename: path,
  ssh_keyfile: path,
  private_key: path,
  known_hosts_file: path,
  ssh_gateway: text.refine((host) => !host || GATEWAY.test(host), "expected host or host:port").optional(),
  ssh_gateway_port: port,
  ssh_gateway_username: user.default("root"),
  ssh_gateway_private_key: path,
});

export async function inventory(session: Session, options: InventoryOptions = {}): Promise<Inventory> {
  requireUsableConfig(session);
  const signal = signalFor(session, options.signal);
  const set = options.map === undefined ? undefined : await readMachines(session, { map: options.map });
  stopOnErrors(session.masker, set?.problems ?? []);
  session.report(set?.problems ?? []);
  const mapped = groupBy(set?.machines ?? [], ({ provider }) => provider.id);

  async function hostsOn(
    provider: Provider,
  ): Promise<{ found: [string, Host][]; gaps: readonly ProviderGap[] }> {
    const written = mapped.get(provider.id) ?? [];
    const locations = written
      .map(({ settings }) => settings.values.location)
      .filter((one) => typeof one === "string");
    const { fleet, machines, gaps } = await survey(
      session,
      provider,
      { locations, detail: true },
      signal,
      "error",
    );
    if (!fleet) return { found: [], gaps };
    const byName = new Map(written.map((one) => [nameKey(fleet.supports, one.name), one]));
    const placed = written.map(({ name, settings }) => ({
      name,
      values: { ...withoutNulls(settings.values), ...forcedLocation(session, provider) },
    }));
    const [placing] = await Promise.allSettled([withoutStrangers(fleet, machines, placed)]);
    if (placing.status === "rejected") {
      signal.throwIfAborted();
      return { found: [], gaps: [...gaps, gapFor(session, provider.id, placing.reason, "error")] };
    }
    const own = new Set(placing.value);
    const entryOf = (machine: Machine): MachineConfig | undefined =>
      own.has(machine) ? byName.get(nameKey(fleet.supports, machine.name)) : undefined;
    const { driver, limits } = fleet.connection;
    const found = await pLimit(limits.concurrency).map(
      machines,
      async (machine): Promise<[string, Host]> => [
        JSON.stringify([driver.name, machine.scope, machine.id]),
        await hostOf(session, fleet, machine, entryOf(machine), signal),
      ],
    );
    return { found, gaps };
  }

  const answers = await Promise.all([...session.config.providers.values()].map(hostsOn));
  // Aliases of one account list the same machines. The alias that the map names has the settings.
  const hosts = [
    ...groupBy(
      answers.flatMap(({ found }) => found),
      ([identity]) => identity,
    ).values(),
  ].flatMap((same) => (same.find(([, host]) => host.profile !== undefined) ?? same[0])?.[1] ?? []);
  return {
    hosts: withAliases(hosts),
    gaps: [...brokenProviders(session), ...answers.flatMap(({ gaps }) => gaps)],
  };
}

async function hostOf(
  session: Session,
  fleet: Fleet,
  machine: Machine,
  written: MachineConfig | undefined,
  signal: AbortSignal,
): Promise<Host> {
  const { connection } = fleet;
  const { provider } = connection;
  const settings = written?.settings ?? provider.settings;
  const values = { ...withoutNulls(session.config.main.values), ...withoutNulls(settings.values) };
  const owner = written ? `profile "${written.profile}"` : `provider "${provider.id}"`;
  const parsed = parseSettings(loginSettings, settings, { owner, at: provider.at, values });
  stopOnErrors(session.masker, parsed.diagnostics);
  const login = parsed.value ?? loginSettings.parse({});
  // Settings that would stop a create do not stand in the way of a login.
  const spec = written && (await checkMachine(session, written, connection, [])).spec;
  const defaults = (spec !== undefined && connection.driver.machines?.login?.(spec)) || {};

  const chosen = login.ssh_interface ?? login.bootstrap_interface ?? defaults.interface ?? "any";
  // A guest may report anything as its address, and a host name would bring that host's ssh settings with it.
  const pick = ({ publicIps, privateIps }: Addresses): string | undefined =>
    [
      ...(chosen.startsWith("private") ? [] : publicIps),
      ...(chosen.startsWith("public") ? [] : privateIps),
    ].find(isAddress);
  let address = login.ssh_host ?? pick(machine);
  try {
    if (address === undefined && machine.state === "running")
      address = pick(await fleet.addresses(machine, spec));
  } catch (error) {
    signal.throwIfAborted();
    connection.log.warn(`The addresses of ${machine.name} are unknown: ${session.explain(error)}`);
  }

  const file = (path: string | undefined): string | undefined =>
    path ? session.resolvePath(path) : undefined;
  const keyFile = file(login.key_filename || login.ssh_keyfile || login.private_key);
  const user = login.ssh_username[0] ?? defaults.usernames?.[0] ?? (written && "root");
  const [, bracketed, plain, gatewayPort] = GATEWAY.exec(login.ssh_gateway ?? "") ?? [];
  const gateway = bracketed ?? plain;
  return {
    name: machine.name,
    id: machine.id,
    state: machine.state,
    provider: provider.id,
    driver: provider.driver,
    profile: written?.profile,
    stack: markOf(machine)?.stack,
    address,
    port: login.ssh_port,
    user,
    sudo: login.sudo ?? (user === undefined ? undefined : user !== "root"),
    keyFile,
    knownHostsFile: file(login.known_hosts_file),
    gateway:
      gateway === undefined
        ? undefined
        : {
            host: gateway,
            port: login.ssh_gateway_port ?? Number(gatewayPort ?? 22),
            user: login.ssh_gateway_username,
            keyFile: file(login.ssh_gateway_private_key) ?? keyFile,
          },
  };
}
