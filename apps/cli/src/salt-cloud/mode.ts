import type { Config } from "@spindrift/config";
import type { Json, JsonObject } from "@spindrift/core";
import type { Outcome, Plan, Step } from "@spindrift/engine";
import { lossLines } from "../output/plan.ts";
import { hang, oneLine, printable } from "../output/style.ts";
import type { Terminal } from "../output/terminal.ts";
import type { Context } from "../runtime/context.ts";
import { ask } from "../runtime/prompt.ts";
import { CLOUD_EXIT, Refusal } from "./exit.ts";
import type { CloudOptions } from "./options.ts";

export interface CloudContext extends Context {
  readonly options: CloudOptions;
}

export interface Answer {
  readonly result?: JsonObject | undefined;
  readonly ok: boolean;
}

export type Mode = (context: CloudContext) => Promise<Answer>;

/** One that only reads the files, and so spares loading the engine. */
export interface OfflineMode {
  offline(config: Config, terminal: Terminal): Answer;
}

/** A value and the keys that lead to it. */
export type Leaf = readonly [path: readonly string[], value: Json];

export function nest(leaves: readonly Leaf[], depth = 0): JsonObject {
  const branches = new Map<string, Leaf[]>();
  for (const leaf of leaves) {
    const key = leaf[0][depth] ?? "";
    const branch = branches.get(key) ?? [];
    branch.push(leaf);
    branches.set(key, branch);
  }
  return Object.fromEntries(
    Array.from(branches, ([key, branch]) => {
      const deeper = branch.filter(([path]) => path.length > depth + 1);
      return [key, deeper.length > 0 ? nest(deeper, depth + 1) : (branch.at(-1)?.[1] ?? null)];
    }),
  );
}

/** The two levels under which Salt files a provider's results. */
export function placeOf({ engine }: Context, id: string): [alias: string, driver: string] {
  const provider = engine.config.providers.get(id);
  return [provider?.alias ?? id, provider?.driver ?? ""];
}

/** The provider to which `-p` confines a search for names. */
export function profileProviders({ engine, options: { profile } }: CloudContext): string[] | undefined {
  if (profile === undefined) return undefined;
  const provider = engine.config.profiles.get(profile)?.provider;
  if (!provider) throw new Refusal(`Profile ${profile} is not defined`);
  return [provider.id];
}

export function logError(terminal: Terminal, message: string): void {
  terminal.diagnose({ severity: "error", message });
}

export function stepsDoing({ steps }: Plan, ...actions: readonly Step["action"][]): Step[] {
  return steps.filter(({ action }) => actions.includes(action));
}

/** No lines at all for a group without members. */
export function group(predicate: string, members: readonly string[]): string[] {
  if (members.length === 0) return [];
  return [`The following virtual machines ${predicate}:`, ...members.map((member) => `  ${oneLine(member)}`)];
}

/** On standard error, since scripts read Salt's prompt and result from standard output. */
export function noteLosses({ terminal }: CloudContext, plan: Plan): void {
  if (terminal.quiet) return;
  for (const step of stepsDoing(plan, "create", "destroy", "discard")) {
    const lines = [...(step.reason ? [printable(step.reason)] : []), ...lossLines(terminal.paintNotes, step)];
    if (lines.length > 0) terminal.note(hang([`${oneLine(step.name)}:`, ...lines].join("\n"), 2));
  }
}

/** Salt's prompt, on standard output. The answer may come through a pipe. */
export async function confirm({ options, signal }: CloudContext, lines: readonly string[]): Promise<boolean> {
  if (options.assume_yes) return true;
  const answer = await ask(`${printable(lines.join("\n"))}\n\nProceed? [N/y] `, process.stdout, signal);
  if (process.stdin.bytesRead === 0) {
    throw new Refusal("There was no answer, so nothing was changed. Pass -y to go ahead.", CLOUD_EXIT.failed);
  }
  if (!/^y/i.test(answer)) return false;
  process.stdout.write("... proceeding\n");
  return true;
}

/** One machine at a time, unless `-P` is given. */
export async function applyPlan(context: CloudContext, plan: Plan): Promise<Outcome> {
  const { engine, options, signal } = context;
  const batch = options.parallel ? options.pool_size : 1;
  const total = plan.steps.filter(({ action }) => action !== "none" && action !== "blocked").length;
  const { withProgress } = await import("../output/progress.ts");
  return withProgress(context, total, () => engine.apply(plan, { batch, signal }));
}
