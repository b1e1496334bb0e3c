// Whether a machine was made from what its settings name now.
import { existsSync } from "node:fs";
import { posix } from "node:path";
import type { Change } from "@spindrift/core";
import { compare } from "@spindrift/core/kit";
import type { Session } from "../../../api/index.ts";
import { valueAt, type XmlElement } from "../../../api/xml.ts";
import { type Metadata, readMetadata } from "../../../model/domain/metadata.ts";
import { imageDigest, inspectImageFile } from "../../../model/volume/image-file.ts";
import { showVolume } from "../../../model/volume/read.ts";
import { type Spec, sourceOf } from "../spec.ts";

/** An `image` as POOL/VOLUME, or as it is if no pool has that path. */
async function imageName(session: Session, image: string, pool = "default"): Promise<string> {
  if (!image.includes("/")) return showVolume({ pool, name: image });
  if (!image.startsWith("/")) return image;
  const path = posix.normalize(image);
  const volume = await session.find("volumeLookupByPath", { path });
  return volume ? showVolume(volume) : path;
}

/**
 * The source is stored as it was written, so that a map with relative paths works from any folder. A bare
 * volume name was then in the pool that got the machine's own volumes.
 */
async function isSameSource(
  session: Session,
  source: string,
  { volumes }: Metadata,
  spec: Spec,
): Promise<boolean> {
  const { field, value } = sourceOf(spec);
  if (source === value) return true;
  const { context } = session;
  if (field === "image_file") return context.resolvePath(source) === context.resolvePath(value);
  if (field !== "image") return false;
  const [before, now] = await Promise.all([
    imageName(session, source, volumes[0]?.pool),
    imageName(session, value, spec.pool),
  ]);
  return before === now;
}

/** The file need not outlive the create, and is read only if it has been touched since. */
async function contentChanges(session: Session, { content }: Metadata, spec: Spec): Promise<Change[]> {
  const path = spec.image_file && session.context.resolvePath(spec.image_file);
  if (!content || !path || !existsSync(path)) return [];
  const image = await inspectImageFile(path);
  if (image.version === content.version) return [];
  return compare("image_file.content", content.digest, await imageDigest(session, image), "replace");
}

export async function sourceChanges(session: Session, definition: XmlElement, spec: Spec): Promise<Change[]> {
  const stored = readMetadata(definition);
  // All that salt-cloud leaves on a clone is this description.
  const source = stored.source ?? /^Cloned from (.+)$/.exec(valueAt(definition, "description") ?? "")?.[1];
  if (source === undefined) return [];
  if (await isSameSource(session, source, stored, spec)) return contentChanges(session, stored, spec);
  const { field, value } = sourceOf(spec);
  return [{ field, from: source, to: value, needs: "replace" }];
}
