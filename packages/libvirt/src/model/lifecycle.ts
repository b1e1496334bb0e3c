// libvirt defines, starts and stops networks and pools alike, with procedures that differ only in their prefix.
import { ErrorCode, hasCode, type Network, type Pool, PoolXml, type Session } from "../api/index.ts";
import { element, serializeXml, type XmlElement } from "../api/xml.ts";
import { checkKept, type Edits } from "./edit.ts";

export type Kind = "network" | "pool";
export type Handle = Network | Pool;

export interface Goal {
  readonly running: boolean;
  /** Undefined leaves it as it is. */
  readonly autostart: boolean | undefined;
}

interface Status {
  readonly definition: XmlElement;
  readonly active: boolean;
  readonly persistent: boolean;
  readonly autostart: boolean;
}

/** Arguments for a procedure of either kind, which sends only the one that it knows. */
export const either = (handle: Handle) => ({ network: handle, pool: handle });

export function lookUp(session: Session, kind: Kind, name: string): Promise<Handle> {
  return session.call(`${kind}LookupByName`, { name });
}

/** One that does not exist yet has only its name. */
export async function readStatus(
  session: Session,
  kind: Kind,
  name: string,
  handle: Handle | undefined,
  flags: number = PoolXml.persistent,
): Promise<Status> {
  if (!handle) {
    const definition = element(kind, {}, element("name", {}, name));
    return { definition, active: false, persistent: false, autostart: false };
  }
  const [definition, active, persistent, autostart] = await Promise.all([
    session.xml(`${kind}GetXml`, { ...either(handle), flags }),
    session.call(`${kind}IsActive`, either(handle)),
    session.call(`${kind}IsPersistent`, either(handle)),
    session.call(`${kind}GetAutostart`, either(handle)),
  ]);
  return { definition, active, persistent, autostart };
}

/** Throws if what libvirt stores does not satisfy `edits`. */
export async function defineChecked(
  session: Session,
  kind: Kind,
  definition: XmlElement,
  edits: Edits,
): Promise<Handle> {
  const handle = await session.call(`${kind}DefineXml`, { xml: serializeXml(definition) });
  const stored = await session.xml(`${kind}GetXml`, { ...either(handle), flags: PoolXml.persistent });
  checkKept(`the ${kind} ${handle.name}`, stored, edits);
  return handle;
}

/** Succeeds if it is there already, as it is when someone else got there first. */
export async function setActive(
  session: Session,
  kind: Kind,
  handle: Handle,
  active: boolean,
): Promise<void> {
  try {
    await session.call(`${kind}${active ? "Create" : "Destroy"}`, either(handle));
  } catch (error) {
    const raced = hasCode(error, ErrorCode.wrongState);
    if (!raced || (await session.call(`${kind}IsActive`, either(handle))) !== active) throw error;
  }
}
