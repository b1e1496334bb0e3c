import { type Change, DriverError, type Machine } from "@spindrift/core";
import { listed } from "../../machines/query.ts";
import { digest, encodeMark, type Mark, markName, type Owner } from "../../runtime/marks/mark.ts";
import { type Seen, see } from "../../runtime/marks/ownership.ts";
import type { Report } from "../../runtime/results.ts";
import { vanished } from "../api.ts";
import { differences } from "../observe/compare.ts";
import { nameKey } from "../observe/namesakes.ts";
import { wantedPower } from "../plan/changes.ts";
import type { PlannedChange, PlanOptions } from "../plan/plan.ts";
import { digestOf } from "../wanted/fixed-edits.ts";
import type { Wanted } from "../wanted/wanted.ts";
import { changesHands, claim, type Holding, hold, MAX_ROUNDS, whenFree } from "./lease.ts";
import type { Task } from "./step.ts";
import { verified } from "./verify.ts";

export interface Update {
  readonly wanted: Wanted;
  readonly owner: Owner;
  readonly options: PlanOptions;
  readonly planned: readonly PlannedChange[];
}

/** What a finished machine's mark is to say, once no run is at work on it. */
export function finishedMark(
  { machine, standing: { mark: stored, protect } }: Seen,
  wanted: Pick<Mark, "stack" | "protect" | "made">,
): Mark {
  return {
    name: markName(machine.name),
    phase: "done",
    stack: wanted.stack ?? stored?.stack,
    protect: wanted.protect ?? (protect || stored?.protect),
    adopted: stored ? stored.adopted : true,
    id: digest(machine.id),
    made: stored?.made ?? wanted.made,
  };
}

/** Makes the planned changes that wait for nothing, as far as they are still needed, as the machine's only writer. */
export async function updateMachine(task: Task, update: Update, planned: Machine): Promise<Report> {
  const { session, fleet } = task;
  const { wanted, owner, options } = update;
  const done = async (): Promise<Report> => {
    const current = (await fleet.reread(planned)) ?? vanished(planned);
    return { status: "done", changes: update.planned, machine: listed(session, fleet, current) };
  };

  let started = false;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const machine = (await whenFree(task, planned, owner)) ?? vanished(planned);
    const seen = see(machine, fleet.now());
    const { kind, mark: stored } = seen.standing;
    const renamed = nameKey(fleet.supports, machine.name) !== nameKey(fleet.supports, wanted.name);
    if (renamed || (kind !== "done" && !(kind === "unmarked" && options.adopt))) {
      throw new DriverError("conflict", `${wanted.name} was renamed or marked anew after the plan`, {
        hint: "Plan again.",
      });
    }
    // Nothing says what a machine without a digest was made from, so edits are noticed from now on.
    const made = stored?.made ?? (await digestOf(session, fleet.connection, wanted));
    const mark = finishedMark(seen, { stack: options.stack, protect: wanted.protect, made });
    const { changes, restart, target } = await workOn(task, update, seen);
    const switching = !started && target !== undefined && target !== machine.state;
    // A start or a new mark is one write and needs no lease, which a hibernated guest could not be given.
    if (changes.length === 0 && !(switching && target === "stopped")) {
      const marking = machine.mark !== encodeMark({ ...mark, made: stored?.made });
      if (!switching && !marking && !started)
        return { status: "unchanged", message: "already changed", machine: listed(session, fleet, machine) };
      if (switching) {
        task.progress("starting");
        await fleet.power(machine, "start");
        started = true;
        // A start is slow, and another run may have written the mark meanwhile.
        if (marking) continue;
      } else if (marking) await fleet.mark(machine, encodeMark(mark));
      return done();
    }

    // If this run dies with the machine stopped, the mark tells the next one to start it.
    const unsettled = { ...mark, restart: restart || stored?.restart };
    const held = await claim(task, machine, unsettled, owner);
    if (!held) continue;
    const holding = await hold(task, held, unsettled, owner);
    try {
      await change(holding, update, see(held, fleet.now()));
      await holding.complete();
    } catch (error) {
      await holding.release();
      throw error;
    }
    return done();
  }
  throw changesHands(wanted.name);
}

interface Work {
  readonly changes: readonly Change[];
  /** The machine must be stopped for them. */
  readonly restart: boolean;
  /** The state to leave it in. */
  readonly target: "running" | "stopped" | undefined;
}

async function workOn({ fleet }: Task, { wanted, options, planned }: Update, seen: Seen): Promise<Work> {
  const { machine, standing } = seen;
  // The plan's values are masked and may be stale, so it only says which fields were agreed to.
  const agreed = new Map(planned.filter(({ waitsFor }) => !waitsFor).map((change) => [change.field, change]));
  const changes = (await differences(fleet, machine, wanted)).filter(
    ({ field, needs }) => agreed.has(field) && (needs === undefined || needs === agreed.get(field)?.needs),
  );
  const power = wantedPower(wanted, seen);
  const restart = machine.state !== "stopped" && changes.some(({ needs }) => needs === "restart");
  if (restart && !options.restart && power !== "stopped" && !standing.mark?.restart) {
    throw new DriverError("conflict", `${wanted.name} was started after the plan`, {
      hint: "Plan again, or pass --restart.",
    });
  }
  return { changes, restart, target: power ?? (restart ? "running" : undefined) };
}

async function change(holding: Holding, update: Update, seen: Seen): Promise<void> {
  // Asked again, since only what is read under the lease stays true.
  const work = await workOn(holding.task, update, seen);
  const write = (): Promise<void> => carryOut(holding, update, seen, work);
  // The check follows the start, since a provider may hold a change as pending until then.
  if (work.changes.length > 0) await verified(holding, update.wanted, { ...work, ...seen }, write);
  else await write();
}

async function carryOut(
  holding: Holding,
  update: Update,
  seen: Seen,
  { changes, restart, target }: Work,
): Promise<void> {
  const { session, fleet, progress, signal } = holding.task;
  let { machine } = seen;
  const bringTo = async (state: "running" | "stopped"): Promise<void> => {
    progress(state === "running" ? "starting" : "stopping");
    const { protect } = update.wanted;
    machine = await fleet.power(machine, state === "running" ? "start" : "stop", { protect });
  };
  const settle = async (): Promise<void> => {
    if (target && machine.state !== target) await bringTo(target);
  };

  if (restart && !seen.standing.mark?.restart) await holding.amend({ restart });
  try {
    if (restart) await bringTo("stopped");
    if (changes.length > 0) {
      progress(`changing ${changes.map(({ field }) => field).join(", ")}`);
      await fleet.update(machine, update.wanted.spec, changes);
    }
  } catch (error) {
    if (!restart || signal.aborted) throw error;
    // A refused change must not become an outage. A stop that failed may yet take effect, so its mark stays.
    const stopFailed = machine.state !== "stopped" && target === "running";
    const [restored] = await Promise.allSettled([
      stopFailed ? bringTo("running") : settle().then(() => holding.amend({ restart: false })),
    ]);
    if (restored.status === "fulfilled") throw error;
    const message = `${session.explain(error)}\nStarting it again failed too: ${session.explain(restored.reason)}`;
    throw new DriverError("fatal", message, { cause: error });
  }
  await settle();
}
