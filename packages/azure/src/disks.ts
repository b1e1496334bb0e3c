// Whether a VM's data disks can be made or attached, once any VM of its name has gone.
import type { CheckRequest, Finding } from "@spindrift/core";
import { type Client, find } from "./client.ts";
import { takesAlong } from "./destroy.ts";
import { error, findOldVm } from "./findings.ts";
import { idIn, nameOf } from "./ids.ts";
import type { Spec } from "./spec.ts";
import { type DataDisk, dataDisks } from "./vm-body.ts";
import { diskRecord } from "./wire.ts";

type Request = CheckRequest<Spec>;

async function checkDisk(client: Client, wanted: DataDisk, request: Request): Promise<Finding[]> {
  const path =
    wanted.managedDisk.id ?? idIn(client.group(request.spec.resource_group), "disks", wanted.name ?? "");
  const name = nameOf(path);
  const refuse = (message: string, hint?: string): Finding[] => [error("volumes", message, hint)];
  const attach = wanted.createOption === "Attach";
  const disk = await find(client, { path }, diskRecord, request);
  if (!disk) return attach ? refuse(`There is no disk ${name} to attach`) : [];

  // A VM that is about to be replaced may take its disks with it. One that Salt made usually leaves them.
  const owner = disk.managedBy;
  const old = await findOldVm(client, owner, request);
  const goes = old !== undefined && takesAlong(client, old, path);
  if (!attach) {
    const hint = "Delete it, rename the volume, or give it `attach: true`.";
    return goes ? [] : refuse(`A disk named ${name} exists already`, hint);
  }
  if (goes) {
    return refuse(
      `The disk ${name} would be deleted with the old VM, so it cannot be attached`,
      `To keep it, first destroy ${request.name} with delete_data_disks=False.`,
    );
  }
  // The same run may be about to destroy that VM, and a create that fails loses nothing.
  if (!request.replacing || !owner || old || (disk.properties?.maxShares ?? 1) > 1) return [];
  return refuse(`The disk ${name} is attached to the VM ${nameOf(owner)}`, "Detach it there first.");
}

export async function checkDisks(client: Client, request: Request): Promise<Finding[]> {
  const disks = dataDisks(client, request.name, request.spec);
  return (await Promise.all(disks.map((disk) => checkDisk(client, disk, request)))).flat();
}
