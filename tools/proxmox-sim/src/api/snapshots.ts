import { fail } from "../errors.ts";
import { setPower } from "../model/config.ts";
import { disksOf, stateVolume } from "../model/disks.ts";
import { holdLock } from "../model/tasks.ts";
import { isOn, seconds } from "../model/values.ts";
import { checkUnlocked, type Guest, type Row, type Snapshot, taskType } from "../model/world.ts";
import { type Call, GUEST_TYPES, guestRoute, guestTask, type Route, required } from "./route.ts";

function list(_call: Call, guest: Guest): Row[] {
  const rows = guest.snapshots.map(({ name, description, time, withMemory, config }) => {
    const vmstate = guest.type === "qemu" ? Number(withMemory) : undefined;
    return { name, description, vmstate, snaptime: time, parent: config.parent };
  });
  const running = Number(guest.status !== "stopped");
  return [...rows, { name: "current", description: "You are here!", running, parent: guest.config.parent }];
}

function take(call: Call, guest: Guest): string {
  const name = required(call, "snapname");
  if (name === "current" || name === "pending") fail(`unable to use snapshot name '${name}' (reserved name)`);
  return guestTask(call, guest, taskType(guest.type, "snapshot"), function* () {
    checkUnlocked(guest);
    if (isOn(guest.config.template)) fail("you can't take a snapshot if it's a template");
    if (guest.snapshots.some((each) => each.name === name)) fail(`snapshot name '${name}' already used`);
    yield* holdLock(guest, "snapshot", 2000);
    const withMemory = isOn(call.params.vmstate) && guest.status !== "stopped";
    const settings = Object.entries(guest.config).filter(([key]) => !key.startsWith("unused"));
    guest.snapshots.push({
      name,
      description: call.params.description ?? "",
      time: seconds(call.world.clock.now()),
      withMemory,
      config: { ...Object.fromEntries(settings), ...(withMemory && { vmstate: stateVolume(guest, name) }) },
    });
    guest.config.parent = name;
  });
}

function named({ params: { snapname } }: Call, guest: Guest): Snapshot {
  checkUnlocked(guest);
  return (
    guest.snapshots.find(({ name }) => name === snapname) ?? fail(`snapshot '${snapname}' does not exist`)
  );
}

function remove(call: Call, guest: Guest): string {
  return guestTask(call, guest, taskType(guest.type, "delsnapshot"), function* () {
    const snapshot = named(call, guest);
    yield* holdLock(guest, "snapshot-delete", 2000);
    guest.snapshots = guest.snapshots.filter((each) => each !== snapshot);
    for (const { config } of [guest, ...guest.snapshots].filter(
      (each) => each.config.parent === snapshot.name,
    )) {
      if (snapshot.config.parent) config.parent = snapshot.config.parent;
      else delete config.parent;
    }
  });
}

function rollBack(call: Call, guest: Guest): string {
  return guestTask(call, guest, taskType(guest.type, "rollback"), function* () {
    const snapshot = named(call, guest);
    setPower(call.world, guest, "stopped");
    yield* holdLock(guest, "rollback", 3000);
    // A rollback keeps the description and the unused disks, which those added since the snapshot join.
    const { description: _then, vmstate: _memory, ...restored } = snapshot.config;
    const { description } = guest.config;
    const attached = disksOf(restored).map(({ volid }) => volid);
    const unused = disksOf(guest.config)
      .filter(({ volid }) => !attached.includes(volid))
      .map(({ volid }, index) => [`unused${index}`, volid]);
    guest.config = {
      ...restored,
      ...Object.fromEntries(unused),
      ...(description && { description }),
      parent: snapshot.name,
    };
    guest.pending = {};
    if (snapshot.withMemory || isOn(call.params.start)) setPower(call.world, guest, "running");
  });
}

export const snapshotRoutes: readonly Route[] = GUEST_TYPES.flatMap((type) => [
  guestRoute(type, "GET /snapshot", "VM.Audit", list),
  guestRoute(type, "POST /snapshot", "VM.Snapshot", take),
  guestRoute(type, "DELETE /snapshot/{snapname}", "VM.Snapshot", remove),
  guestRoute(type, "POST /snapshot/{snapname}/rollback", "VM.Snapshot", rollBack),
]);
