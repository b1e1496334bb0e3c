import type { Change, JsonObject } from "@spindrift/core";
import { isImageId } from "../../../../model/lookups.ts";
import type { Spec } from "../../spec.ts";
import { declaredDisks, fieldOf, isKeyAlias, mappingField, unreportedParams } from "./declared-disks.ts";
import { type Difference, differ, REPLACE, type Subject } from "./difference.ts";
import { diskDifferences } from "./disks.ts";
import { groupDifferences } from "./groups.ts";
import {
  documentDifferences,
  hardwareDifferences,
  launchDifferences,
  ownTagDifferences,
  profileDifferences,
  protectionDifferences,
} from "./instance.ts";
import { interfaceDifferences, subnetDifferences } from "./interfaces.ts";

/** Every declared key that EC2 reports otherwise, in the order in which they are mended. */
export async function differences(
  subject: Subject,
  spec: Spec,
  agreed?: readonly Change[],
): Promise<Difference[]> {
  const found = await Promise.all([
    differ("location", subject.at.region, spec.location, REPLACE),
    ownTagDifferences(subject, spec),
    groupDifferences(subject, spec, agreed),
    hardwareDifferences(subject, spec),
    launchDifferences(subject, spec),
    subnetDifferences(subject, spec),
    profileDifferences(subject, spec),
    protectionDifferences(subject, spec),
    diskDifferences(subject, spec),
    interfaceDifferences(subject, spec),
    documentDifferences(subject, spec),
  ]);
  return found.flat();
}

/** An image's name and owner are gone once it is deregistered, so a pattern counts among these too. */
export function unreported(spec: Spec): JsonObject {
  const { image, owner, block_device_mappings: mappings = [] } = spec;
  return Object.fromEntries([
    ...(image && !isImageId(image) ? [["image", image], ...(owner?.length ? [["owner", owner]] : [])] : []),
    ...mappings.flatMap((mapping) =>
      unreportedParams(mapping).map(([key, value]) => [`${mappingField(mapping)}.${key}`, value]),
    ),
    ...declaredDisks(spec).flatMap((disk) =>
      isKeyAlias(disk.kmskeyid) ? [[fieldOf(disk, "kmskeyid"), disk.kmskeyid]] : [],
    ),
  ]);
}
