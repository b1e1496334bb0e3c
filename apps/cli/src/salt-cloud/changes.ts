import { qualifiedName } from "@spindrift/core";
import type { Outcome, Plan, Step } from "@spindrift/engine";
import { lossLines } from "../output/plan.ts";
import { hang, oneLine, printable } from "../output/style.ts";
import { ask } from "../runtime/prompt.ts";
import { Failure } from "./exit.ts";
import type { CloudContext } from "./mode.ts";

export function stepsDoing({ steps }: Plan, ...actions: readonly Step["action"][]): Step[] {
  return steps.filter(({ action }) => actions.includes(action));
}

/** On standard error, since scripts read Salt's prompt and result from standard output. */
export function noteLosses({ terminal }: CloudContext, plan: Plan): void {
  if (terminal.quiet) return;
  for (const step of stepsDoing(plan, "create", "destroy", "discard")) {
    const lines = [...(step.reason ? [printable(step.reason)] : []), ...lossLines(terminal.paintNotes, step)];
    if (lines.length > 0) terminal.note(hang([`${oneLine(qualifiedName(step))}:`, ...lines].join("\n"), 2));
  }
}

/** One machine at a time, unless `-P` is given. */
export async function applyPlan(
  { engine, terminal, options, signal }: CloudContext,
  plan: Plan,
): Promise<Outcome> {
  const batch = options.parallel ? options.pool_size : 1;
  const total = plan.steps.filter(({ action }) => action !== "none" && action !== "blocked").length;
  const { withProgress } = await import("../output/progress.ts");
  return withProgress(terminal, total, () => engine.apply(plan, { batch, signal }));
}

/** No lines at all for a group without members. */
export function group(predicate: string, members: readonly string[], plan?: Plan): string[] {
  if (members.length === 0) return [];
  const things = plan?.steps.some(({ kind }) => kind) ? "resources" : "virtual machines";
  return [`The following ${things} ${predicate}:`, ...members.map((member) => `  ${oneLine(member)}`)];
}

/** Salt's prompt, on standard output. The answer may come through a pipe. */
export async function confirm({ options, signal }: CloudContext, lines: readonly string[]): Promise<boolean> {
  if (options.assume_yes) return true;
  const answer = await ask(`${printable(lines.join("\n"))}\n\nProceed? [N/y] `, process.stdout, signal);
  if (process.stdin.bytesRead === 0) {
    throw new Failure("There was no answer, so nothing was changed. Pass -y to go ahead.");
  }
  if (!/^y/i.test(answer)) return false;
  process.stdout.write("... proceeding\n");
  return true;
}
