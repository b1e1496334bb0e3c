// Whether a VM's data disks can be made or attached, once the VM that it replaces has gone.
import type { Finding } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { nameOf, same } from "../../../api/ids.ts";
import type { Disk } from "../../../api/wire.ts";
import { MISSHAPEN_HINT, whyMisshapen } from "../../../model/modify-disk.ts";
import type { Inspection } from "../check/context.ts";
import { goes } from "./destroy-plan.ts";
import { error } from "./findings.ts";
import { findVolumes, holdersOf, isInherited, type Volume, whyForeign, whyUnattachable } from "./volumes.ts";

/** The volumes as the create will find them. */
export async function comingVolumes(client: Client, request: Inspection): Promise<Volume[]> {
  const fates = request.old?.fates ?? [];
  return (await findVolumes(client, request, request.old?.vm)).map((one) =>
    goes(fates, one.disk?.id) ? { ...one, disk: undefined } : one,
  );
}

/** Whether a disk that the profile does not say to attach is this machine's own. */
function checkOwnership(disk: Disk, others: string[], request: Inspection): Finding[] {
  const hint = "Rename the volume, or give it `attach: true`.";
  const fault = whyForeign({ ...disk, managedBy: undefined, managedByExtended: others }, request);
  if (fault) return [error("volumes", `The disk ${disk.name} ${fault}`, hint)];
  const held = holdersOf(disk).length > 0;
  // Salt tags nothing, but names a volume after its VM.
  const named = disk.name.toLowerCase().startsWith(`${request.name.toLowerCase()}-`);
  return held || named || isInherited(disk, request)
    ? []
    : [
        error(
          "volumes",
          `A disk named ${disk.name} exists already, and is not known to be ${request.name}'s`,
          hint,
        ),
      ];
}

export function checkVolume(volume: Volume, request: Inspection): Finding[] {
  const { name, attach, disk } = volume;
  const refuse = (message: string, hint?: string): Finding[] => [error("volumes", message, hint)];
  const { old, spec } = request;
  const stayer = old?.fates.find((fate) => fate.disk && !fate.goes && same(fate.disk.name, name));
  if (stayer && !attach && !same(stayer.id, disk?.id))
    return refuse(
      `The new VM would not find the old one's disk ${name}`,
      `Give the volume \`attach: ${stayer.id}\`.`,
    );
  if (!disk) return attach ? refuse(`There is no disk ${name} to attach`) : [];

  const others = holdersOf(disk).filter((id) => !same(id, old?.vm.id));
  const foreign = attach ? [] : checkOwnership(disk, others, request);
  if (foreign.length > 0) return foreign;
  const fault = whyUnattachable(disk, spec);
  if (fault)
    return refuse(`The disk ${name} ${fault}`, "Put the VM where its disk is, or name another disk.");
  // The same run may be about to destroy that VM, and a create that fails loses nothing.
  if (request.replacing && others.length >= (disk.properties?.maxShares ?? 1))
    return refuse(
      `The disk ${name} is attached to the VM ${others.map(nameOf).join(", ")}`,
      "Detach it there first.",
    );
  const misfit = whyMisshapen(disk, volume, request.replacing ? others : []);
  return misfit ? refuse(`The disk ${name} ${misfit}`, MISSHAPEN_HINT) : [];
}

export async function checkDisks(client: Client, request: Inspection): Promise<Finding[]> {
  return (await comingVolumes(client, request)).flatMap((volume) => checkVolume(volume, request));
}
