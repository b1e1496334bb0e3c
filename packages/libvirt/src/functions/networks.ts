import { type Difference, DriverError, flag, type JsonObject, type StateReport } from "@spindrift/core";
import * as z from "zod";
import { ErrorCode, hasCode, ifPresent, type Lease, type Network, PoolXml } from "../api/rpc/index.ts";
import { element, parseXml, serializeXml, valueAt, type XmlElement } from "../api/xml.ts";
import { checkKept, type Edits, edited } from "../model/edit.ts";
import { type NetworkArgs, networkArgs, networkEdits } from "../model/network/declaration.ts";
import { readEach } from "../model/pool/read.ts";
import { name, onOff } from "../model/values.ts";
import {
  command,
  connectionArgs,
  type Functions,
  failedAfter,
  type Hypervisor,
  query,
  restartNote,
  type States,
  state,
} from "./define.ts";

interface Goal {
  readonly running: boolean;
  /** Undefined leaves it as it is. */
  readonly autostart: boolean | undefined;
}

interface NetworkPlan {
  readonly name: string;
  readonly goal: Goal;
  readonly network: Network | undefined;
  readonly edits: Edits;
  /** Undefined if the definition is as declared. */
  readonly definition: XmlElement | undefined;
  readonly autostart: boolean | undefined;
  readonly active: boolean;
  readonly awaiting: readonly string[];
  /** Undeclared settings that the new definition cannot keep. */
  readonly losses: readonly string[];
}

async function readXml(hypervisor: Hypervisor, network: Network, flags: number): Promise<XmlElement> {
  return parseXml(await hypervisor.call("networkGetXml", { network, flags }));
}

async function planNetwork(
  hypervisor: Hypervisor,
  own: string,
  args: NetworkArgs,
  goal: Goal,
): Promise<NetworkPlan> {
  const underForward = (["nat", "interfaces", "addresses", "physical_function"] as const).find(
    (key) => args[key],
  );
  if (underForward && !args.forward) throw new DriverError("fatal", `${underForward} needs a forward mode`);
  const network = await ifPresent(hypervisor.call("networkLookupByName", { name: own }));
  const [before, active, persistent, autostart] = network
    ? await Promise.all([
        readXml(hypervisor, network, PoolXml.persistent),
        hypervisor.call("networkIsActive", { network }),
        hypervisor.call("networkIsPersistent", { network }),
        hypervisor.call("networkGetAutostart", { network }),
      ])
    : [element("network", {}, element("name", {}, own)), false, false, false];
  const edits = networkEdits(args);
  const losses: string[] = [];
  const { document, changed } = edited(
    before,
    networkEdits(args, (loss) => losses.push(loss)),
  );
  return {
    name: own,
    goal,
    network,
    edits,
    definition: changed.length > 0 || !persistent ? document : undefined,
    autostart: goal.autostart === autostart ? undefined : goal.autostart,
    active,
    awaiting: network && active ? edited(await readXml(hypervisor, network, 0), edits).changed : [],
    losses,
  };
}

function describeNetwork({
  name: own,
  goal,
  network,
  definition,
  autostart,
  active,
  awaiting,
  losses,
}: NetworkPlan): Difference {
  const flagged = autostart !== undefined;
  const updated = (definition || flagged) && `updated${flagged ? ", autostart flag changed" : ""}`;
  const altered = network ? updated : `defined${flagged ? ", marked for autostart" : ""}`;
  const start = goal.running && !active;
  const change = [altered, start && "started"].filter(Boolean).join(" and ");
  const power = start ? " and started" : " and is running";
  const notes = losses.map((loss) => `; ${loss}`).join("");
  return {
    pending: change !== "",
    comment: `Network ${own} ${altered || "unchanged"}${goal.running ? power : ""}${restartNote(awaiting)}${notes}`,
    changes: change ? { [own]: `Network ${change}` } : {},
  };
}

/** Succeeds if the network is there already, as it is when someone else got there first. */
async function setActive(hypervisor: Hypervisor, network: Network, active: boolean): Promise<void> {
  try {
    await hypervisor.call(active ? "networkCreate" : "networkDestroy", { network });
  } catch (error) {
    if (
      !hasCode(error, ErrorCode.wrongState) ||
      (await hypervisor.call("networkIsActive", { network })) !== active
    )
      throw error;
  }
}

async function define(hypervisor: Hypervisor, plan: NetworkPlan): Promise<Network> {
  const { definition, autostart } = plan;
  let { network } = plan;
  if (definition) {
    network = await hypervisor.call("networkDefineXml", { xml: serializeXml(definition) });
    checkKept(`the network ${plan.name}`, await readXml(hypervisor, network, PoolXml.persistent), plan.edits);
  }
  network ??= await requireNetwork(hypervisor, plan.name);
  if (autostart !== undefined) await hypervisor.call("networkSetAutostart", { network, autostart });
  return network;
}

async function converge(hypervisor: Hypervisor, plan: NetworkPlan): Promise<StateReport> {
  const network = await define(hypervisor, plan);
  try {
    if (plan.goal.running && !plan.active) await setActive(hypervisor, network, true);
  } catch (error) {
    return failedAfter(describeNetwork({ ...plan, goal: { ...plan.goal, running: false } }).changes, error);
  }
  const { comment, changes } = describeNetwork(plan);
  return { comment, changes };
}

