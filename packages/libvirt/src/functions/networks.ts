import { flag, type JsonObject } from "@spindrift/core";
import { conflict, type Lease, type Network, type Session } from "../api/index.ts";
import { valueAt } from "../api/xml.ts";
import { applyDefinition, lookUp, readStatus, setActive } from "../model/lifecycle.ts";
import { networkArgs } from "../model/network/declaration.ts";
import { planNetwork } from "../model/network/plan.ts";
import { name } from "../model/values.ts";
import { command, type Functions } from "./define.ts";
import { lifecycleFunctions } from "./lifecycle.ts";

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

async function networkInfo(session: Session, network: Network): Promise<JsonObject> {
  const status = await readStatus(session, "network", network.name, network, 0);
  const { definition: xml, autostart, active, persistent } = status;
  const serves = active && valueAt(xml, "ip/dhcp") !== undefined;
  return {
    uuid: network.uuid,
    bridge: valueAt(xml, "bridge/@name") ?? null,
    autostart: Number(autostart),
    active: Number(active),
    persistent: Number(persistent),
    leases: serves ? (await session.call("networkGetDhcpLeases", { network })).map(describeLease) : [],
  };
}

const { bridge, forward, ipv4_config, ipv6_config, vport, tag, ...later } = networkArgs.shape;
const leading = { name, bridge, forward, ipv4_config, ipv6_config, vport, tag };

const common = lifecycleFunctions("network", "network");

export const networkFunctions: Functions = {
  "virt.list_networks": common.list,
  "virt.network_info": common.info("Describes one network, or all, with their leases.", networkInfo),
  "virt.network_get_xml": common.getXml,
  "virt.network_define": command(
    "Defines a new network and starts it.",
    { ...leading, autostart: flag.default(true), start: flag.default(true), ...later },
    async (session, args) => {
      const goal = { running: args.start, autostart: args.autostart };
      const plan = await planNetwork(session, args.name, args, goal);
      if (plan.handle)
        throw conflict(`Network ${args.name} already exists`, "Change it with virt.network_update.");
      const network = await applyDefinition(session, "network", plan);
      if (args.start) await setActive(session, "network", network, true);
    },
  ),
  "virt.network_update": command(
    "Changes a network's definition, and says whether it differed.",
    { ...leading, ...later, test: flag.default(false) },
    async (session, args) => {
      await lookUp(session, "network", args.name);
      const plan = await planNetwork(session, args.name, args, { running: false });
      if (!args.test) await applyDefinition(session, "network", plan);
      // Salt's result is a bare boolean, with no room for these.
      for (const loss of plan.losses) session.warn(`Network ${args.name}: ${loss}`);
      return plan.define;
    },
  ),
  "virt.network_start": common.start,
  "virt.network_stop": common.stop,
  "virt.network_undefine": common.act("Removes a network's definition.", (session, network) =>
    session.call("networkUndefine", { network }),
  ),
  "virt.network_set_autostart": common.setAutostart,
};
