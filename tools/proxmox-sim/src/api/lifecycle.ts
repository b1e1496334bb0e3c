import { badParameters, fail } from "../errors.ts";
import { setPower } from "../model/config.ts";
import {
  changeDisk,
  convertToTemplate,
  disksOf,
  findStorage,
  localDisk,
  ownVolumes,
} from "../model/disks.ts";
import { holdLock } from "../model/tasks.ts";
import { isOn } from "../model/values.ts";
import { checkUnlocked, type Guest, label, taskType } from "../model/world.ts";
import { forget } from "./memberships.ts";
import {
  type Call,
  checkTargetNode,
  GUEST_TYPES,
  guestRoute,
  guestTask,
  type Route,
  required,
} from "./route.ts";

function destroy(call: Call, guest: Guest): string {
  const { world, params } = call;
  const check = (): void => {
    if (isOn(guest.config.protection)) fail(`can't remove ${label(guest)} - protection mode enabled`);
    if (guest.ha && !isOn(params.purge)) {
      fail(`unable to remove ${label(guest)} - used in HA resources and purge parameter not set.`);
    }
    const job = world.replicationJobs.find((each) => each.guest === guest.vmid);
    if (job && !isOn(params.purge)) fail(`There is a replication job '${job.id}' for guest '${guest.vmid}'`);
    const hibernated = guest.type === "qemu" && guest.config.lock === "suspended";
    if (!isOn(params.skiplock) && !hibernated) checkUnlocked(guest);
    if (guest.status === "stopped") return;
    if (guest.type === "qemu") fail(`${label(guest)} is running - destroy failed`);
    if (!isOn(params.force)) fail(`unable to destroy ${label(guest)} - container is running`);
  };
  check();
  return guestTask(call, guest, taskType(guest.type, "destroy"), function* () {
    check();
    const inUse = [...world.guests.values()].flatMap(({ config }) => disksOf(config));
    const base = disksOf(guest.config).find(({ volid }) =>
      inUse.some((disk) => disk.volid.startsWith(`${volid}/`)),
    );
    if (base) fail(`base volume '${base.volid}' is still in use by linked cloned`);
    yield* holdLock(guest, "destroyed", 2000);
    if (world.guests.get(guest.vmid) === guest) world.guests.delete(guest.vmid);
    const gone = new Set(ownVolumes(guest).map(({ volid }) => volid));
    const all = isOn(params["destroy-unreferenced-disks"]);
    world.volumes = world.volumes.filter(
      ({ volid, vmid, node = guest.node }) =>
        !gone.has(volid) && !(all && vmid === guest.vmid && node === guest.node),
    );
    forget(world, guest, isOn(params.purge));
  });
}

function migrate(call: Call, guest: Guest): string {
  const { world, params } = call;
  const target = required(call, "target");
  const storage = params.targetstorage ?? params["target-storage"];
  const up = guest.status !== "stopped";
  if (target === guest.node) badParameters({ target: "target is local node." });
  checkTargetNode(world, target);
  checkUnlocked(guest);
  if (storage && storage !== "1") findStorage(world, storage);
  if (up && guest.type === "qemu" && !isOn(params.online)) fail("can't migrate running VM without --online");
  if (up && guest.type === "lxc" && !isOn(params.restart)) {
    fail("can't migrate running container without --online or --restart");
  }
  return guestTask(call, guest, guest.type === "qemu" ? "qmigrate" : "vzmigrate", function* ({ log }) {
    const abort = (reason: string): never => {
      log.push(`ERROR: ${reason}`);
      return fail("migration aborted");
    };
    const local = disksOf(guest.config).filter((disk) => !findStorage(world, disk.storage).shared);
    if (up && guest.type === "qemu" && local.length > 0 && !isOn(params["with-local-disks"])) {
      abort("can't live migrate attached local disks without with-local-disks option");
    }
    const linked = local.find(({ volid }) => /base-.*\/vm-/.test(volid));
    if (linked) abort(`can't migrate '${linked.volid}' as it's a clone`);
    yield* holdLock(guest, "migrate", localDisk(world, guest.config) ? 15_000 : 3000);
    for (const { key, volid } of storage && storage !== "1" ? local : []) {
      guest.config[key] = changeDisk(guest.config[key], { "": volid.replace(/^[^:]+/, `${storage}`) });
    }
    guest.node = target;
    if (up && guest.type === "lxc") setPower(world, guest, "running");
  });
}

function makeTemplate(call: Call, guest: Guest): string | undefined {
  checkUnlocked(guest);
  if (guest.snapshots.length > 0)
    fail(`unable to create template, because ${label(guest)} contains snapshots`);
  if (guest.status !== "stopped") fail(`you can't convert ${label(guest)} to a template if it is running`);
  const upid = guestTask(call, guest, taskType(guest.type, "template"), function* () {
    yield 1000;
    convertToTemplate(guest);
  });
  return guest.type === "qemu" ? upid : undefined;
}

export const lifecycleRoutes: readonly Route[] = GUEST_TYPES.flatMap((type) => [
  guestRoute(type, "DELETE", "VM.Allocate", destroy),
  guestRoute(type, "POST /migrate", "VM.Migrate", migrate),
  guestRoute(type, "POST /template", "VM.Allocate", makeTemplate),
]);
