import { createHash } from "node:crypto";
import { text } from "@spindrift/core";
import * as z from "zod";
import { element, find, findAll, remove, valueAt, type XmlElement } from "../../api/xml.ts";
import { type Declared, pairUp, put } from "../edit.ts";
import { fields, mac, name } from "../values.ts";
import { addDevice } from "./devices.ts";

export const nic = fields({
  name,
  type: z.enum(["bridge", "network", "direct", "user"]),
  source: name,
  bridge: name,
  network: name,
  model: text,
  mac,
})
  .refine(
    ({ source, bridge, network }) =>
      new Set([source, bridge, network].filter(Boolean)).size < 2 && !(bridge && network),
    "expected only one of source, bridge and network",
  )
  .refine(
    ({ type, bridge, network }) => !type || !(bridge || network) || type === (bridge ? "bridge" : "network"),
    "the type contradicts bridge or network, so use source",
  )
  .refine(({ type, source }) => !(type === "user" && source), "an interface of type user has no source")
  .transform(({ bridge, network, ...rest }) => {
    if (network) return { ...rest, type: "network" as const, source: network };
    return bridge ? { ...rest, type: "bridge" as const, source: bridge } : rest;
  });

export type Nic = z.output<typeof nic>;

export function macOf(found: XmlElement): string | undefined {
  return valueAt(found, "mac/@address");
}

/** The networks, or the bridges, that a domain is plugged into. */
export function interfaceSources(domain: XmlElement | undefined, key: "network" | "bridge"): string[] {
  return findAll(domain, "devices/interface/source").flatMap(({ attributes }) => attributes[key] ?? []);
}

/** A running interface on a network shows the type of what the network is made of. */
function typeOf(found: XmlElement): string | undefined {
  return valueAt(found, "source/@network") ? "network" : found.attributes.type;
}

const sourceKey = (type: Declared<string>): string => (type === "direct" ? "dev" : (type ?? "bridge"));
const agrees = (declared: Declared<string>, found: string | undefined): boolean =>
  !declared || declared === found;

function hasSource(found: XmlElement, { type, source }: Nic): boolean {
  return agrees(type, typeOf(found)) && agrees(source, valueAt(found, `source/@${sourceKey(typeOf(found))}`));
}

function setSource(found: XmlElement, wanted: Nic): void {
  const type = wanted.type ?? typeOf(found) ?? "bridge";
  if (type !== typeOf(found)) for (const part of ["virtualport", "source"]) remove(found, part);
  found.attributes.type = type;
  // A transient domain also shows the port and the bridge that its old network gave it.
  if (type !== "user")
    put(found, "source", { portid: null, bridge: null, [sourceKey(type)]: wanted.source ?? "br0" });
}

/** The definition and the running guest must get the same address, and test mode must be able to name it. */
function freshMac(domain: XmlElement, declared: readonly Nic[]): string | undefined {
  const uuid = valueAt(domain, "uuid");
  if (!uuid) return undefined;
  const taken = new Set([
    ...findAll(domain, "devices/interface").map(macOf),
    ...declared.map((each) => each.mac),
  ]);
  for (let attempt = 0; ; attempt++) {
    const digits = createHash("sha256").update(`${uuid} ${attempt}`).digest("hex").slice(0, 6);
    const address = `52:54:00${digits.replace(/../g, ":$&")}`;
    if (!taken.has(address)) return address;
  }
}

/** A declared interface takes over one that is left, so that its undeclared settings stay, its MAC among them. */
export function editInterfaces(domain: XmlElement, nics: readonly Nic[]): void {
  const existing = findAll(domain, "devices/interface");
  const pairs = pairUp(nics, existing, [
    (found, wanted) => wanted.mac === macOf(found),
    (found, wanted) =>
      !wanted.mac &&
      Boolean(wanted.source) &&
      hasSource(found, wanted) &&
      agrees(wanted.model, valueAt(found, "model/@type")),
    (found, wanted) => !wanted.mac && Boolean(wanted.source) && hasSource(found, wanted),
    (found, wanted) => Boolean(wanted.source) && hasSource(found, wanted),
    (_, wanted) => !wanted.mac,
    () => true,
  ]);
  const defaultModel = domain.attributes.type === "xen" ? undefined : "virtio";
  nics.forEach((wanted, index) => {
    const paired = pairs[index];
    const found = paired ?? addDevice(domain, element("interface"));
    put(found, "mac", { address: wanted.mac ?? (paired ? undefined : freshMac(domain, nics)) });
    if (!paired || !hasSource(found, wanted)) setSource(found, wanted);
    put(found, "model", { type: wanted.model ?? (paired ? undefined : defaultModel) });
  });
  remove(domain, "devices/interface", (found) => existing.includes(found) && !pairs.includes(found));
}

/** For a state's comment. A virtual port belongs to what the interface was plugged into, and no argument declares one. */
export function droppedPorts(before: XmlElement, after: XmlElement): string[] {
  const without = findAll(after, "devices/interface").filter((found) => !find(found, "virtualport"));
  const place = (found: XmlElement): string =>
    JSON.stringify(find(found, "address")?.attributes ?? macOf(found));
  return findAll(before, "devices/interface")
    .filter((old) => find(old, "virtualport") && without.some((found) => place(found) === place(old)))
    .map((old) => `its new type drops the virtualport of ${macOf(old)}`);
}
