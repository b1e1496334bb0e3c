import { isDriverError, type Resource } from "@spindrift/core";
import { markName, readableMark } from "../../runtime/marks/mark.ts";
import { isMachine, kindOf } from "../../runtime/names.ts";
import type { ActiveLease, StepContext } from "../lifecycle.ts";
import { locationsOf } from "../wanted/wanted.ts";
import type { Creation } from "./creation.ts";
import { type Destruction, destroyResource, destroyTwin, NOT_FORGOTTEN } from "./destroy.ts";
import { isLeasedTo } from "./lease.ts";

function destructionOf({ wanted, inherited }: Creation): Destruction {
  return { ...inherited, settings: wanted.values, protect: wanted.protect };
}

/** Keeps or removes a resource that failed, and says which. */
export async function abandon(
  context: StepContext,
  creation: Creation,
  resource: Resource,
  lease: ActiveLease,
): Promise<string> {
  const { wanted, onFailure } = creation;
  const kept = `${resource.name} (id ${resource.id}) is kept, and the next run will finish it.`;
  if (onFailure === "keep" || wanted.protect) {
    await lease.release();
    return onFailure === "keep" ? kept : `${kept} It is protected, so it was not destroyed.`;
  }
  try {
    await lease.confirm();
    await lease.drop();
    const { kept: left = [] } = (await destroyResource(context, resource, destructionOf(creation))) ?? {};
    const remains = left.length > 0 ? ` Left in place: ${left.join(", ")}.` : "";
    return `${resource.name} (id ${resource.id}) was destroyed.${remains}`;
  } catch (error) {
    if (isDriverError(error) && error.code === NOT_FORGOTTEN) return context.session.explain(error);
    await lease.release();
    return `${kept} Destroying it failed too: ${context.session.explain(error)}`;
  }
}

/** Removes a new resource whose predecessor could not be destroyed, if that one is plainly unharmed. Says which. */
export async function abandonSuccessor(
  context: StepContext,
  resource: Resource,
  lease: ActiveLease,
  predecessor: Resource | undefined,
): Promise<string> {
  const successor = `The new ${kindOf(resource)} (id ${resource.id})`;
  const kept = `${successor} is kept, unfinished. The next plan shows what becomes of it.`;
  try {
    const old = predecessor && (await context.api.reread(predecessor));
    if (old && (!isMachine(old) || (isMachine(predecessor) && old.state === predecessor.state))) {
      await lease.drop();
      await destroyTwin(context, resource);
      return `${successor} was removed again.`;
    }
    await lease.release();
    return kept;
  } catch (error) {
    await lease.release();
    return `${kept} Removing it failed too: ${context.session.explain(error)}`;
  }
}

/** A create that reports failure may still have made the resource, or its disks. */
export async function clearFailedLaunch(context: StepContext, creation: Creation): Promise<void> {
  const { wanted, namesakes, predecessor } = creation;
  const { api, owner } = context;
  try {
    const { resources } = await namesakes.fresh();
    const own = resources.find((resource) => isLeasedTo(resource, owner));
    if (own && wanted.protect) return;
    if (own && predecessor) await destroyTwin(context, own);
    else if (own) await destroyResource(context, own, destructionOf(creation));
    const query = { locations: locationsOf([wanted]), names: [wanted.name], detail: true };
    for (const leftover of await api.leftovers(query)) {
      const mark = readableMark(leftover.mark);
      if (mark?.lease?.run === owner.run && mark.name === markName(wanted)) await api.discard(leftover);
    }
  } catch (error) {
    api.connection.log.warn(`Clearing up after ${wanted.name} failed: ${context.session.explain(error)}`);
  }
}
