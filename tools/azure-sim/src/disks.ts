import * as z from "zod";
import { type Disk, tags } from "./model.ts";
import { accepted } from "./operations.ts";
import { GROUP, ok, page, parseBody, Refusal, type Route, route, SUBSCRIPTION } from "./protocol.ts";
import { groupIdOf, nameOf, same, type World } from "./world.ts";

const DISKS = "providers/Microsoft.Compute/disks";
const DISK = `${GROUP}/${DISKS}/{name}`;

function showDisk(world: World, disk: Disk): { id: string } {
  const { id, location, zones, sku = "Standard_LRS", maxShares, uniqueId, provisioningState } = disk;
  const holders = world.vmsUsing(id).map((vm) => vm.id);
  const shown = {
    id,
    name: nameOf(id),
    location,
    zones,
    tags: disk.tags,
    sku: { name: sku },
    managedBy: holders[0],
    managedByExtended: maxShares && holders,
    properties: {
      provisioningState,
      uniqueId,
      maxShares,
      diskSizeGB: disk.sizeGb,
      diskState: holders.length > 0 ? "Attached" : "Unattached",
      creationData: { createOption: "Empty" },
    },
  };
  return shown;
}

export function checkAttach(
  world: World,
  id: string,
  vm: { location: string; zones?: string[] | undefined },
): void {
  const disk = world.disks.referenced(id);
  if (world.vmsUsing(id).length >= (disk.maxShares ?? 1))
    throw new Refusal(409, "OperationNotAllowed", `${id} is attached.`);
  if (!same(disk.location, vm.location)) throw new Refusal(404, "NotFound", `Disk ${id} is not found.`);
  if (!disk.sku?.endsWith("_ZRS") && disk.zones?.[0] !== vm.zones?.[0])
    throw new Refusal(400, "BadRequest", `Disk ${id} is not in the same zone as the VM.`);
}

export const diskRoutes: readonly Route[] = [
  route("Disks_ListAll", "GET", `${SUBSCRIPTION}/${DISKS}`, (call) =>
    page(
      call,
      call.world.disks.all().map((disk) => showDisk(call.world, disk)),
    ),
  ),
  route("Disks_ListByResourceGroup", "GET", `${GROUP}/${DISKS}`, (call) =>
    page(
      call,
      call.world.disks.all(groupIdOf(call.path)).map((disk) => showDisk(call.world, disk)),
    ),
  ),
  route("Disks_Get", "GET", DISK, ({ world, path }) => ok(showDisk(world, world.disks.get(path)))),
  route("Disks_Update", "PATCH", DISK, ({ world, path, body }) => {
    const disk = world.disks.get(path);
    disk.tags = parseBody(z.object({ tags }), body).tags ?? disk.tags;
    return ok(showDisk(world, disk));
  }),
  route("Disks_Delete", "DELETE", DISK, (call) => {
    const { world, path } = call;
    const resource = world.disks.find(path);
    if (!resource) return { status: 204 };
    if (world.vmUsing(path))
      throw new Refusal(409, "OperationNotAllowed", `Disk ${nameOf(path)} is attached.`);
    return accepted(call, { resource, state: "Deleting", seconds: 5, done: () => world.disks.delete(path) });
  }),
];
