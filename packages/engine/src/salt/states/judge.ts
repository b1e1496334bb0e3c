import type { Chunk } from "@spindrift/config";
import type { StateResult } from "../job/job.ts";
import type { Requisite, RequisiteKind } from "./requisites.ts";
import { failedState, reportsChanges } from "./results.ts";

/** What a run has found so far. */
export interface Progress {
  readonly ended: ReadonlyMap<Chunk, StateResult>;
  /** The trial runs of the states that others name under `prereq`. */
  readonly tried: ReadonlyMap<Chunk, StateResult>;
  /** States whose change was not made, because a state that had to come first has failed. */
  readonly withheld: ReadonlySet<Chunk>;
}

function notRun(reason: string): StateResult {
  return { result: true, comment: `State was not run because ${reason}`, changes: {}, __state_ran__: false };
}

/** The result that a state's requisites give it, in Salt's words. Undefined lets it run. */
export function judge(
  requisites: readonly Requisite[],
  hasHandler: boolean,
  { ended, tried, withheld }: Progress,
): StateResult | undefined {
  const lost = requisites.filter(({ on }) => on.length === 0);
  if (lost.length > 0) return failedState(describeLost(lost, hasHandler));

  const of = (kind: RequisiteKind): Chunk[] =>
    requisites.flatMap((each) => (each.kind === kind ? each.on : []));
  const failed = (chunk: Chunk): boolean => ended.get(chunk)?.result === false;
  // Salt gives such a state the result of its trial, and so lets the states that need it run.
  const unmet = (chunk: Chunk): boolean => failed(chunk) || withheld.has(chunk);
  const ranWell = (chunk: Chunk): boolean => !unmet(chunk) && ended.get(chunk)?.__state_ran__ !== false;
  const changed = (chunk: Chunk): boolean => hasChanged(ended.get(chunk));
  // As in Salt, a change that is only predicted might yet fail.
  const inDoubt = (chunk: Chunk): boolean => ended.get(chunk)?.result !== true;

  const blocked =
    [...of("require"), ...of("watch"), ...of("prerequired")].some(unmet) ||
    of("onchanges").some(failed) ||
    of("prereq").some((chunk) => tried.get(chunk)?.result === false) ||
    [of("require_any"), of("watch_any")].some((any) => any.some(unmet) && !any.some(ranWell)) ||
    (of("onchanges_any").some(failed) && !of("onchanges_any").some(changed));
  if (blocked) {
    const names = requisites
      .flatMap(({ kind, on }) =>
        on.filter((chunk) => (kind === "prereq" ? tried.get(chunk)?.result === false : unmet(chunk))),
      )
      .map(({ sls, id }) => `${sls}.${id}`);
    return failedState(`One or more requisite failed: ${[...new Set(names)].join(", ")}`);
  }

  if (of("prereq").length > 0 && !of("prereq").some((chunk) => tried.get(chunk)?.result === null))
    return { result: true, comment: "No changes detected", changes: {} };

  const onFail = [of("onfail"), of("onfail_any")];
  if (onFail.some((any) => any.length > 0 && !any.some(inDoubt)) || !of("onfail_all").every(inDoubt)) {
    return notRun("onfail req did not change");
  }
  const watched = [...of("onchanges"), ...of("onchanges_any")];
  return watched.length > 0 && !watched.some(changed)
    ? notRun("none of the onchanges reqs changed")
    : undefined;
}

/** Whether a state that has run is due its `mod_watch`. Salt also runs it after a failure, and so hides that. */
export function watchFires(
  own: StateResult,
  requisites: readonly Requisite[],
  ended: ReadonlyMap<Chunk, StateResult>,
): boolean {
  if (own.result === false || own.skip_watch || hasChanged(own)) return false;
  return requisites.some(
    ({ kind, on }) => kind.startsWith("watch") && on.some((chunk) => hasChanged(ended.get(chunk))),
  );
}

export function hasChanged(outcome: StateResult | undefined): boolean {
  return outcome?.result !== false && reportsChanges(outcome);
}

function describeLost(lost: readonly Requisite[], hasHandler: boolean): string {
  const kindOf = ({ kind }: Requisite): string => (hasHandler ? kind : kind.replace("watch", "require"));
  const lines = [...new Set(lost.map(kindOf))].flatMap((kind) => [
    `${" ".repeat(19)}${kind}:`,
    ...lost
      .filter((each) => kindOf(each) === kind)
      .map(({ module, pattern }) => `${" ".repeat(23)}${module}: ${pattern}`),
  ]);
  return `The following requisites were not found:\n${lines.join("\n")}\n`;
}
