import { type DriverFunction, integer, isJsonArray, isJsonObject, type Json } from "@spindrift/core";
import * as z from "zod";
import { type Client, type Invocation, invoke } from "../api/client.ts";
import { lenient } from "../model/keywords.ts";
import { envelope } from "../model/results.ts";
import { line, noArgs, word } from "../model/values.ts";

interface Getter<Shape extends z.ZodRawShape, Args = z.output<z.ZodObject<Shape>>> {
  readonly args: z.ZodObject<Shape>;
  /** What NAPALM is given. Nothing, by default. */
  kwargs?(args: Args): Invocation["kwargs"];
  shape?(out: Json, args: Args): Json;
}

function getter<Shape extends z.ZodRawShape>(
  method: string,
  doc: string,
  how: Getter<Shape>,
): DriverFunction<Client, z.output<z.ZodObject<Shape>>> {
  const { args, kwargs, shape } = how;
  return {
    doc,
    args: lenient(args),
    readOnly: true,
    run(client, request) {
      const out = invoke(client, request, method, { kwargs: kwargs?.(request.args) ?? {} });
      return envelope(shape ? out.then((value) => shape(value, request.args)) : out);
    },
  };
}

const plain = (method: string, doc: string): DriverFunction<Client> => getter(method, doc, { args: noArgs });
const keysOf = (out: Json): Json => (isJsonObject(out) ? Object.keys(out) : out);

/** The rows that equal every filter that is set. */
function where(rows: Json, filters: Readonly<Record<string, Json | undefined>>): Json {
  const set = Object.entries(filters).filter(([, value]) => value);
  if (!isJsonArray(rows)) return rows;
  return rows.filter((row) => isJsonObject(row) && set.every(([key, value]) => row[key] === value));
}

const filter = (help: string): z.ZodOptional<typeof line> => line.optional().describe(help);
/** NAPALM pastes these into a command line. Salt's own default for them is the empty string. */
const token = (help: string): z.ZodOptional<z.ZodType<string>> =>
  word.or(z.literal("")).optional().describe(help);

const pathArgs = {
  destination: word.describe("An address or a host name"),
  source: token("The source address"),
  ttl: integer.optional().describe("The most hops"),
  timeout: integer.optional().describe("Seconds to wait for each reply"),
};
const vrf = token("The VRF to send from");

export const getters: Readonly<Record<string, DriverFunction<Client>>> = {
  "net.facts": plain("get_facts", "Vendor, model, version, serial number, uptime and interfaces."),
  "net.environment": plain("get_environment", "Fans, temperatures, power, CPU and memory."),
  "net.interfaces": plain("get_interfaces", "The state of each interface."),
  "net.ipaddrs": plain("get_interfaces_ip", "The addresses of each interface."),
  "net.optics": plain("get_optics", "The light levels of each transceiver."),
  "net.arp": getter("get_arp_table", "The ARP table.", {
    args: z.object({
      interface: filter("Only this interface"),
      ipaddr: filter("Only this IP address"),
      macaddr: filter("Only this MAC address"),
    }),
    shape: (out, args) => where(out, { interface: args.interface, ip: args.ipaddr, mac: args.macaddr }),
  }),
  "net.mac": getter("get_mac_address_table", "The MAC address table.", {
    args: z.object({
      address: filter("Only this MAC address"),
      interface: filter("Only this interface"),
      vlan: integer.optional().describe("Only this VLAN"),
    }),
    shape: (out, args) => where(out, { mac: args.address, interface: args.interface, vlan: args.vlan }),
  }),
  "net.lldp": getter("get_lldp_neighbors_detail", "LLDP neighbours, by interface.", {
    args: z.object({ interface: filter("Only this interface") }),
    shape: (out, { interface: name }) => (name && isJsonObject(out) ? { [name]: out[name] ?? null } : out),
  }),
  "net.ping": getter("ping", "Pings from the device.", {
    args: z.object({
      ...pathArgs,
      size: integer.optional().describe("Bytes in each packet"),
      count: integer.optional().describe("How many packets"),
      vrf,
    }),
    kwargs: (args) => args,
  }),
  "net.traceroute": getter("traceroute", "Traces a route from the device.", {
    args: z.object({ ...pathArgs, vrf }),
    kwargs: (args) => args,
  }),
  "net.config": getter("get_config", "The running, startup and candidate configurations.", {
    args: z.object({
      source: z.enum(["all", "running", "startup", "candidate"]).optional().describe("Only this one"),
    }),
    kwargs: ({ source }) => ({ retrieve: source }),
  }),
  "net.compare_config": plain("compare_config", "The difference that the pending candidate would make."),
  "ntp.peers": getter("get_ntp_peers", "The NTP peers.", { args: noArgs, shape: keysOf }),
  "ntp.servers": getter("get_ntp_servers", "The NTP servers.", { args: noArgs, shape: keysOf }),
  "ntp.stats": getter("get_ntp_stats", "The state of each NTP association.", {
    args: z.object({ peer: filter("Only this peer") }),
    shape: (out, { peer }) => where(out, { remote: peer }),
  }),
  "snmp.config": plain("get_snmp_information", "The SNMP location, contact, chassis id and communities."),
  "bgp.config": getter("get_bgp_config", "The BGP configuration, by group.", {
    args: z.object({ group: token("Only this group"), neighbor: token("Only this neighbour") }),
    kwargs: (args) => args,
  }),
  "bgp.neighbors": getter("get_bgp_neighbors_detail", "BGP sessions, by VRF and AS number.", {
    args: z.object({ neighbor: token("Only this neighbour") }),
    kwargs: ({ neighbor }) => ({ neighbor_address: neighbor }),
  }),
  "route.show": getter("get_route_to", "The routes to a prefix.", {
    args: z.object({ destination: word.describe("The prefix"), protocol: token("Only this protocol") }),
    kwargs: (args) => args,
  }),
  // Its `password` is the hash from the configuration, without which an account cannot be restored.
  "users.config": { ...plain("get_users", "The local accounts."), verbatim: true },
  "probes.config": plain("get_probes_config", "The configured RPM or SLA probes."),
  "probes.results": plain("get_probes_results", "The latest results of each probe."),
};
