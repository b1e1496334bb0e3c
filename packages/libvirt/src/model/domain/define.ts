import { DriverError, type Operation, untilAborted } from "@spindrift/core";
import pLimit from "p-limit";
import type { Client } from "../../api/client.ts";
import type { Domain, Host } from "../../api/rpc/index.ts";
import { serializeXml, type XmlElement } from "../../api/xml.ts";
import { isHibernated, readDefinition } from "./power.ts";

/** A definition holds the mark, so one that is written back during a renewal would restore the old mark. */
export async function inTurn(
  client: Client,
  domain: Domain,
  { signal }: Operation,
  edit: () => Promise<void>,
): Promise<void> {
  const queue = await client.once(`edit ${domain.uuid}`, signal, async () => pLimit(1));
  return untilAborted(queue(edit), signal);
}

/** Throws unless the domain can be stopped, given other hardware and started with it. */
export async function requireChangeable(host: Host, domain: Domain, request: Operation): Promise<void> {
  if (!(await host.call("domainIsPersistent", { domain }, request))) {
    throw new DriverError(
      "fatal",
      `${domain.name} is transient, so stopping it for a change would remove it`,
      {
        hint: "Define it first, with virt.defined.",
      },
    );
  }
  await requireAwake(host, domain, request);
}

export async function requireAwake(host: Host, domain: Domain, request: Operation): Promise<void> {
  if (await isHibernated(host, domain, request)) {
    throw new DriverError("fatal", `${domain.name} is hibernated, and would wake up with its old hardware`, {
      hint: "Start it first.",
    });
  }
}

/** Edits the persistent definition, and writes it only if it has changed. */
export function redefine(
  client: Client,
  domain: Domain,
  request: Operation,
  edit: (definition: XmlElement) => void,
): Promise<void> {
  const host = client.host();
  return inTurn(client, domain, request, async () => {
    const definition = await readDefinition(host, domain, request);
    const before = serializeXml(definition);
    edit(definition);
    const xml = serializeXml(definition);
    if (xml !== before) await host.call("domainDefineXml", { xml }, request);
  });
}
