// Whether a VM's data disks can be made or attached, once the VM that it replaces has gone.
import type { CheckRequest, Finding } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import type { Client } from "../../../api/client.ts";
import { nameOf, same } from "../../../api/ids.ts";
import type { Disk } from "../../../api/wire.ts";
import { attachedVms, isNamedAfter, UNMODIFIABLE_HINT, whyUnmodifiable } from "../../../model/disks.ts";
import type { Spec } from "../spec.ts";
import { type DestroyPlan, goes } from "./destroy-plan.ts";
import {
  FOREIGN_HINT,
  findVolumes,
  isInherited,
  type Volume,
  whyForeign,
  whyUnattachable,
} from "./volumes.ts";

export interface CheckContext extends CheckRequest<Spec> {
  /** The destroy that comes first, in a replacement. */
  readonly old?: DestroyPlan | undefined;
}

/** The volumes as the create will find them. */
export async function expectedVolumes(client: Client, request: CheckContext): Promise<Volume[]> {
  const parts = request.old?.parts ?? [];
  const volumes = await findVolumes(client, request);
  return volumes.map((one) => (goes(parts, one.disk?.id) ? { ...one, disk: undefined } : one));
}

/** Why a disk that the profile does not say to attach is not this machine's own, if so. */
function whyNotOwn(disk: Disk, others: string[], request: CheckContext): string | undefined {
  const fault = whyForeign({ ...disk, managedBy: undefined, managedByExtended: others }, request);
  if (fault) return `The disk ${disk.name} ${fault}`;
  if (attachedVms(disk).length > 0 || isNamedAfter(disk, request.name) || isInherited(disk, request))
    return undefined;
  return `A disk named ${disk.name} exists already, and is not known to be ${request.name}'s`;
}

export function checkVolume(volume: Volume, request: CheckContext): Finding[] {
  const { name, attach, disk } = volume;
  const refuse = (message: string, hint?: string): Finding[] => [error("volumes", message, hint)];
  const { old, spec } = request;
  const kept = old?.parts.find((part) => part.disk && !part.goes && same(part.disk.name, name));
  if (kept && !attach && !same(kept.id, disk?.id))
    return refuse(
      `The new VM would not find the old one's disk ${name}`,
      `Give the volume \`attach: ${kept.id}\`.`,
    );
  if (!disk) return attach ? refuse(`There is no disk ${name} to attach`) : [];

  const others = attachedVms(disk, old?.vm);
  const foreign = !attach && whyNotOwn(disk, others, request);
  if (foreign) return refuse(foreign, FOREIGN_HINT);
  const fault = whyUnattachable(disk, spec);
  if (fault)
    return refuse(`The disk ${name} ${fault}`, "Put the VM where its disk is, or name another disk.");
  // The same run may be about to destroy that VM, and a create that fails loses nothing.
  if (request.replacing && others.length >= (disk.properties?.maxShares ?? 1))
    return refuse(
      `The disk ${name} is attached to the VM ${others.map(nameOf).join(", ")}`,
      "Detach it there first.",
    );
  const mismatch = whyUnmodifiable(disk, volume, request.replacing ? others : []);
  return mismatch ? refuse(`The disk ${name} ${mismatch}`, UNMODIFIABLE_HINT) : [];
}

export async function checkDisks(client: Client, request: CheckContext): Promise<Finding[]> {
  return (await expectedVolumes(client, request)).flatMap((volume) => checkVolume(volume, request));
}
