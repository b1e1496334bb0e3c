import { isIP } from "node:net";
import { type Addresses, flag, integer, type Machine, oneOrMany, text } from "@spindrift/core";
import pLimit from "p-limit";
import * as z from "zod";
import type { ResourceApi } from "../resources/api.ts";
import { listProvider, withStrangers } from "../resources/observe/list.ts";
import { askProvider, type ProviderRead, type ResourceSession } from "../resources/session.ts";
import { absolute, loadWanted } from "../resources/wanted/load.ts";
import type { Wanted } from "../resources/wanted/wanted.ts";
import { groupBy } from "../runtime/group.ts";
import { markOf } from "../runtime/marks/ownership.ts";
import { isMachine, nameKey } from "../runtime/names.ts";
import { brokenProviders, type ProviderGap, requireUsableConfig } from "../runtime/providers/providers.ts";
import { signalFor } from "../runtime/session.ts";
import { stopOnErrors } from "../runtime/settings/diagnostics.ts";
import { parseSettings, withoutNulls } from "../runtime/settings/parse.ts";
import { addressesIfKnown, loginOf } from "./addresses.ts";
import { withAliases } from "./host-aliases.ts";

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

/** One provider's hosts, each with its machine's identity. Paths are as written, since they are of use where the command runs. */
export const listHosts: ProviderRead<null, { hosts: [string, Host][]; gaps: readonly ProviderGap[] }> = {
  name: "hosts",
  unanswered: (gap) => ({ hosts: [], gaps: [gap] }),
  async run(session, provider, _request, wanted, signal) {
    const listing = await listProvider(
      session,
      provider,
      { locations: [], detail: true, mistakes: "error" },
      wanted,
      signal,
    );
    const { resources, strangers, gaps } = await withStrangers(listing, wanted, "error");
    const api = listing.api as ResourceApi<Machine> | undefined;
    if (!api) return { hosts: [], gaps };
    const byKey = new Map(wanted.map((one) => [nameKey(api.supports, one.key), one]));
    const hosts = await pLimit(api.connection.limits.concurrency).map(
      resources.filter(isMachine),
      async (machine): Promise<[string, Host]> => {
        const own = strangers.has(machine) ? undefined : byKey.get(nameKey(api.supports, machine.name));
        return [api.observe(machine).identity, await hostOf(api, machine, own)];
      },
    );
    return { hosts, gaps };
  },
};

export async function inventory(
  session: ResourceSession,
  { map, signal: given }: InventoryOptions = {},
): Promise<Inventory> {
  requireUsableConfig(session);
  const signal = signalFor(session, given);
  const wantedSet = map === undefined ? undefined : await loadWanted(session, absolute({ map }), "inspect");
  const answers = await Promise.all(
    Array.from(session.config.providers.values(), (provider) =>
      askProvider(session, listHosts, provider, null, wantedSet, signal),
    ),
  );
  const file = (path: string | undefined): string | undefined =>
    path ? session.resolvePath(path) : undefined;
  // Aliases of one account list the same machines. The alias that the map names has the settings.
  const hosts = [
    ...groupBy(
      answers.flatMap(({ hosts }) => hosts),
      ([identity]) => identity,
    ).values(),
  ]
    .flatMap((same) => (same.find(([, host]) => host.profile !== undefined) ?? same[0])?.[1] ?? [])
    .map((host) => ({
      ...host,
      keyFile: file(host.keyFile),
      knownHostsFile: file(host.knownHostsFile),
      gateway: host.gateway && { ...host.gateway, keyFile: file(host.gateway.keyFile) },
    }));
  return {
    hosts: withAliases(hosts),
    gaps: [...brokenProviders(session), ...answers.flatMap(({ gaps }) => gaps)],
  };
}

async function hostOf(
  api: ResourceApi<Machine>,
  machine: Machine,
  wanted: Wanted | undefined,
): Promise<Host> {
  const { session, connection } = api;
  const { provider } = connection;
  const written = wanted?.config;
  const settings = written?.settings ?? provider.settings;
  const values = { ...withoutNulls(session.config.main.values), ...withoutNulls(settings.values) };
  const owner = written ? `profile "${written.profile}"` : `provider "${provider.id}"`;
  const parsed = parseSettings(loginSettings, settings, { owner, at: provider.at, values });
  stopOnErrors(session.masker, parsed.diagnostics);
  const login = parsed.value ?? loginSettings.parse({});
  const defaults = loginOf(connection.driver, wanted?.spec);

  const chosen = login.ssh_interface ?? login.bootstrap_interface ?? defaults.interface ?? "any";
  // A guest may report anything as its address, and a host name would bring that host's ssh settings with it.
  const pick = ({ publicIps, privateIps }: Addresses): string | undefined =>
    [
      ...(chosen.startsWith("private") ? [] : publicIps),
      ...(chosen.startsWith("public") ? [] : privateIps),
    ].find(isAddress);
  const address = login.ssh_host ?? pick(machine) ?? pick(await addressesIfKnown(api, machine, wanted?.spec));

  const keyFile = login.key_filename || login.ssh_keyfile || login.private_key;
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
    knownHostsFile: login.known_hosts_file,
    gateway:
      gateway === undefined
        ? undefined
        : {
            host: gateway,
            port: login.ssh_gateway_port ?? Number(gatewayPort ?? 22),
            user: login.ssh_gateway_username,
            keyFile: login.ssh_gateway_private_key || keyFile,
          },
  };
}
