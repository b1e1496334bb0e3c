import { isDriverError, type Machine } from "@spindrift/core";
import { decodeMark, markName } from "../marks.ts";
import { locationsOf } from "../wanted.ts";
import type { Creation } from "./create.ts";
import { destroyMachine, NOT_FORGOTTEN } from "./destroy.ts";
import { type Holding, isHeldBy } from "./lease.ts";
import type { Task } from "./task.ts";

/** Keeps or removes a machine that failed, and says which. */
export async function abandon(
  task: Task,
  { wanted, onFailure }: Creation,
  machine: Machine,
  holding: Holding,
): Promise<string> {
  const kept = `${machine.name} (id ${machine.id}) is kept, and the next run will finish it.`;
  if (onFailure === "keep" || wanted.protect) {
    await holding.release();
    return onFailure === "keep" ? kept : `${kept} It is protected, so it was not destroyed.`;
  }
  try {
    await holding.drop();
    await destroyMachine(task, machine, { settings: wanted.values });
    return `${machine.name} (id ${machine.id}) was destroyed.`;
  } catch (error) {
    if (isDriverError(error) && error.code === NOT_FORGOTTEN) return task.session.explain(error);
    await holding.release();
    return `${kept} Destroying it failed too: ${task.session.explain(error)}`;
  }
}

/** A create that reports failure may still have made the machine, or its disks. */
export async function clearFailedLaunch(task: Task, { wanted, census, owner }: Creation): Promise<void> {
  const { fleet } = task;
  try {
    const { machines } = await census.fresh(wanted.name);
    const own = machines.find((machine) => isHeldBy(machine, owner));
    if (own && wanted.protect) return;
    if (own) await destroyMachine(task, own, { settings: wanted.values });
    for (const leftover of await fleet.leftovers({
      locations: locationsOf([wanted]),
      names: [wanted.name],
      detail: true,
    })) {
      const mark = decodeMark(leftover.mark);
      const ours =
        typeof mark === "object" && mark.lease?.run === owner.run && mark.name === markName(wanted.name);
      if (ours) await fleet.discard(leftover);
    }
  } catch (error) {
    fleet.connection.log.warn(`Clearing up after ${wanted.name} failed: ${task.session.explain(error)}`);
  }
}
