// Writing a definition over one that exists. It holds the mark, which only the engine may change.
import { conflict, type Domain, fatal, type Session } from "../../api/index.ts";
import { findAll, parseXml, remove, serializeXml, valueAt, type XmlElement } from "../../api/xml.ts";
import { edited } from "../edit.ts";
import { copyMetadata, readMetadata } from "./metadata.ts";
import { findDomain, isHibernated, readDefinition } from "./read.ts";

/** A definition holds the mark, so one that is written back during a renewal would restore the old mark. */
export function withDomainLock(session: Session, domain: Domain, edit: () => Promise<void>): Promise<void> {
  return session.exclusive(`edit ${domain.uuid}`, edit);
}

/** Throws unless the domain can be stopped, given other hardware and started with it. */
export async function requireChangeable(session: Session, domain: Domain): Promise<void> {
  if (!(await session.call("domainIsPersistent", { domain }))) {
    throw fatal(
      `${domain.name} is transient, so stopping it for a change would remove it`,
      "Define it first, with virt.defined.",
    );
  }
  await requireAwake(session, domain);
}

export async function requireAwake(session: Session, domain: Domain): Promise<void> {
  if (await isHibernated(session, domain)) {
    throw fatal(`${domain.name} is hibernated, and would wake up with its old hardware`, "Start it first.");
  }
}

/** Edits the persistent definition, and writes it only if it has changed. */
export function redefine(
  session: Session,
  domain: Domain,
  edit: (definition: XmlElement) => void,
): Promise<void> {
  return withDomainLock(session, domain, async () => {
    const { document, changed } = edited(await readDefinition(session, domain), { edit });
    if (changed.length > 0) await session.call("domainDefineXml", { xml: serializeXml(document) });
  });
}

/** Defines a domain from the user's own XML. */
export async function defineFromXml(session: Session, xml: string): Promise<void> {
  const document = parseXml(xml);
  const domain = await findDomain(session, valueAt(document, "name") ?? "");
  if (!domain) return void (await session.call("domainDefineXml", { xml }));
  await withDomainLock(session, domain, async () => {
    const current = await readDefinition(session, domain);
    const carried = readMetadata(current).mark !== undefined && copyMetadata(current, document);
    await session.call("domainDefineXml", { xml: carried ? serializeXml(document) : xml });
  });
}

function withoutMetadata(definition: XmlElement): string {
  return findAll(definition, "*")
    .filter(({ name }) => name !== "metadata")
    .map(serializeXml)
    .join("");
}

/** Puts `after` in the place of `before`. Making disks may have taken hours, so the definition is read again. */
export function replaceDefinition(
  session: Session,
  domain: Domain,
  before: XmlElement,
  after: XmlElement,
): Promise<void> {
  return withDomainLock(session, domain, async () => {
    const current = await readDefinition(session, domain);
    if (withoutMetadata(current) !== withoutMetadata(before)) {
      throw conflict(`Domain ${domain.name} was changed by something else meanwhile`, "Run this again.");
    }
    const document = structuredClone(after);
    remove(document, "metadata");
    document.children.push(...findAll(current, "metadata"));
    await session.call("domainDefineXml", { xml: serializeXml(document) });
  });
}
