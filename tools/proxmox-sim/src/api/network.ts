import { fail } from "../errors.ts";
import { macOf, NET_KEY } from "../model/config.ts";
import { disksOf } from "../model/disks.ts";
import { parseProperties } from "../model/values.ts";
import { afflicts, type Guest, label, type Row, since, type World } from "../model/world.ts";
import { hasAgent } from "./power.ts";
import { type Call, guestRoute, type Route } from "./route.ts";

const AGENT_UP_MS = 8000;
const NETWORK_UP_MS = { qemu: 15_000, lxc: 3000 } as const;

interface Interface {
  readonly name: string;
  readonly mac: string;
  /** With prefix lengths. */
  readonly addresses: readonly string[];
}

const LOOPBACK: Interface = { name: "lo", mac: "00:00:00:00:00:00", addresses: ["127.0.0.1/8", "::1/128"] };
const DOCKER: Interface = { name: "docker0", mac: "02:42:5e:00:53:01", addresses: ["198.51.100.1/29"] };

function lease(world: World, guest: Guest, key: string): string | undefined {
  if (guest.leases[key]) return guest.leases[key];
  const taken = new Set([...world.guests.values()].flatMap(({ leases }) => Object.values(leases)));
  const free = ["198.51.100", "203.0.113"]
    .flatMap((network) => Array.from({ length: 245 }, (_, host) => `${network}.${host + 10}`))
    .find((address) => !taken.has(address));
  if (free) guest.leases[key] = free;
  return free;
}

function describeInterface(world: World, guest: Guest, key: string): Interface {
  const { config, type } = guest;
  const index = key.slice("net".length);
  // Without a cloud-init drive a VM never learns of its ipconfig, and falls back on DHCP.
  const ipconfig = disksOf(config).some((disk) => disk.cloudInit) ? config[`ipconfig${index}`] : undefined;
  const {
    name = `eth${index}`,
    ip,
    ip6,
  } = parseProperties(type === "lxc" ? config[key] : (ipconfig ?? "ip=dhcp"));
  const leased = ip === "dhcp" ? lease(world, guest, key) : undefined;
  const mac = macOf(config[key]).toLowerCase();
  const linkLocal = `fe80::be24:11ff:fe${mac.slice(9, 14)}${mac.slice(15)}/64`;
  const addresses = [leased ? `${leased}/24` : ip, ip6, linkLocal].flatMap((each) =>
    each?.includes("/") ? each : [],
  );
  return { name, mac, addresses };
}

function interfacesOf(world: World, guest: Guest): Interface[] {
  if (world.clock.now() - guest.startedAt < NETWORK_UP_MS[guest.type]) return [LOOPBACK];
  const keys = Object.keys(guest.config).filter((key) => NET_KEY.test(key));
  const own = keys.sort().map((key) => describeInterface(world, guest, key));
  return guest.type === "qemu" ? [LOOPBACK, DOCKER, ...own] : [LOOPBACK, ...own];
}

function detailed({ name, mac, addresses }: Interface, v4: string, v6: string): Row {
  const rows = addresses.map((cidr) => {
    const [address, prefix] = cidr.split("/");
    return { "ip-address": address, "ip-address-type": cidr.includes(":") ? v6 : v4, prefix: Number(prefix) };
  });
  return { name, "hardware-address": mac, "ip-addresses": rows };
}

function checkAgent(world: World, guest: Guest): void {
  if (!hasAgent(guest)) fail("No QEMU guest agent configured");
  if (guest.status === "stopped") fail(`${label(guest)} is not running`);
  const booting = world.clock.now() - guest.startedAt < AGENT_UP_MS;
  if (booting || guest.status === "paused" || afflicts(world.trouble.silentAgents, guest)) {
    fail("QEMU guest agent is not running");
  }
}

function containerInterfaces({ world }: Call, guest: Guest): Row[] | null {
  if (guest.status === "stopped") return null;
  return interfacesOf(world, guest).map((each) => ({
    name: each.name,
    hwaddr: each.mac,
    inet: each.addresses.find((address) => !address.includes(":")),
    inet6: each.addresses.find((address) => address.includes(":")),
    ...(since(world, 8.4) && detailed(each, "inet", "inet6")),
  }));
}

const agentPrivilege = ({ world }: Call): string[] => [
  since(world, 9) ? "VM.GuestAgent.Audit" : "VM.Monitor",
];

export const networkRoutes: readonly Route[] = [
  guestRoute("qemu", "POST /agent/ping", agentPrivilege, ({ world }, guest) => {
    checkAgent(world, guest);
    return { result: {} };
  }),
  guestRoute("qemu", "GET /agent/network-get-interfaces", agentPrivilege, ({ world }, guest) => {
    checkAgent(world, guest);
    return { result: interfacesOf(world, guest).map((each) => detailed(each, "ipv4", "ipv6")) };
  }),
  { ...guestRoute("lxc", "GET /interfaces", "VM.Audit", containerInterfaces), since: 8.1, nullable: true },
];
