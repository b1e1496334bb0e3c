// The RPCs and CLI commands that report on the device.
import { type Commands, dispatch } from "../commands.ts";
import { uptimeSeconds } from "../device.ts";
import { named, type Statement, valueAt } from "../tree.ts";
import type { Call } from "./configure.ts";
import { asCommands, asText } from "./render.ts";
import { below, type Commit, type Junos } from "./state.ts";
import { child, fields, tag } from "./xml.ts";

const VERSION = "21.4R3.15";

export const hostname = ({ running }: Junos): string =>
  valueAt(below(running, "system"), "host-name") ?? "Amnesiac";

export const software = (junos: Junos, version = VERSION): string =>
  tag(
    "software-information",
    fields({ "host-name": hostname(junos), "product-model": junos.chassis.model, "junos-version": version }),
  );

const inventory = ({ chassis }: Junos): string =>
  tag(
    "chassis-inventory",
    tag("chassis", fields({ "serial-number": chassis.serial, description: chassis.model })),
  );

const dateTime = (ms: number): string =>
  `<date-time junos:seconds="${Math.floor(ms / 1000)}">${new Date(ms).toISOString()}</date-time>`;

function uptime({ chassis }: Junos): string {
  const seconds = uptimeSeconds(chassis);
  return tag(
    "system-uptime-information",
    tag("current-time", dateTime(chassis.clock.now())),
    tag("system-booted-time", `<time-length junos:seconds="${seconds}">${seconds}s</time-length>`),
  );
}

const timerNote = ({ minutes }: Commit): string | undefined =>
  minutes ? `commit confirmed, rollback in ${minutes}mins` : undefined;

function revision({ commits }: Junos): string {
  const [latest] = commits;
  return tag(
    "commit-revision-information",
    fields({ revision: `re0-${Math.floor(latest.at / 1000)}-${commits.length}`, comment: timerNote(latest) }),
    dateTime(latest.at),
  );
}

function commitHistory({ commits, timer }: Junos): string {
  const entries = commits.slice(0, 50).map((commit, index) => {
    const time = new Date(commit.at).toISOString().slice(0, 19).replace("T", " ");
    const head =
      `${String(index).padEnd(3)} ${time} UTC by ${commit.by} ${timerNote(commit) ?? ""}`.trimEnd();
    return [head, commit.log, index === 0 && timer && "rollback pending"].filter(Boolean).join("\n    ");
  });
  return `${entries.join("\n")}\n`;
}

function logicalInterface(name: string, { children }: Statement): string {
  const families = [...(below(children, "family") ?? [])].map(([family, { children }]) =>
    tag(
      "address-family",
      fields({ "address-family-name": family }),
      ...named(children, "address").map(([address]) =>
        tag("interface-address", fields({ "ifa-local": address })),
      ),
    ),
  );
  return tag(
    "logical-interface",
    fields({ name, description: valueAt(children, "description") }),
    ...families,
  );
}

function interfaces({ running }: Junos): string {
  const physical = named(below(running, "interfaces"), "interface").map(([name, { children }], index) => {
    const status = children.has("disable") ? "down" : "up";
    return tag(
      "physical-interface",
      fields({
        name,
        "admin-status": status,
        "oper-status": status,
        description: valueAt(children, "description"),
        mtu: valueAt(children, "mtu") ?? 1514,
        speed: "1000mbps",
        "current-physical-address": `00:00:5e:00:53:${(index % 256).toString(16).padStart(2, "0")}`,
      }),
      ...named(children, "unit").map(([unit, statement]) => logicalInterface(`${name}.${unit}`, statement)),
    );
  });
  return tag("interface-information", ...physical);
}

function probeResults({ running }: Junos): string {
  const results = named(below(running, "services", "rpm"), "probe").flatMap(([owner, probe]) =>
    named(probe.children, "test").map(([test, { children }]) =>
      tag(
        "probe-test-results",
        fields({
          owner,
          "test-name": test,
          "target-address": valueAt(below(children, "target"), "address"),
          "source-address": valueAt(children, "source-address"),
          "probe-type": valueAt(children, "probe-type") ?? "icmp-ping",
          "test-size": valueAt(children, "probe-count") ?? 1,
        }),
      ),
    ),
  );
  return tag("probe-results", ...results);
}

