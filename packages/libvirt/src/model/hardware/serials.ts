// Serial ports and consoles.
import { text } from "@spindrift/core";
import type * as z from "zod";
import { fatal, unsupported } from "../../api/index.ts";
import { element, find, findAll, remove, valueAt, type XmlElement } from "../../api/xml.ts";
import { covers, type Declared, pairUp, putList } from "../edit.ts";
import { fields, hostPath, positive, whole, yesNo } from "../values.ts";
import { EVERYWHERE } from "./devices.ts";

const TELNET_PORT = 23023;
const NEED_PATH = ["file", "dev", "pipe", "unix"];

export const characterDevice = fields({
  type: text,
  path: hostPath,
  host: text,
  port: positive,
  protocol: text,
  tls: yesNo,
  target_port: whole,
  target_type: text,
});

type CharacterDevice = z.output<typeof characterDevice>;

/** libvirt demands a peer to send to, and Salt's arguments describe only the end that listens. */
function udpSources(
  name: string,
  { host, port }: CharacterDevice,
  sources: readonly XmlElement[],
): XmlElement[] {
  const [bound, peer] = ["bind", "connect"].map((mode) =>
    sources.find(({ attributes }) => attributes.mode === mode),
  );
  if (!peer) {
    throw unsupported(
      `${name}s: a udp device needs a peer to send to, and no argument names one`,
      'Use type: tcp, or add the device with virt.define_xml_str and a <source mode="connect">.',
    );
  }
  if (!host && !port) return [...sources];
  const listener = {
    mode: "bind",
    host: host ?? bound?.attributes.host ?? EVERYWHERE,
    service: port ?? bound?.attributes.service ?? TELNET_PORT,
  };
  return [element("source", listener), peer];
}

function sourcesFor(
  name: string,
  type: string,
  device: CharacterDevice,
  existing: XmlElement | undefined,
): XmlElement[] {
  const sources = existing?.attributes.type === type ? findAll(existing, "source") : [];
  if (type === "udp") return udpSources(name, device, sources);
  const now = sources[0]?.attributes;
  // A device that connects out must not start to listen.
  const mode = now?.mode ?? "bind";
  if (type === "tcp") {
    const bound = findAll(existing, "source").find(({ attributes }) => attributes.mode === "bind");
    const host = device.host ?? now?.host ?? bound?.attributes.host ?? EVERYWHERE;
    const service = device.port ?? now?.service ?? TELNET_PORT;
    return [element("source", { mode, host, service, tls: device.tls ?? now?.tls })];
  }
  // libvirt picks a terminal's path itself.
  if (type === "pty") return [];
  if (device.path)
    return [element("source", { mode: type === "unix" ? mode : undefined, path: device.path })];
  if (sources.length > 0 || !NEED_PATH.includes(type)) return sources;
  throw fatal(`${name}s: a ${type} device has no path`, "Set path to its place on the hypervisor.");
}

/** The type that is there now, unless the other arguments make sense only for Salt's default. */
function typeFor(device: CharacterDevice, existing: XmlElement | undefined): string {
  const now = existing?.attributes.type;
  const needsTcp = device.protocol || device.tls || (now !== "udp" && (device.host || device.port));
  return device.type ?? (needsTcp ? undefined : now) ?? "tcp";
}

/** What is not declared comes from the device that is there now, and only then from Salt's defaults. */
function characterXml(name: string, device: CharacterDevice, existing: XmlElement | undefined): XmlElement {
  const { target_port: port, target_type: targetType } = device;
  const type = typeFor(device, existing);
  const protocol = existing?.attributes.type === type ? valueAt(existing, "protocol/@type") : undefined;
  return element(
    name,
    { type },
    ...sourcesFor(name, type, device, existing),
    type === "tcp" && element("protocol", { type: device.protocol ?? protocol ?? "telnet" }),
    (port ?? targetType ?? undefined) !== undefined && element("target", { type: targetType, port }),
  );
}

/** `wanted`, with the parts of the device that it replaces which no argument describes. */
function inheriting(wanted: XmlElement, former: XmlElement): XmlElement {
  const device = structuredClone(wanted);
  const fill = (name: string): void => {
    const [own, old] = [find(device, name), find(former, name)];
    if (!own || !old) return void device.children.push(...findAll(former, name));
    Object.assign(own.attributes, { ...old.attributes, ...own.attributes });
    own.children.push(...findAll(old, "*"));
  };
  const { type } = device.attributes;
  // The two sources of a udp device are complete already.
  if (type === former.attributes.type && type !== "udp") fill("source");
  const target = valueAt(device, "target/@type");
  const sameTarget = !target || target === valueAt(former, "target/@type");
  for (const name of ["log", "alias", ...(sameTarget ? ["target", "address"] : [])]) fill(name);
  return device;
}

/** A device that differs takes over from the one in its place, unless that one is still wanted. */
function succeeding(wanted: readonly XmlElement[], existing: readonly XmlElement[]): XmlElement[] {
  const pairs = pairUp(wanted, existing, [covers]);
  return wanted.map((device, index) => {
    const former = existing[index];
    return pairs[index] || !former || pairs.includes(former) ? device : inheriting(device, former);
  });
}

/** On a fully virtual machine, a console of the type `serial` is only another name for the first serial port. */
function mirrorsSerial(domain: XmlElement, type: Declared<string>): boolean {
  return valueAt(domain, "os/type") === "hvm" && (type ?? "serial") === "serial";
}

function putSerials(domain: XmlElement, ports: readonly XmlElement[]): void {
  const before = findAll(domain, "devices/serial");
  putList(domain, "devices/serial", succeeding(ports, before));
  const after = findAll(domain, "devices/serial");
  if (after.length === before.length && after[0] === before[0]) return;
  // libvirt would bring the old port back from its mirror.
  remove(domain, "devices/console", (found) => mirrorsSerial(domain, valueAt(found, "target/@type")));
}

function mirroredPort(
  domain: XmlElement,
  consoles: Declared<readonly CharacterDevice[]>,
  port = find(domain, "devices/serial"),
): XmlElement | undefined {
  const first = consoles?.[0];
  if (!first || !mirrorsSerial(domain, first.target_type)) return undefined;
  return characterXml("serial", { ...first, target_type: undefined }, port);
}

export function editSerials(
  domain: XmlElement,
  serials: readonly CharacterDevice[],
  consoles: Declared<readonly CharacterDevice[]>,
): void {
  const existing = findAll(domain, "devices/serial");
  const ports = serials.map((serial, index) => characterXml("serial", serial, existing[index]));
  const mirrored = mirroredPort(domain, consoles, ports[0]);
  if (mirrored && ports[0] && !covers(ports[0], mirrored)) {
    throw fatal(
      "consoles: the first console is the first serial port, but they are declared differently",
      "Make them the same, or give the console target_type: virtio.",
    );
  }
  putSerials(domain, mirrored && ports.length === 0 ? [mirrored] : ports);
}

export function editConsoles(domain: XmlElement, consoles: readonly CharacterDevice[]): void {
  const mirrored = mirroredPort(domain, consoles);
  const [first, ...others] = findAll(domain, "devices/serial");
  if (mirrored && !(first && covers(first, mirrored))) putSerials(domain, [mirrored, ...others]);
  const isOwn = (found: XmlElement): boolean => !mirrorsSerial(domain, valueAt(found, "target/@type"));
  const existing = findAll(domain, "devices/console").filter(isOwn);
  const own = consoles
    .slice(mirrored ? 1 : 0)
    .map((each, index) => characterXml("console", each, existing[index]));
  putList(domain, "devices/console", succeeding(own, existing), isOwn);
}
