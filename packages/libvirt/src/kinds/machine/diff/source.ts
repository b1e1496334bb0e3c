// Whether a machine was made from what its settings name now.
import { existsSync } from "node:fs";
import { posix } from "node:path";
import type { Change } from "@spindrift/core";
import { ifPresent } from "../../../api/rpc/index.ts";
import type { Session } from "../../../api/session.ts";
import { valueAt, type XmlElement } from "../../../api/xml.ts";
import { readStored, type Stored } from "../../../model/domain/metadata.ts";
import { showVolume } from "../../../model/volume/create.ts";
import { imageDigest, inspectImageFile } from "../../../model/volume/image-file.ts";
import { type Spec, sourceOf } from "../spec.ts";

/** An `image` as POOL/VOLUME, or as it is if no pool has that path. */
async function imageName(session: Session, image: string, pool = "default"): Promise<string> {
  if (!image.includes("/")) return showVolume({ pool, name: image });
  if (!image.startsWith("/")) return image;
  const path = posix.normalize(image);
  const volume = await ifPresent(session.call("volumeLookupByPath", { path }));
  return volume ? showVolume(volume) : path;
}

/**
 * The source is stored as it was written, so that a map with relative paths works from any folder. A bare
 * volume name was then in the pool that got the machine's own volumes.
 */
async function isSameSource(
  session: Session,
  source: string,
  { volumes }: Stored,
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
async function contentChanges(session: Session, { content }: Stored, spec: Spec): Promise<Change[]> {
  const path = spec.image_file && session.context.resolvePath(spec.image_file);
  if (!content || !path || !existsSync(path)) return [];
  const image = await inspectImageFile(path);
  if (image.version === content.version) return [];
  const to = await imageDigest(session.client, image, session.signal);
  if (to === content.digest) return [];
  return [{ field: "image_file.content", from: content.digest, to, needs: "replace" }];
}

export async function sourceChanges(session: Session, definition: XmlElement, spec: Spec): Promise<Change[]> {
  const stored = readStored(definition);
  // All that salt-cloud leaves on a clone is this description.
  const source = stored.source ?? /^Cloned from (.+)$/.exec(valueAt(definition, "description") ?? "")?.[1];
  if (source === undefined) return [];
  if (await isSameSource(session, source, stored, spec)) return contentChanges(session, stored, spec);
  const { field, value } = sourceOf(spec);
  return [{ field, from: source, to: value, needs: "replace" }];
}
