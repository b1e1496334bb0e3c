// libvirt defines, starts and stops networks and pools alike, with procedures that differ only in their prefix.
import { ErrorCode, hasCode, type Network, type Pool, PoolXml, type Session } from "../api/index.ts";
import { element, serializeXml, type XmlElement } from "../api/xml.ts";
import { checkKept, type Edits } from "./edit.ts";

export type Kind = "network" | "pool";
export type Handle = Network | Pool;

export interface Goal {
  readonly running: boolean;
  /** Undefined leaves it as it is. */
  readonly autostart?: boolean;
}

/** What the plans for a network and for a pool have in common. */
export interface Plan {
  readonly name: string;
  /** Undefined if it does not exist yet. */
  readonly handle: Handle | undefined;
  readonly edits: Edits;
  readonly after: XmlElement;
  readonly define: boolean;
  /** The new setting, if it is to change. */
  readonly autostart: boolean | undefined;
  /** The arguments that will not be in force until the next start. */
  readonly awaiting: readonly string[];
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

/** Writes the definition and the autostart flag. Throws if what libvirt stores does not satisfy the edits. */
export async function applyDefinition(session: Session, kind: Kind, plan: Plan): Promise<Handle> {
  const { autostart } = plan;
  let { handle } = plan;
  if (plan.define || !handle) {
    handle = await session.call(`${kind}DefineXml`, { xml: serializeXml(plan.after) });
    const stored = await session.xml(`${kind}GetXml`, { ...either(handle), flags: PoolXml.persistent });
    checkKept(`the ${kind} ${plan.name}`, stored, plan.edits);
  }
  if (autostart !== undefined) await session.call(`${kind}SetAutostart`, { ...either(handle), autostart });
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
