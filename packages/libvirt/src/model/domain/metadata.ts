// What we store in a domain's metadata: its mark, what it was made from and the volumes made for it.
import { DriverError, type MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { Affect, ErrorCode, hasCode, MetadataKind } from "../../api/rpc/index.ts";
import {
  append,
  element,
  ensure,
  findAll,
  remove,
  serializeXml,
  valueAt,
  type XmlElement,
} from "../../api/xml.ts";
import { domainOf } from "../../kinds/machine/shared/identity.ts";
import type { VolumeName } from "../volume/create.ts";
import { inTurn } from "./define.ts";
import { readDefinition } from "./power.ts";

const NAMESPACE = "urn:spindrift:machine";
const PREFIX = "spindrift";
const FORMAT = "1";

export interface Stored {
  readonly mark: string | undefined;
  readonly source: string | undefined;
  /** What an `image_file` held, and its `version` then. */
  readonly content: { readonly digest: string; readonly version: string } | undefined;
  readonly volumes: readonly VolumeName[];
}

const NOTHING: Stored = { mark: undefined, source: undefined, content: undefined, volumes: [] };

function isOurs({ name, attributes }: XmlElement): boolean {
  const [prefix, local] = name.split(":");
  return attributes[local ? `xmlns:${prefix}` : "xmlns"] === NAMESPACE;
}

export function readStored(definition: XmlElement): Stored {
  const stored = findAll(definition, "metadata/*").find(isOurs);
  // virt-clone and its like copy metadata. The copy must not claim the original's mark, or its volumes.
  if (!stored || stored.attributes.domain !== valueAt(definition, "uuid")) return NOTHING;
  const { format, mark, source, digest, version = "" } = stored.attributes;
  if (format !== FORMAT) {
    throw new DriverError(
      "unsupported",
      `The metadata of ${valueAt(definition, "name")} has format ${format}`,
      {
        hint: "A newer spindrift wrote it: upgrade this one.",
      },
    );
  }
  const volumes = findAll(stored, "*").flatMap(({ attributes: { pool, name } }) =>
    pool && name ? [{ pool, name }] : [],
  );
  return { mark, source, content: digest ? { digest, version } : undefined, volumes };
}

function toElement(
  uuid: string | undefined,
  { mark, source, content, volumes }: Stored,
  prefix: string,
): XmlElement {
  const children = volumes.map(({ pool, name }) => element(`${prefix}volume`, { pool, name }));
  return element(`${prefix}machine`, { format: FORMAT, domain: uuid, mark, source, ...content }, ...children);
}

/** Puts this into a definition that is yet to be defined. */
export function embedStored(
  definition: XmlElement,
  stored: Stored,
  uuid = valueAt(definition, "uuid"),
): void {
  remove(definition, "metadata/*", isOurs);
  const added = append(ensure(definition, "metadata"), toElement(uuid, stored, `${PREFIX}:`));
  added.attributes[`xmlns:${PREFIX}`] = NAMESPACE;
}

type MarkRequest = MachineRequest & { readonly mark: string };

export function mark(client: Client, request: MarkRequest): Promise<void> {
  return inTurn(client, domainOf(request.machine), request, () => storeMark(client, request));
}

async function storeMark(client: Client, request: MarkRequest): Promise<void> {
  const host = client.host();
  const domain = domainOf(request.machine);
  const [definition, persistent] = await Promise.all([
    readDefinition(host, domain, request),
    host.call("domainIsPersistent", { domain }, request),
  ]);
  const stored = readStored(definition);
  if (stored.mark === request.mark) return;
  if (stored.mark !== request.machine.mark) {
    throw new DriverError("conflict", `Another run has changed the mark of ${domain.name}`);
  }
  const value = serializeXml(toElement(domain.uuid, { ...stored, mark: request.mark }, ""));
  const store = (flags: number): Promise<void> =>
    host.call(
      "domainSetMetadata",
      { domain, kind: MetadataKind.element, value, prefix: PREFIX, namespace: NAMESPACE, flags },
      request,
    );

  if (persistent) await store(Affect.persistent);
  // The live document too, or whoever defines the domain again from it would bring the old mark back.
  try {
    if (await host.call("domainIsActive", { domain }, request)) await store(Affect.live);
  } catch (error) {
    if (!hasCode(error, ErrorCode.wrongState)) throw error;
  }
}
