// What we store in a domain's metadata: its mark, what it was made from and the volumes made for it.
import { isDeepStrictEqual } from "node:util";
import {
  Affect,
  type Domain,
  ErrorCode,
  excusing,
  MetadataKind,
  type Session,
  unsupported,
} from "../../api/index.ts";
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
import type { VolumeName } from "../volume/read.ts";

const NAMESPACE = "urn:spindrift:machine";
const PREFIX = "spindrift";
const FORMAT = "1";

export interface Metadata {
  readonly mark: string | undefined;
  readonly source: string | undefined;
  /** What an `image_file` held, and its `version` then. */
  readonly content: { readonly digest: string; readonly version: string } | undefined;
  readonly volumes: readonly VolumeName[];
}

const NOTHING: Metadata = { mark: undefined, source: undefined, content: undefined, volumes: [] };

function isOurs({ name, attributes }: XmlElement): boolean {
  const [prefix, local] = name.split(":");
  return attributes[local ? `xmlns:${prefix}` : "xmlns"] === NAMESPACE;
}

export function readMetadata(definition: XmlElement): Metadata {
  const stored = findAll(definition, "metadata/*").find(isOurs);
  // virt-clone and its like copy metadata. The copy must not claim the original's mark, or its volumes.
  if (!stored || stored.attributes.domain !== valueAt(definition, "uuid")) return NOTHING;
  const { format, mark, source, digest, version = "" } = stored.attributes;
  if (format !== FORMAT) {
    throw unsupported(
      `The metadata of ${valueAt(definition, "name")} has format ${format}`,
      "A newer spindrift wrote it: upgrade this one.",
    );
  }
  const volumes = findAll(stored, "*").flatMap(({ attributes: { pool, name } }) =>
    pool && name ? [{ pool, name }] : [],
  );
  return { mark, source, content: digest ? { digest, version } : undefined, volumes };
}

function toElement(
  uuid: string | undefined,
  { mark, source, content, volumes }: Metadata,
  prefix: string,
): XmlElement {
  const children = volumes.map(({ pool, name }) => element(`${prefix}volume`, { pool, name }));
  return element(`${prefix}machine`, { format: FORMAT, domain: uuid, mark, source, ...content }, ...children);
}

/** Puts this into a definition that is yet to be defined. */
export function putMetadata(
  definition: XmlElement,
  stored: Metadata,
  uuid = valueAt(definition, "uuid"),
): void {
  remove(definition, "metadata/*", isOurs);
  const added = append(ensure(definition, "metadata"), toElement(uuid, stored, `${PREFIX}:`));
  added.attributes[`xmlns:${PREFIX}`] = NAMESPACE;
}

/** Gives `document` what is stored in `current`. False if it had that already. */
export function copyMetadata(current: XmlElement, document: XmlElement): boolean {
  const stored = readMetadata(current);
  if (isDeepStrictEqual(stored, readMetadata(document))) return false;
  putMetadata(document, stored, valueAt(current, "uuid"));
  return true;
}

/** Writes it to a domain that is defined, and leaves the rest of the definition alone. */
export async function writeMetadata(
  session: Session,
  domain: Domain,
  metadata: Metadata,
  persistent: boolean,
): Promise<void> {
  const value = serializeXml(toElement(domain.uuid, metadata, ""));
  const args = { domain, kind: MetadataKind.element, value, prefix: PREFIX, namespace: NAMESPACE };
  const store = (flags: number) => session.call("domainSetMetadata", { ...args, flags });
  if (persistent) await store(Affect.persistent);
  // The live document too, or whoever defines the domain again from it would bring the old mark back.
  if (await session.call("domainIsActive", { domain }))
    await excusing([ErrorCode.wrongState], store(Affect.live));
}
