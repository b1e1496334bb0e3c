import { BlockList, isIP } from "node:net";
import type { Addresses, JsonObject, KnownMinion, Machine } from "@spindrift/core";
import { machineOf } from "@spindrift/core/kit";
import * as z from "zod";
import type { Client } from "../api/client.ts";
import type { Survey } from "../api/wire.ts";
import type { Host } from "./host.ts";

const STATES = { running: "running" } as const;

function within(...subnets: readonly string[]): (address: string) => boolean {
  const list = new BlockList();
  const family = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");
  for (const subnet of subnets) {
    const [address = "", bits] = subnet.split("/");
    list.addSubnet(address, Number(bits), family(address));
  }
  return (address) => list.check(address, family(address));
}

/** The address that we log in to comes first, since an inventory takes the first. */
function sorted(addresses: readonly string[], { settings }: Host): Addresses {
  const isLocal = within("127.0.0.0/8", "::1/128", "169.254.0.0/16", "fe80::/10");
  const isPrivate = within(
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "fc00::/7",
  );
  const own = addresses.filter((address) => isIP(address) !== 0 && !isLocal(address));
  const all = [...new Set([String(settings.ssh_host), ...own])].filter(isIP);
  return { privateIps: all.filter(isPrivate), publicIps: all.filter((address) => !isPrivate(address)) };
}

function describe({ settings }: Host): JsonObject {
  return { ssh_host: settings.ssh_host ?? null, ssh_port: settings.ssh_port ?? null };
}

export interface Identity {
  readonly token: string;
  readonly mark?: string | undefined;
  readonly profile?: string | null | undefined;
  readonly minion?: string | null | undefined;
}

/** As in Salt, a host's image is its profile. */
export function machineAt(
  { scope }: Client,
  host: Host,
  { token, mark, profile, minion }: Identity,
  survey: Survey,
): Machine {
  const { name } = host;
  const origin = Object.entries(survey.origin ?? {}).map(([key, value]) => [key, value ?? null]);
  return machineOf(STATES, {
    scope,
    id: name,
    incarnation: token,
    name,
    mark,
    status: "running",
    image: profile ?? host.directions.profile ?? "",
    ...sorted(survey.addresses, host),
    handle: host.directions as JsonObject,
    details: {
      id: minion ?? name,
      ...describe(host),
      master: survey.minion.master ?? [],
      "salt-cloud": Object.fromEntries(origin),
    },
  });
}

const texts = z.array(z.string()).catch([]);
const origin = z.object({ profile: z.string().optional() }).catch({});

export const profileOf = ({ grains }: KnownMinion): string | undefined =>
  origin.parse(grains["salt-cloud"]).profile;

/** A minion that nobody has logged in to, so whether it runs is not known. */
export function cachedMachine({ scope }: Client, host: Host, minion: KnownMinion): Machine {
  const { id, grains } = minion;
  return machineOf(STATES, {
    scope,
    id,
    name: id,
    status: "accepted",
    image: profileOf(minion) ?? "",
    ...sorted([...texts.parse(grains.ipv4), ...texts.parse(grains.ipv6)], host),
    handle: host.directions as JsonObject,
    details: { id, master: grains.master ?? null, "salt-cloud": grains["salt-cloud"] ?? null },
  });
}