function networkState(doc: string, running: boolean): States[string] {
  return state({
    doc,
    args: z.object({
      ...networkArgs.shape,
      autostart: flag.nullish().describe("Default true."),
      ...connectionArgs,
    }),
    read: (hypervisor, own, args) =>
      planNetwork(hypervisor, own, args, { running, autostart: args.autostart ?? true }),
    diff: describeNetwork,
    apply: converge,
  });
}

export const networkStates: States = {
  "virt.network_defined": networkState("Makes sure that a network is defined as declared.", false),
  "virt.network_running": networkState(
    "Makes sure that a network is defined as declared, and running.",
    true,
  ),
};

function requireNetwork(hypervisor: Hypervisor, own: string): Promise<Network> {
  return hypervisor.call("networkLookupByName", { name: own });
}

function describeLease(lease: Lease): JsonObject {
  return {
    iface: lease.bridge,
    expirytime: lease.expiry,
    type: ["ipv4", "ipv6"][lease.family] ?? "unknown",
    mac: lease.mac ?? null,
    iaid: lease.iaid ?? null,
    ipaddr: lease.address,
    prefix: lease.prefix,
    hostname: lease.hostname ?? null,
    clientid: lease.clientId ?? null,
  };
}

async function networkInfo(hypervisor: Hypervisor, network: Network): Promise<JsonObject> {
  const [xml, autostart, active, persistent] = await Promise.all([
    readXml(hypervisor, network, 0),
    hypervisor.call("networkGetAutostart", { network }),
    hypervisor.call("networkIsActive", { network }),
    hypervisor.call("networkIsPersistent", { network }),
  ]);
  const serves = active && valueAt(xml, "ip/dhcp") !== undefined;
  return {
    uuid: network.uuid,
    bridge: valueAt(xml, "bridge/@name") ?? null,
    autostart: Number(autostart),
    active: Number(active),
    persistent: Number(persistent),
    leases: serves ? (await hypervisor.call("networkGetDhcpLeases", { network })).map(describeLease) : [],
  };
}

const named = z.object({ name, ...connectionArgs });

const act = (
  doc: string,
  run: (hypervisor: Hypervisor, network: Network) => Promise<void>,
): Functions[string] =>
  command(doc, named, async (hypervisor, args) =>
    run(hypervisor, await requireNetwork(hypervisor, args.name)),
  );

const { bridge, forward, ipv4_config, ipv6_config, vport, tag, ...later } = networkArgs.shape;
const leading = { name, bridge, forward, ipv4_config, ipv6_config, vport, tag };

export const networkFunctions: Functions = {
  "virt.list_networks": query("Lists all networks.", z.object(connectionArgs), async (hypervisor) =>
    (await hypervisor.call("listAllNetworks", {})).map((network) => network.name).sort(),
  ),
  "virt.network_info": query(
    "Describes one network, or all, with their leases.",
    z.object({ name: name.nullish(), ...connectionArgs }),
    async (hypervisor, args) => {
      const networks = (await hypervisor.call("listAllNetworks", {})).filter(
        (network) => network.name === (args.name ?? network.name),
      );
      return Object.fromEntries(
        await readEach(networks, async (network) => [network.name, await networkInfo(hypervisor, network)]),
      );
    },
  ),
  "virt.network_get_xml": query("Gives a network's XML.", named, async (hypervisor, args) =>
    hypervisor.call("networkGetXml", { network: await requireNetwork(hypervisor, args.name) }),
  ),
  "virt.network_define": command(
    "Defines a new network and starts it.",
    z.object({
      ...leading,
      autostart: flag.default(true),
      start: flag.default(true),
      ...later,
      ...connectionArgs,
    }),
    async (hypervisor, args) => {
      const plan = await planNetwork(hypervisor, args.name, args, {
        running: args.start,
        autostart: args.autostart,
      });
      if (plan.network)
        throw new DriverError("conflict", `Network ${args.name} already exists`, {
          hint: "Change it with virt.network_update.",
        });
      const network = await define(hypervisor, plan);
      if (args.start) await setActive(hypervisor, network, true);
    },
  ),
  "virt.network_update": command(
    "Changes a network's definition, and says whether it differed.",
    z.object({ ...leading, ...later, test: flag.default(false), ...connectionArgs }),
    async (hypervisor, args) => {
      await requireNetwork(hypervisor, args.name);
      const plan = await planNetwork(hypervisor, args.name, args, { running: false, autostart: undefined });
      if (!args.test) await define(hypervisor, plan);
      // Salt's result is a bare boolean, with no room for these.
      for (const loss of plan.losses) hypervisor.context.log.warn(`Network ${args.name}: ${loss}`);
      return plan.definition !== undefined;
    },
  ),
  "virt.network_start": act("Starts a network.", (hypervisor, network) =>
    setActive(hypervisor, network, true),
  ),
  "virt.network_stop": act("Stops a network.", (hypervisor, network) =>
    setActive(hypervisor, network, false),
  ),
  "virt.network_undefine": act("Removes a network's definition.", (hypervisor, network) =>
    hypervisor.call("networkUndefine", { network }),
  ),
  "virt.network_set_autostart": command(
    "Sets whether a network starts with its host.",
    z.object({ name, state: onOff, ...connectionArgs }),
    async (hypervisor, args) =>
      hypervisor.call("networkSetAutostart", {
        network: await requireNetwork(hypervisor, args.name),
        autostart: args.state,
      }),
  ),
};
