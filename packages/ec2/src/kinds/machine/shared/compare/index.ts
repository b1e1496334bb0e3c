import type { Change } from "@spindrift/core";
import { compare } from "@spindrift/core/kit";
import type { Spec } from "../../spec.ts";
import type { DiffContext, Difference } from "./difference.ts";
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

/** Every declared key that EC2 reports otherwise, in the order in which they are applied. */
export async function differences(
  context: DiffContext,
  spec: Spec,
  agreed?: readonly Change[],
): Promise<Difference[]> {
  const found = await Promise.all([
    compare("location", context.aws.region, spec.location, "replace"),
    ownTagDifferences(context, spec),
    groupDifferences(context, spec, agreed),
    hardwareDifferences(context, spec),
    launchDifferences(context, spec),
    subnetDifferences(context, spec),
    profileDifferences(context, spec),
    protectionDifferences(context, spec),
    diskDifferences(context, spec),
    interfaceDifferences(context, spec),
    documentDifferences(context, spec),
  ]);
  return found.flat();
}
