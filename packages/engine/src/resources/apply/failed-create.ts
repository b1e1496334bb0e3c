import { isDriverError, type Machine } from "@spindrift/core";
import { decodeMark, markName, type Owner } from "../../runtime/marks/mark.ts";
import { locationsOf } from "../wanted/wanted.ts";
import type { Creation } from "./create.ts";
import { destroyMachine, destroyTwin, NOT_FORGOTTEN } from "./destroy.ts";
import { type Holding, isHeldBy } from "./lease.ts";
import type { Task } from "./step.ts";

/** Keeps or removes a machine that failed, and says which. */
export async function abandon(
  task: Task,
  { wanted, onFailure, owner, inherited }: Creation,
  machine: Machine,
  holding: Holding,
): Promise<string> {
  const kept = `${machine.name} (id ${machine.id}) is kept, and the next run will finish it.`;
  if (onFailure === "keep" || wanted.protect) {
    await holding.release();
    return onFailure === "keep" ? kept : `${kept} It is protected, so it was not destroyed.`;
  }
  try {
    await holding.confirm();
    await holding.drop();
    const destruction = { ...inherited, settings: wanted.values, protect: wanted.protect, owner };
    const { kept: left = [] } = (await destroyMachine(task, machine, destruction)) ?? {};
    const remains = left.length > 0 ? ` Left in place: ${left.join(", ")}.` : "";
    return `${machine.name} (id ${machine.id}) was destroyed.${remains}`;
  } catch (error) {
    if (isDriverError(error) && error.code === NOT_FORGOTTEN) return task.session.explain(error);
    await holding.release();
    return `${kept} Destroying it failed too: ${task.session.explain(error)}`;
  }
}

/** Removes a new machine whose predecessor could not be destroyed, if that one is plainly unharmed. Says which. */
export async function abandonSuccessor(
  task: Task,
  owner: Owner,
  machine: Machine,
  holding: Holding,
  predecessor: Machine | undefined,
): Promise<string> {
  const successor = `The new machine (id ${machine.id})`;
  const kept = `${successor} is kept, unfinished. The next plan shows what becomes of it.`;
  try {
    if (predecessor && (await task.fleet.reread(predecessor))?.state === predecessor.state) {
      await holding.drop();
      await destroyTwin(task, machine, owner);
      return `${successor} was removed again.`;
    }
    await holding.release();
    return kept;
  } catch (error) {
    await holding.release();
    return `${kept} Removing it failed too: ${task.session.explain(error)}`;
  }
}

/** A create that reports failure may still have made the machine, or its disks. */
export async function clearFailedLaunch(
  task: Task,
  { wanted, namesakes, owner, predecessor, inherited }: Creation,
): Promise<void> {
  const { fleet } = task;
  try {
    const { machines } = await namesakes.fresh();
    const own = machines.find((machine) => isHeldBy(machine, owner));
    if (own && wanted.protect) return;
    if (own && predecessor) await destroyTwin(task, own, owner);
    else if (own)
      await destroyMachine(task, own, {
        ...inherited,
        settings: wanted.values,
        protect: wanted.protect,
        owner,
      });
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
