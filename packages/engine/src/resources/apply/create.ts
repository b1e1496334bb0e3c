import { DriverError, type JsonObject, type Machine, waitFor } from "@spindrift/core";
import { isGone } from "../../machines/minion-keys.ts";
import { listed } from "../../machines/query.ts";
import { reachable } from "../../machines/reach.ts";
import type { DeployRequest, RecordedMachine } from "../../runtime/deployer.ts";
import { decodeMark, type Mark, markName, type Owner } from "../../runtime/marks/mark.ts";
import { isPending, type Seen, see, survivor, UNREADABLE_MARK } from "../../runtime/marks/ownership.ts";
import type { Report } from "../../runtime/results.ts";
import { maskSecretFields } from "../../runtime/secrets/secret-fields.ts";
import { deployContext } from "../../runtime/session.ts";
import { isSameMachine, vanished } from "../api.ts";
import type { Wanted } from "../wanted/wanted.ts";
import { type Destruction, destroyTwin } from "./destroy.ts";
import { abandon, abandonSuccessor, clearFailedLaunch } from "./failed-create.ts";
import { launch, requireComplete } from "./launch.ts";
import { changesHands, claim, type Holding, hold, isHeldBy, MAX_ROUNDS, whenFree } from "./lease.ts";
import type { Namesakes } from "./listings.ts";
import { catchUp, digestOnResuming } from "./resumed.ts";
import { failure, type Task } from "./step.ts";
import { findWinningTwin } from "./twins.ts";

/** A full clone of a large disk is slow. */
const SETTLE_TIMEOUT_MS = 2 * 3_600_000;

export interface Creation {
  readonly wanted: Wanted;
  readonly stack: string | undefined;
  /** The digest of `wanted`, for the mark. */
  readonly made: string;
  readonly owner: Owner;
  readonly namesakes: Namesakes;
  /** A machine that this one replaces, and that is destroyed by `retire` only once this one exists. */
  readonly predecessor?: { readonly machine: Machine; retire(successor: Holding): Promise<void> } | undefined;
  /** In a replacement, what the plan said would stay. It stays if the new machine is destroyed too. */
  readonly inherited?: Pick<Destruction, "keep" | "successor"> | undefined;
  readonly allowPartial: boolean;
  readonly onFailure: "keep" | "destroy";
  master(): Promise<DeployRequest["master"]>;
}

/** Ends with one finished machine of the wanted name, whoever made it. Starts from `existing` if given. */
export async function createMachine(task: Task, creation: Creation, existing?: Machine): Promise<Report> {
  const { wanted, owner } = creation;
  const { session, fleet } = task;
  let known = existing ?? (await findExisting(task, creation));

  for (let round = 0; round < MAX_ROUNDS; round++) {
    let mark = markFor(creation, known, fleet.now());
    const resumed = known !== undefined;
    let held: Machine | undefined;
    if (known) {
      const current = await whenFree(task, known, owner);
      const seen = current && see(current, fleet.now());
      if (!seen) known = await findExisting(task, creation, "fresh");
      else if (isPending(seen)) {
        const { made } = seen.standing.mark ?? {};
        if (made) mark = { ...mark, made: await digestOnResuming(task, wanted, seen.machine, made) };
        held = await claim(task, seen.machine, mark, owner);
      } else if (seen.standing.kind === "unreadable")
        throw new DriverError("fatal", `${wanted.name}: ${UNREADABLE_MARK}`);
      else
        return {
          status: "unchanged",
          message: "finished by another run",
          machine: listed(session, fleet, seen.machine),
        };
    } else {
      task.stage("creating");
      task.stage("requesting");
      task.progress("requesting");
      known = await launch(task, { ...creation, mark }).catch(async (error: unknown) => {
        if (creation.onFailure === "destroy" && !task.signal.aborted) await clearFailedLaunch(task, creation);
        throw error;
      });
      if (isHeldBy(known, owner)) held = known;
    }
    if (!held) continue;

    const result = await finishHeld(task, creation, held, await hold(task, held, mark, owner), resumed);
    if ("status" in result) return result;
    known = result.machine;
  }
  throw changesHands(wanted.name);
}