/** No session ever comes up. */
function bgpPeers({ running }: Junos): string {
  const others = named(below(running, "routing-instances"), "instance").map(
    ([name, { children }]) => [name, children] as const,
  );
  const peers = [["master", running] as const, ...others].flatMap(([instance, tree]) =>
    named(below(tree, "protocols", "bgp"), "group").flatMap(([group, { children: shared }]) =>
      named(shared, "neighbor").map(([address, { children }]) =>
        tag(
          "bgp-peer",
          fields({
            "peer-address": address,
            "peer-as": valueAt(children, "peer-as") ?? valueAt(shared, "peer-as"),
            "local-as":
              valueAt(children, "local-as") ??
              valueAt(below(running, "routing-options"), "autonomous-system"),
            "peer-group": group,
            "peer-cfg-rti": instance,
            "peer-fwd-rti": instance,
            "peer-state": "Idle",
          }),
        ),
      ),
    ),
  );
  return tag("bgp-information", ...peers);
}

function associations({ running }: Junos): string {
  const ntp = below(running, "system", "ntp");
  const rows = [...named(ntp, "server"), ...named(ntp, "peer")].map(
    ([remote]) => ` ${remote} 192.0.2.123 2 - 10 64 377 1.000 0.100 0.010\n`,
  );
  return `remote refid st t when poll reach delay offset jitter\n${"=".repeat(78)}\n${rows.join("")}`;
}

export const CLI: Commands<Junos, string> = [
  [
    /^show version$/,
    (junos) => `Hostname: ${hostname(junos)}\nModel: ${junos.chassis.model}\nJunos: ${VERSION}\n`,
  ],
  [/^show configuration \| display set/, ({ running }) => asCommands(running)],
  [/^show configuration(?: \||$)/, ({ running }) => asText(running)],
  [
    /^show configuration ([\w -]+)$/,
    ({ running }, path) => asText(below(running, ...path.split(" ")) ?? new Map()),
  ],
  [/^clear bgp neighbor soft all$/, () => "Cleared 0 connections\n"],
  [/^show system commit$/, commitHistory],
  [/^show ntp associations(?: no-resolve)?$/, associations],
];

function command({ session: { junos }, rpc }: Call): string | undefined {
  const line = rpc.text.trim().replace(/\s+/g, " ");
  if (rpc.attributes.format !== "text") return line.startsWith("show version") ? software(junos) : undefined;
  const text = dispatch(CLI, junos, line);
  return text && fields({ output: `\n${text}` });
}

const RESOLV_CONF = fields({ "file-content": "nameserver 192.0.2.53\n" });
const GATEWAY = fields({
  "mac-address": "00:00:5e:00:53:ff",
  "ip-address": "192.0.2.1",
  "interface-name": "fxp0.0",
  "time-to-expire": 600,
});
const NEIGHBOR = fields({
  "lldp-local-port-id": "ge-0/0/0",
  "lldp-remote-system-name": "spine1",
  "lldp-remote-port-id": "Ethernet7",
});

export const OPERATIONAL: Commands<Call, string | undefined> = [
  [/^command$/, command],
  [/^get-software-information$/, ({ session }) => software(session.junos)],
  [/^get-chassis-inventory$/, ({ session }) => inventory(session.junos)],
  [/^get-system-uptime-information$/, ({ session }) => uptime(session.junos)],
  [/^get-commit-revision-information$/, ({ session }) => revision(session.junos)],
  [/^get-interface-information$/, ({ session }) => interfaces(session.junos)],
  // PyEZ looks here for the domain when the config has none.
  [
    /^file-show$/,
    ({ rpc }) => (child(rpc, "filename")?.text === "/etc/resolv.conf" ? RESOLV_CONF : undefined),
  ],
  [/^get-bgp-neighbor-information$/, ({ session }) => bgpPeers(session.junos)],
  [/^get-probe-results$/, ({ session }) => probeResults(session.junos)],
  [/^get-arp-table-information$/, () => tag("arp-table-information", tag("arp-table-entry", GATEWAY))],
  [
    /^get-lldp-(?:neighbors-information|interface-neighbors)$/,
    () => tag("lldp-neighbors-information", tag("lldp-neighbor-information", NEIGHBOR)),
  ],
];
