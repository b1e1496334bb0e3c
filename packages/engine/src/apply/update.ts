import { DriverError, type Machine } from "@spindrift/core";
import { vanished } from "../fleet.ts";
import { digest, encodeMark, type Mark, markName } from "../marks.ts";
import { wantedPower } from "../plan/changes.ts";
import type { PlannedChange, PlanOptions } from "../plan/plan.ts";
import { listed } from "../query.ts";
import { see } from "../standing.ts";
import type { Wanted } from "../wanted.ts";
import type { Report } from "./outcome.ts";
import type { Task } from "./task.ts";

/** Makes the planned changes that wait for nothing, as far as they are still needed. */
export async function updateMachine(
  task: Task,
  wanted: Wanted,
  planned: { readonly machine: Machine; readonly changes: readonly PlannedChange[] },
  options: PlanOptions,
): Promise<Report> {
  const { session, fleet, progress } = task;
  let machine = (await fleet.reread(planned.machine)) ?? vanished(planned.machine);
  const seen = see(machine, session.clock.now());
  const { kind, mark: stored, protect } = seen.standing;
  if (machine.name !== wanted.name || (kind !== "done" && !(kind === "unmarked" && options.adopt))) {
    throw new DriverError("conflict", `${wanted.name} was renamed or marked anew after the plan`, {
      hint: "Plan again.",
    });
  }

  // The plan's values are masked and may be stale, so it only says which fields were agreed to.
  const agreed = new Map(
    planned.changes.filter(({ waitsFor }) => !waitsFor).map((change) => [change.field, change]),
  );
  const changes = (await fleet.diff(machine, wanted.spec)).filter(
    ({ field, needs }) => agreed.has(field) && (needs === undefined || needs === agreed.get(field)?.needs),
  );
  const power = wantedPower(wanted, seen);
  const restart = machine.state !== "stopped" && changes.some(({ needs }) => needs === "restart");
  if (restart && !options.restart && power !== "stopped" && !stored?.restart) {
    throw new DriverError("conflict", `${wanted.name} was started after the plan`, {
      hint: "Plan again, or pass --restart.",
    });
  }

  const mark: Mark = {
    name: markName(wanted.name),
    phase: "done",
    stack: options.stack ?? stored?.stack,
    protect: wanted.protect ?? (protect || stored?.protect),
    adopted: stored ? stored.adopted : true,
    id: digest(machine.id),
  };
  const record = async (next: Mark): Promise<void> => {
    if (machine.mark !== encodeMark(next)) machine = await fleet.mark(machine, encodeMark(next));
  };
  const bringTo = async (state: "running" | "stopped"): Promise<void> => {
    progress(state === "running" ? "starting" : "stopping");
    machine = { ...(await fleet.power(machine, state === "running" ? "start" : "stop")), mark: machine.mark };
  };

  // If this run dies with the machine stopped, the mark tells the next one to start it.
  await record({ ...mark, restart: restart || stored?.restart });
  const target = power ?? (restart ? "running" : undefined);
  const settle = async (): Promise<void> => {
    if (target && machine.state !== target) await bringTo(target);
    await record(mark);
  };
  try {
    if (restart) await bringTo("stopped");
    if (changes.length > 0) {
      progress(`changing ${changes.map(({ field }) => field).join(", ")}`);
      await fleet.update(machine, wanted.spec, changes);
    }
  } catch (error) {
    if (!restart || task.signal.aborted) throw error;
    // A refused change must not become an outage. A stop that failed may yet take effect, so its mark stays.
    const stopFailed = machine.state !== "stopped" && target === "running";
    const [restored] = await Promise.allSettled([stopFailed ? bringTo("running") : settle()]);
    if (restored.status === "fulfilled") throw error;
    const message = `${session.explain(error)}\nStarting it again failed too: ${session.explain(restored.reason)}`;
    return { status: "failed", message };
  }
  await settle();
  const current = (await fleet.reread(machine)) ?? machine;
  return { status: "done", changes: planned.changes, machine: listed(session, fleet, current) };
}
