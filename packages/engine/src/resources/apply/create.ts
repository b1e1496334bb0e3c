import { DriverError, type Resource, waitFor } from "@spindrift/core";
import { type Mark, markName, readableMark } from "../../runtime/marks/mark.ts";
import { UNREADABLE_MARK } from "../../runtime/marks/ownership.ts";
import { isMachine, kindOf } from "../../runtime/names.ts";
import type { StepReport } from "../../runtime/results.ts";
import type { ObservedResource } from "../api.ts";
import type { ActiveLease, StepContext } from "../lifecycle.ts";
import { isPending, survivor } from "../observe/namesakes.ts";
import { noteLocation } from "../observe/outliers.ts";
import { reported, unchanged } from "../records.ts";
import type { Creation } from "./creation.ts";
import { destroyTwin } from "./destroy.ts";
import { abandon, abandonSuccessor, clearFailedLaunch } from "./failed-create.ts";
import { digestOnResuming, finishResource } from "./finish.ts";
import { launch, requireComplete } from "./launch.ts";
import { changesHands, claim, isLeasedTo, keepLease, MAX_ROUNDS, whenFree } from "./lease.ts";
import { failure } from "./step.ts";
import { findWinningTwin } from "./twins.ts";

/** A full clone of a large disk is slow. */
const SETTLE_TIMEOUT_MS = 2 * 3_600_000;

/** Ends with one finished resource of the wanted name, whoever made it. Starts from `existing` if given. */
export async function createResource(
  context: StepContext,
  creation: Creation,
  existing?: Resource,
): Promise<StepReport> {
  const { wanted } = creation;
  const { api, owner } = context;
  let known = existing ?? (await findExisting(context, creation));

  for (let round = 0; round < MAX_ROUNDS; round++) {
    let mark = markFor(creation, known, api.now());
    const resumed = known !== undefined && !isEnrolled(creation, known);
    let claimed: Resource | undefined;
    if (known) {
      const current = await whenFree(context, known);
      const observed = current && api.observe(current);
      if (!observed) known = await findExisting(context, creation, "fresh");
      else if (isPending(observed) || isEnrolled(creation, observed.resource)) {
        const { made } = observed.ownership.mark ?? {};
        if (made) mark = { ...mark, made: await digestOnResuming(context, wanted, observed.resource, made) };
        claimed = await claim(context, observed.resource, mark);
      } else if (observed.ownership.state === "unreadable")
        throw new DriverError("fatal", `${wanted.name}: ${UNREADABLE_MARK}`);
      else return unchanged(api, observed.resource, "finished by another run");
    } else {
      context.stage("creating");
      context.stage("requesting");
      context.progress("requesting");
      known = await launch(context, creation, mark).catch(async (error: unknown) => {
        if (creation.onFailure === "destroy" && !context.signal.aborted)
          await clearFailedLaunch(context, creation);
        throw error;
      });
      if (isLeasedTo(known, owner)) claimed = known;
    }
    if (!claimed) continue;
    noteLocation(api, wanted, claimed);

    const lease = await keepLease(context, claimed, mark);
    const result = await finishLeased(context, creation, claimed, lease, resumed);
    if ("status" in result) return result;
    known = result.resource;
  }
  throw changesHands(wanted.name);
}

function isEnrolled({ enrol }: Creation, { id, mark }: Resource): boolean {
  return id === enrol && mark === undefined;
}

function markFor({ wanted, stack, made }: Creation, resource: Resource | undefined, now: number): Mark {
  const earlier = readableMark(resource?.mark);
  return {
    name: markName(resource ?? wanted),
    phase: "pending",
    stack: stack ?? earlier?.stack,
    protect: wanted.protect ?? earlier?.protect,
    at: earlier?.at ?? Math.round(now),
    made,
  };
}

/** The plan may have waited at a prompt, and another run may have been busy since. */
async function findExisting(
  { api }: StepContext,
  creation: Creation,
  age: "recent" | "fresh" = "recent",
): Promise<Resource | undefined> {
  const listing = await creation.namesakes[age]();
  const namesakes = (await api.stillExisting(listing.resources)).map((resource) => api.observe(resource));
  if (namesakes.length === 0) requireComplete(listing, creation);
  return (survivor(namesakes) ?? namesakes[0])?.resource;
}

/** Finishes a resource whose lease this run has, or removes it and returns the twin to go on with. */
async function finishLeased(
  context: StepContext,
  creation: Creation,
  claimed: Resource,
  lease: ActiveLease,
  resumed: boolean,
): Promise<StepReport | ObservedResource> {
  let { predecessor } = creation;
  try {
    // What something else made is never ours to remove.
    const isOurs = claimed.id !== creation.enrol;
    const twin = isOurs && (await findWinningTwin(lease.context, creation.namesakes, claimed));
    if (twin) {
      context.progress(`removing a duplicate: another run made the same ${kindOf(claimed)}`);
      await lease.confirm();
      await lease.drop();
      // Only an earlier run can have begun to deploy it.
      await (resumed ? destroyTwin(context, claimed) : context.api.destroy(claimed, {}));
      return twin;
    }
    if (predecessor) await untilSettled(lease.context, claimed);
    await predecessor?.retire(lease);
    predecessor = undefined;
    context.progress("finishing");
    const request = { wanted: creation.wanted, master: creation.master, resumed };
    const { finish = finishResource } = context.lifecycle;
    const { resource, deployed } = await finish(lease, claimed, request);
    const mark = await lease.complete();
    context.stage("created", resource.id);
    return { status: "done", ...reported(context.api, { ...resource, mark }), deployed };
  } catch (error) {
    if (context.signal.aborted || lease.isLost()) {
      await lease.release();
      throw error;
    }
    const onFailure = resumed || claimed.id === creation.enrol ? "keep" : creation.onFailure;
    const fate = predecessor
      ? await abandonSuccessor(context, claimed, lease, resumed ? undefined : predecessor.resource)
      : await abandon(context, { ...creation, onFailure }, claimed, lease);
    const failed = failure(context.session, error);
    return { ...failed, message: `${failed.message}\n${fate}` };
  }
}

/** A resource that was found in a listing, and not returned by its create, may yet fail to come up. */
async function untilSettled({ session, api, signal }: StepContext, resource: Resource): Promise<void> {
  async function look(): Promise<true | undefined> {
    const current = await api.refresh(resource);
    return !isMachine(current) || current.state !== "pending" || undefined;
  }
  const what = `the new ${resource.name} to come up`;
  await waitFor(look, { what, clock: session.clock, signal, timeoutMs: SETTLE_TIMEOUT_MS });
}
