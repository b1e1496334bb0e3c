import {
  type Destroyed,
  DriverError,
  describeError,
  type JsonObject,
  type Leftover,
  type Machine,
} from "@spindrift/core";
import type { Owner } from "../marks.ts";
import { discardIfDeparted, forgetIfDeparted } from "../plan/departures.ts";
import { PROTECTED } from "../plan/removals.ts";
import { deployContext } from "../session.ts";
import { standingOf, UNREADABLE_MARK } from "../standing.ts";
import { isHeldBy } from "./lease.ts";
import type { Report } from "./outcome.ts";
import type { Task } from "./task.ts";

/** The code of a destroy that removed the machine, and failed only at the deployer's part. */
export const NOT_FORGOTTEN = "not-forgotten";

export interface Destruction {
  /** The machine's settings, when a map gave them. */
  readonly settings?: JsonObject | undefined;
  readonly args?: JsonObject | undefined;
}

/**
 * Destroys the machine that was planned, and not one that has since been renamed, protected or taken up by
 * another run. Undefined if it was already gone.
 */
export function destroyMachine(
  task: Task,
  machine: Machine,
  destruction: Destruction,
): Promise<Destroyed | undefined> {
  task.stage("destroying", machine.id);
  task.progress("destroying");
  return destroyAndForget(task, machine, destruction, (current) =>
    objectionTo(machine, current, task.session.clock.now()),
  );
}

async function destroyAndForget(
  { session, fleet, stage }: Task,
  machine: Machine,
  { settings, args = {} }: Destruction,
  object: (current: Machine) => string | undefined,
): Promise<Destroyed | undefined> {
  const context = deployContext(session, machine.name);
  const adopted = standingOf(machine, session.clock.now()).mark?.adopted;
  const request = { machine, provider: fleet.connection.provider.id, settings, adopted };
  const destroyed = await fleet.destroy(machine, args, async (current) => {
    const objection = object(current);
    if (objection) throw moved(machine, objection);
    try {
      await session.deployer?.noteDeparture?.(context, request);
    } catch (error) {
      // Keys that are out of our reach must not make a machine impossible to destroy.
      context.log.warn(
        `If this destroy is cut short, the key of ${machine.name} will stay: ${session.explain(error)}`,
      );
    }
  });
  if (destroyed) stage("destroyed", machine.id);
  try {
    // If it was gone already, the name and the key kept under it may by now belong to a successor.
    await (destroyed
      ? session.deployer?.forget(context, request)
      : forgetIfDeparted(session, fleet, machine));
  } catch (cause) {
    const message = `${machine.name} (id ${machine.id}) was destroyed, but what was kept for it is still there: ${describeError(cause)}`;
    throw new DriverError("fatal", message, { code: NOT_FORGOTTEN, cause });
  }
  return destroyed;
}

function objectionTo(planned: Machine, current: Machine, now: number): string | undefined {
  const { kind, mark, protect } = standingOf(current, now);
  if (current.name !== planned.name) return `it is now called ${current.name}`;
  if (kind === "unreadable") return UNREADABLE_MARK;
  if (protect) return PROTECTED;
  const takenUp = kind === "leased" && mark?.lease?.run !== standingOf(planned, now).mark?.lease?.run;
  return takenUp ? "another run took it up" : undefined;
}

/** Its name lives on in another machine, so no event is sent, and only a key recorded as its own is removed. */
export async function destroyTwin(task: Task, machine: Machine, owner?: Owner): Promise<Report> {
  const silent = { ...task, stage: () => undefined };
  await destroyAndForget(silent, machine, { settings: { deploy: false } }, (current) => {
    const free = standingOf(current, task.session.clock.now()).kind === "abandoned";
    return free || (owner && isHeldBy(current, owner)) ? undefined : "another run took it up";
  });
  return { status: "done" };
}

export async function discardLeftovers(
  { session, fleet, progress }: Task,
  leftovers: readonly Leftover[],
): Promise<Report> {
  for (const leftover of leftovers) {
    progress(`discarding ${leftover.kind} ${leftover.id}`);
    if (!(await discardIfDeparted(session, fleet, leftover))) await fleet.discard(leftover);
  }
  return { status: "done" };
}

function moved({ name, id }: Machine, how: string): DriverError {
  return new DriverError(
    "conflict",
    `${name} (id ${id}) changed after the plan, and was not destroyed: ${how}`,
  );
}
