// Finding and reading domains.
import { isDriverError, suggest } from "@spindrift/core";
import { type Domain, DomainState, DomainXml, notFound, orUndefined, type Session } from "../../api/index.ts";
import type { XmlElement } from "../../api/xml.ts";
import type { Declared } from "../edit.ts";

export function findDomain(session: Session, name: string): Promise<Domain | undefined> {
  return session.find("domainLookupByName", { name });
}

export async function listDomains(session: Session, flags = 0): Promise<Domain[]> {
  return (await session.call("listAllDomains", { flags })).toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

export async function requireDomain(session: Session, name: string): Promise<Domain> {
  const domain = await findDomain(session, name);
  if (domain) return domain;
  const names = (await listDomains(session)).map((each) => each.name);
  throw notFound(`The VM "${name}" is not present`, suggest(name, names));
}

/** The one of this name, or else all. */
export async function oneOrAllDomains(session: Session, name: Declared<string>): Promise<Domain[]> {
  return name ? [await requireDomain(session, name)] : listDomains(session);
}

/** The persistent definition with its secrets: the one to compare against, edit and define again. */
export function readDefinition(session: Session, domain: Domain): Promise<XmlElement> {
  return session.xml("domainGetXml", { domain, flags: DomainXml.secrets | DomainXml.persistent });
}

/** Whether it is off with its memory saved, and so will go on with the disks and hardware that it had. */
export function isHibernated(session: Session, domain: Domain): Promise<boolean> {
  return session.call("domainHasManagedSaveImage", { domain });
}

/** One of `DomainState`. A domain that is gone counts as off, as a transient one vanishes when it stops. */
export async function stateOf(session: Session, domain: Domain): Promise<number> {
  return (await session.find("domainGetState", { domain }))?.state ?? DomainState.off;
}

export function isRunning(state: number): boolean {
  return state === DomainState.running || state === DomainState.blocked;
}

/** What a hibernated domain wakes up with. Only QEMU's driver can show it. */
export function readSaved(session: Session, domain: Domain, flags = 0): Promise<XmlElement | undefined> {
  const reading = session.xml("domainManagedSaveGetXml", { domain, flags });
  return orUndefined(reading, (error) => isDriverError(error, "unsupported"));
}
