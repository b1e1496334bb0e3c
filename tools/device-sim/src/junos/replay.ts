import { recorded, recordedName } from "../commands.ts";
import type { Call } from "./configure.ts";
import { software } from "./show.ts";
import { child, type Element, fields, tag } from "./xml.ts";

const outline = ({ name, text, children }: Element): string =>
  tag(name, text.trim(), ...children.map(outline));

function fileFor(rpc: Element): string {
  const { database, format } = rpc.attributes;
  const filter = child(rpc, "configuration");
  if (rpc.name === "command") return recordedName(outline(rpc));
  if (filter) return recordedName(outline(filter));
  if (rpc.name === "get-configuration") return `get_config__database_${database}__format_${format}`;
  return rpc.name + (child(rpc, "instance")?.text ?? "");
}

const SWITCH_TABLES: Readonly<Record<string, string>> = {
  VLAN: "ethernet-switching-table-information",
  VLAN_L2NG: "l2ng-l2ald-rtb-macdb",
};

/** A case states some facts outright. This gives the reply from which PyEZ works each of them out. */
function factReply(folder: string, { session, rpc }: Call): string | undefined {
  const facts = recorded(folder, "facts.yml") ?? "";
  const fact = (name: string): string | undefined => new RegExp(`^${name}: (.+)$`, "m").exec(facts)?.[1];
  const command = rpc.text.trim();
  if (command.startsWith("show version")) return software(session.junos, fact("version"));
  if (command === "show bridge mac-table count" && fact("switch_style") === "BRIDGE_DOMAIN") {
    return tag("l2ald-rtb-mac-count");
  }
  if (rpc.name === "get-ethernet-switching-table-information" && child(rpc, "summary")) {
    const table = SWITCH_TABLES[fact("switch_style") ?? ""];
    return table && tag(table);
  }
  if (rpc.name === "get-chassis-cluster-status" && fact("srx_cluster") === "true") {
    return tag("chassis-cluster-status", fields({ "cluster-id": 1 }));
  }
  return undefined;
}

/** The recorded reply, if there is one. */
export function replay(folder: string, call: Call): string | undefined {
  const { rpc } = call;
  if (rpc.name === "command" && rpc.attributes.format === "text") {
    const output = recorded(folder, `${recordedName(rpc.text.trim())}.txt`);
    return output && fields({ output });
  }
  return (
    factReply(folder, call) ??
    recorded(folder, `${fileFor(rpc)}.xml`)?.replace(/<\?xml.*?\?>|<\/?rpc-reply[^>]*>/g, "")
  );
}