function markFor({ wanted, stack, made }: Creation, machine: Machine | undefined, now: number): Mark {
  const decoded = decodeMark(machine?.mark);
  const earlier = typeof decoded === "object" ? decoded : undefined;
  return {
    name: markName(machine?.name ?? wanted.name),
    phase: "pending",
    stack: stack ?? earlier?.stack,
    protect: wanted.protect ?? earlier?.protect,
    at: earlier?.at ?? Math.round(now),
    made,
  };
}

/** The plan may have waited at a prompt, and another run may have been busy since. */
async function findExisting(
  { fleet }: Task,
  creation: Creation,
  age: "recent" | "fresh" = "recent",
): Promise<Machine | undefined> {
  const listing = await creation.namesakes[age]();
  const namesakes = (await fleet.confirm(listing.machines)).map((machine) => see(machine, fleet.now()));
  if (namesakes.length === 0) requireComplete(listing, creation);
  return (survivor(namesakes) ?? namesakes[0])?.machine;
}

/** Finishes a machine that this run holds, or removes it and returns the twin to go on with. */
async function finishHeld(
  task: Task,
  creation: Creation,
  held: Machine,
  holding: Holding,
  resumed: boolean,
): Promise<Report | Seen> {
  let { predecessor } = creation;
  try {
    const twin = await findWinningTwin(holding.task, creation, held);
    if (twin) {
      task.progress("removing a duplicate: another run made the same machine");
      await holding.confirm();
      await holding.drop();
      // Only an earlier run can have begun to deploy it.
      await (resumed ? destroyTwin(task, held, creation.owner) : task.fleet.destroy(held, {}));
      return twin;
    }
    if (predecessor) await untilSettled(holding.task, held);
    await predecessor?.retire(holding);
    predecessor = undefined;
    const { machine, deployed } = await bringUp(holding, creation, held, resumed);
    const mark = await holding.complete();
    task.stage("created", machine.id);
    return { status: "done", machine: listed(task.session, task.fleet, { ...machine, mark }), deployed };
  } catch (error) {
    if (task.signal.aborted || holding.isLost()) {
      await holding.release();
      throw error;
    }
    const fate = predecessor
      ? await abandonSuccessor(task, creation.owner, held, holding, resumed ? undefined : predecessor.machine)
      : await abandon(task, { ...creation, onFailure: resumed ? "keep" : creation.onFailure }, held, holding);
    const failed = failure(task.session, error);
    return { ...failed, message: `${failed.message}\n${fate}` };
  }
}

/** A machine that was found in a listing, and not returned by its create, may yet fail to come up. */
async function untilSettled({ session, fleet, signal }: Task, machine: Machine): Promise<void> {
  const look = async (): Promise<true | undefined> =>
    ((await fleet.reread(machine)) ?? vanished(machine)).state !== "pending" || undefined;
  const what = `the new ${machine.name} to come up`;
  await waitFor(look, { what, clock: session.clock, signal, timeoutMs: SETTLE_TIMEOUT_MS });
}

async function bringUp(
  holding: Holding,
  { wanted, master }: Creation,
  held: Machine,
  resumed: boolean,
): Promise<{ machine: Machine; deployed: JsonObject | undefined }> {
  const { task, confirm } = holding;
  const { session, fleet, signal, progress } = task;
  const start = wanted.deploy || wanted.power !== "stopped";
  progress("finishing");
  let machine = await fleet.finish(held, wanted.spec, start);
  if (resumed) machine = await catchUp(holding, wanted, machine);
  if (start && machine.state !== "running" && fleet.supports.power)
    machine = await fleet.power(machine, "start");

  let deployed: JsonObject | undefined;
  if (wanted.deploy && session.deployer) {
    await confirm();
    progress("deploying");
    const request = {
      ...reachable(session, fleet.connection, machine, wanted),
      master: await master(),
      isGone: async (other: RecordedMachine) =>
        other.scope === held.scope && !isSameMachine(held, other) && isGone(fleet, other),
    };
    const context = deployContext(session, wanted.name);
    deployed = maskSecretFields(
      session.masker,
      await session.deployer.deploy(context, { ...request, wanted: wanted.config, signal, progress }),
    );
    machine = (await fleet.reread(machine)) ?? machine;
  }
  if (wanted.power === "stopped" && machine.state !== "stopped") machine = await fleet.power(machine, "stop");
  return { machine, deployed };
}
