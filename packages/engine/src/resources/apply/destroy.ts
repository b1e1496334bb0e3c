import {
  type Destroyed,
  DriverError,
  describeError,
  type JsonObject,
  type Machine,
  type Part,
} from "@spindrift/core";
import { forgetIfDeparted } from "../../machines/minion-keys.ts";
import type { Owner } from "../../runtime/marks/mark.ts";
import { markOf } from "../../runtime/marks/ownership.ts";
import type { Report } from "../../runtime/results.ts";
import { deployContext } from "../../runtime/session.ts";
import type { Destroying } from "../api.ts";
import { isHeldBy, whenFree } from "./lease.ts";
import type { Task } from "./step.ts";

/** The code of a destroy that removed the machine, and failed only at the deployer's part. */
export const NOT_FORGOTTEN = "not-forgotten";

/** With these for its settings, a machine loses only a key that is recorded as its own, and none by its name. */
export const NO_KEY_BY_NAME: JsonObject = { deploy: false };

export interface Destruction {
  /** The machine's settings and its `protect`, when a map gave them. */
  readonly settings?: JsonObject | undefined;
  readonly protect?: boolean | undefined;
  readonly owner?: Owner | undefined;
  readonly args?: JsonObject | undefined;
  /** What the plan named. Nothing else may go. */
  readonly parts?: readonly Part[] | undefined;
  readonly keep?: readonly Part[] | undefined;
  readonly successor?: unknown;
  /** The last word before each attempt. Refuses by rejecting. */
  readonly confirm?: (() => Promise<void>) | undefined;
}

/**
 * Destroys the machine that was planned, and not one that has since been renamed, protected, taken up by
 * another run or given more to lose. Undefined if it was already gone.
 */
export async function destroyMachine(
  task: Task,
  machine: Machine,
  destruction: Destruction,
): Promise<Destroyed | undefined> {
  const { protect, owner } = destruction;
  const free = await outwait(task, machine, owner);
  task.stage("destroying", machine.id);
  task.progress("destroying");
  const guard = { protect, run: markOf(free)?.lease?.run ?? owner?.run };
  return destroyAndForget(
    task,
    machine,
    { ...destruction, guard },
    (current) =>
      renaming(machine, current) ?? (isTakenUp(free, current, owner) ? "another run took it up" : undefined),
  );
}

export function renaming(planned: Machine, { name }: Machine): string | undefined {
  return name === planned.name ? undefined : `it is now called ${name}`;
}

/** The machine once the lease that the plan saw on it is over. */
async function outwait(task: Task, machine: Machine, owner: Owner | undefined): Promise<Machine> {
  const leased = markOf(machine)?.lease && !(owner && isHeldBy(machine, owner));
  return (leased && (await whenFree(task, machine, owner))) || machine;
}

function isTakenUp(free: Machine, current: Machine, owner: Owner | undefined): boolean {
  const lease = markOf(current)?.lease;
  return lease !== undefined && lease.run !== owner?.run && current.mark !== free.mark;
}

async function unnamedLosses(
  { fleet }: Task,
  machine: Machine,
  { parts: named, args = {}, successor }: Destruction,
): Promise<string | undefined> {
  const parts = named && (await fleet.parts({ machine, args, successor }));
  const unnamed = (parts ?? [])
    .filter(
      ({ kind, id, fate }) => fate === "goes" && !named?.some((one) => one.kind === kind && one.id === id),
    )
    .map(({ kind, id }) => `${kind} ${id}`);
  return unnamed.length > 0
    ? `the plan did not name ${unnamed.join(", ")}, which would go too. Plan again`
    : undefined;
}

async function destroyAndForget(
  task: Task,
  machine: Machine,
  destruction: Destruction & Pick<Destroying, "guard">,
  object: (current: Machine) => string | undefined,
): Promise<Destroyed | undefined> {
  const { session, fleet, stage } = task;
  const { settings, args, keep, successor, guard } = destruction;
  const context = deployContext(session, machine.name);
  const adopted = markOf(machine)?.adopted;
  const request = { machine, provider: fleet.connection.provider.id, settings, adopted };
  async function allow(current: Machine): Promise<void> {
    const objection = object(current) ?? (await unnamedLosses(task, current, destruction));
    if (objection) throw moved(machine, objection);
    await destruction.confirm?.();
    try {
      await session.deployer?.noteDeparture?.(context, request);
    } catch (error) {
      // Keys that are out of our reach must not make a machine impossible to destroy.
      context.log.warn(
        `If this destroy is cut short, the key of ${machine.name} will stay: ${session.explain(error)}`,
      );
    }
  }
  const destroyed = await fleet.destroy(machine, { args, keep, successor, guard, allow });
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

/** Its name lives on in another machine, so no event is sent, and only a key recorded as its own is removed. */
export async function destroyTwin(
  task: Task,
  machine: Machine,
  owner?: Owner,
  named: Pick<Destruction, "parts" | "keep"> = {},
): Promise<Report> {
  const silent = { ...task, stage: () => undefined };
  const free = await outwait(task, machine, owner);
  const destroyed = await destroyAndForget(
    silent,
    machine,
    { ...named, settings: NO_KEY_BY_NAME },
    (current) =>
      markOf(current)?.phase !== "pending" || isTakenUp(free, current, owner)
        ? "another run took it up"
        : undefined,
  );
  return { status: "done", kept: destroyed?.kept };
}

function moved({ name, id }: Machine, how: string): DriverError {
  return new DriverError(
    "conflict",
    `${name} (id ${id}) changed after the plan, and was not destroyed: ${how}`,
  );
}
