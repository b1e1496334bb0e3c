// Graphics, the guest agent's channel and the host's own devices.
import { text } from "@spindrift/core";
import * as z from "zod";
import { fatal, type Session, unsupported } from "../../api/index.ts";
import {
  append,
  element,
  ensure,
  find,
  findAll,
  remove,
  setAttributes,
  valueAt,
  type XmlElement,
} from "../../api/xml.ts";
import { covers, putList } from "../edit.ts";
import { fields, pciAddress, positive } from "../values.ts";

export const EVERYWHERE = "0.0.0.0";

export const graphics = fields({
  type: text,
  port: positive,
  tls_port: positive,
  listen: fields({ type: z.enum(["address", "none", "socket"]), address: text }).refine(
    ({ type, address }) => !address || (type ?? "address") === "address",
    "only a listener of type address takes an address",
  ),
});

export function addDevice(domain: XmlElement, device: XmlElement): XmlElement {
  return append(ensure(domain, "devices"), device);
}

export const GUEST_AGENT = "org.qemu.guest_agent.0";

export function agentChannel(): XmlElement {
  return element("channel", { type: "unix" }, element("target", { type: "virtio", name: GUEST_AGENT }));
}

/** A screen of another type, which is no easier to reach than the one that it replaces. */
function screenAfter(former: XmlElement | undefined, type: string): XmlElement {
  if (!former) {
    const listener = element("listen", { type: "address", address: EVERYWHERE });
    return element("graphics", { type, autoport: "yes" }, listener);
  }
  const { passwd, passwdValidTo, keymap, autoport, port } = former.attributes;
  const ports = autoport === "no" && Number(port) > 0 ? { autoport, port } : { autoport: "yes" };
  return element("graphics", { type, ...ports, passwd, passwdValidTo, keymap }, ...findAll(former, "listen"));
}

export function editGraphics(domain: XmlElement, wanted: z.output<typeof graphics>): void {
  const { port, tls_port: tlsPort, listen } = wanted;
  const type = wanted.type ?? valueAt(domain, "devices/graphics/@type") ?? "none";
  if (type === "none" && !wanted.type && (port || tlsPort || listen))
    throw fatal("graphics: the domain has no screen, so a port or listener needs a type");
  const isType = (name: string) => (found: XmlElement) => found.attributes.type === name;
  const screens = findAll(domain, "devices/graphics");
  let screen = screens.find(isType(type));
  if (!screen) {
    const remote = screens.filter((found) => find(found, "listen"));
    const former = remote.find(({ attributes }) => attributes.passwd) ?? remote[0];
    remove(domain, "devices/graphics");
    // QEMU refuses to start with SPICE's devices and no SPICE.
    remove(domain, "devices/*", (found) => isType("spicevmc")(found) || isType("spice")(found));
    if (type === "none") return;
    screen = addDevice(domain, screenAfter(former, type));
    if (type === "spice") {
      const target = element("target", { type: "virtio", name: "com.redhat.spice.0" });
      addDevice(domain, element("channel", { type: "spicevmc" }, target));
    }
  }
  if (port || tlsPort)
    setAttributes(screen, { ...(port && { port }), ...(tlsPort && { tlsPort }), autoport: "no" });
  if (!listen) return;
  const now = find(screen, "listen")?.attributes;
  const kind = listen.type ?? (listen.address ? undefined : now?.type) ?? "address";
  // A listener with no address uses the host's default, which is usually loopback.
  const address = listen.address ?? (now?.type === "address" ? now.address : EVERYWHERE);
  const listener = element("listen", { type: kind, address: kind === "address" ? address : undefined });
  if (findAll(screen, "listen").some((found) => covers(found, listener))) return;
  // These repeat the first <listen>, and must not contradict it.
  delete screen.attributes.listen;
  delete screen.attributes.socket;
  putList(screen, "listen", [listener]);
}

/** The `<hostdev>` for a name from `virsh nodedev-list`. */
export async function readHostDevice(session: Session, name: string): Promise<XmlElement> {
  const capability = find(await session.xml("nodeDeviceGetXml", { name }), "capability");
  const kind = valueAt(capability, "@type");
  if (kind === "pci") {
    const parts = ["domain", "bus", "slot", "function"].map((part) => Number(valueAt(capability, part)));
    const source = element("source", {}, element("address", pciAddress(parts)));
    return element("hostdev", { mode: "subsystem", type: "pci", managed: "yes" }, source);
  }
  if (kind === "usb_device") {
    const ids = ["vendor", "product"].map((part) =>
      element(part, { id: valueAt(capability, `${part}/@id`) }),
    );
    return element("hostdev", { mode: "subsystem", type: "usb" }, element("source", {}, ...ids));
  }
  throw unsupported(`host_devices: ${name} is neither a PCI nor a USB device`);
}

export function editHostDevices(domain: XmlElement, devices: readonly XmlElement[]): void {
  // No argument sets `managed`, so a device that is there keeps its own.
  const wanted = devices.map((device) => {
    const bare = setAttributes(structuredClone(device), { managed: null });
    return findAll(domain, "devices/hostdev").some((found) => covers(found, bare)) ? bare : device;
  });
  putList(domain, "devices/hostdev", wanted, ({ attributes }) =>
    ["pci", "usb"].includes(attributes.type ?? ""),
  );
}
