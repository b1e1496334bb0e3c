// Writing a definition over one that exists. It holds the mark, which only the engine may change.
import { isDeepStrictEqual } from "node:util";
import { DriverError } from "@spindrift/core";
import type { Domain } from "../../api/rpc/index.ts";
import { findAll, parseXml, remove, serializeXml, valueAt, type XmlElement } from "../../api/xml.ts";
import type { Hypervisor } from "../../functions/define.ts";
import { inTurn } from "./define.ts";
import { embedStored, readStored } from "./metadata.ts";
import { findDomain, readDefinition } from "./power.ts";

/** Gives `document` what is stored in `current`. False if it had that already. */
export function carryStored(current: XmlElement, document: XmlElement): boolean {
  const stored = readStored(current);
  if (isDeepStrictEqual(stored, readStored(document))) return false;
  embedStored(document, stored, valueAt(current, "uuid"));
  return true;
}

/** Defines a domain from the user's own XML. */
export async function defineFromXml(hypervisor: Hypervisor, xml: string): Promise<void> {
  const { client, host } = hypervisor;
  const document = parseXml(xml);
  const domain = await findDomain(host, valueAt(document, "name") ?? "", hypervisor);
  if (!domain) return void (await hypervisor.call("domainDefineXml", { xml }));
  await inTurn(client, domain, hypervisor, async () => {
    const current = await readDefinition(host, domain, hypervisor);
    const carried = readStored(current).mark !== undefined && carryStored(current, document);
    await hypervisor.call("domainDefineXml", { xml: carried ? serializeXml(document) : xml });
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
  hypervisor: Hypervisor,
  domain: Domain,
  before: XmlElement,
  after: XmlElement,
): Promise<void> {
  return inTurn(hypervisor.client, domain, hypervisor, async () => {
    const current = await readDefinition(hypervisor.host, domain, hypervisor);
    if (withoutMetadata(current) !== withoutMetadata(before)) {
      throw new DriverError("conflict", `Domain ${domain.name} was changed by something else meanwhile`, {
        hint: "Run this again.",
      });
    }
    const document = structuredClone(after);
    remove(document, "metadata");
    document.children.push(...findAll(current, "metadata"));
    await hypervisor.call("domainDefineXml", { xml: serializeXml(document) });
  });
}
