import { type Destroyed, DriverError, type Machine } from "@spindrift/core";
import { protectionOf } from "../../runtime/guards.ts";
import { encodeMark } from "../../runtime/marks/mark.ts";
import { markOf, standingOf } from "../../runtime/marks/ownership.ts";
import { type Report, succeeded } from "../../runtime/results.ts";
import { proveCreate } from "../observe/check-create.ts";
import type { Step } from "../plan/plan.ts";
import { type Creation, createMachine } from "./create.ts";
import { type Destruction, destroyMachine, renaming } from "./destroy.ts";
import { type Holding, whenFree } from "./lease.ts";
import { failure, type Task } from "./step.ts";
import { finishedMark } from "./update.ts";

/** Puts a new machine in the place of `old`, which stays until the new one exists wherever the driver allows. */
export async function replaceMachine(
  task: Task,
  given: Creation,
  old: Machine,
  { overlap, destruction }: Pick<Step, "overlap"> & { readonly destruction: Destruction },
): Promise<Report> {
  const { session, fleet } = task;
  const inherited = { keep: destruction.keep, successor: given.wanted.spec };
  const creation = { ...given, inherited, stack: given.stack ?? markOf(old)?.stack };
  const predecessor = await (overlap ? whenFree(task, old, creation.owner) : fleet.reread(old));
  // The plan may have waited long at a prompt.
  const refusal = predecessor && (await refusalOf(task, creation, old, predecessor));
  if (refusal) throw new DriverError("fatal", `${old.name} (id ${old.id}) was not replaced: ${refusal}`);

  let gone = predecessor === undefined;
  let destroyed: Destroyed | undefined;
  async function retire(successor?: Holding): Promise<void> {
    if (gone) return;
    destroyed = await destroyMachine(task, old, {
      ...destruction,
      ...inherited,
      confirm: successor?.confirm,
    });
    gone = true;
  }

  if (overlap && predecessor) await takeCharge(task, creation, predecessor);
  else await retire();
  const waiting = gone || !predecessor ? undefined : { machine: predecessor, retire };
  const report = await createMachine(task, { ...creation, predecessor: waiting }).catch(
    (error: unknown): Report => {
      if (task.signal.aborted) throw error;
      return failure(session, error);
    },
  );
  // Another run's replacement may have got there first.
  const stays = !gone && (await fleet.reread(old)) !== undefined;
  if (succeeded(report) && !stays) return { ...report, kept: destroyed?.kept };
  const cause = succeeded(report) ? "another machine took its name meanwhile" : report.message;
  const fate = stays ? "is kept, since" : "was destroyed, but";
  const message = `the old machine (id ${old.id}) ${fate}: ${cause}`;
  return { ...report, status: "failed", message, kept: destroyed?.kept };
}

/** Asked before anything is written, since taking charge of the old machine would undo a new name or `protect`. */
async function refusalOf(
  { session, fleet }: Task,
  { wanted }: Creation,
  planned: Machine,
  predecessor: Machine,
): Promise<string | undefined> {
  const covered = session.guards.protect.includes(fleet.connection.id);
  return (
    renaming(planned, predecessor) ??
    protectionOf(standingOf(predecessor, fleet.now()), covered, wanted.protect) ??
    (await proveCreate(session, fleet, wanted, { predecessor })).refusal
  );
}

/** If this run dies with both machines alive, the next must see that the new one is the old one's duplicate. */
async function takeCharge({ fleet }: Task, { wanted, stack }: Creation, machine: Machine): Promise<void> {
  const standing = standingOf(machine, fleet.now());
  if (standing.kind !== "unmarked" && (standing.kind !== "done" || standing.mark?.stack === stack)) return;
  await fleet.mark(
    machine,
    encodeMark(finishedMark({ machine, standing }, { stack, protect: wanted.protect })),
  );
}
