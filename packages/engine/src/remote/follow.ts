import { isDeepStrictEqual } from "node:util";
import { collectResults } from "../resources/apply/outcome.ts";
import { conclude, refOf } from "../resources/apply/step.ts";
import type { EngineEvent } from "../runtime/events.ts";
import type { Outcome } from "../runtime/results.ts";
import type { Session } from "../runtime/session.ts";
import { maskDiagnostic } from "../runtime/settings/diagnostics.ts";
import { type CallOptions, type CallOutcome, skippedTarget } from "../salt/call/call.ts";
import { type CallResult, failedTarget } from "../salt/call/results.ts";
import { retell } from "./ask.ts";
import type { Rollout, SiteError, TaskResult } from "./messages.ts";
import { unpacked } from "./packing.ts";

/** Turns what happens at the sites into the events and results of a run in this process. */
export interface Follower<Result> {
  started(key: string): void;
  /** All that a task's present attempt has said so far. */
  progressed(key: string, events: readonly EngineEvent[]): void;
  /** Only a task's first result counts. */
  ended(result: TaskResult): void;
  /** A task that has not ended by now never will. */
  outcome(stopped: boolean): Result;
}

const CUT_OFF = "the run was stopped, and what this had begun may still complete";
const CODES = { absent: "unreachable", lost: "failed", refused: "refused" } as const;

export function unansweredTarget(target: string, { kind, message }: SiteError): CallResult {
  return failedTarget(target, CODES[kind], message);
}

/** An error may repeat an argument, which may hold a secret that only this host knows for one. */
function maskedAgain({ masker }: Session, result: CallResult): CallResult {
  if (!result.error) return result;
  const { message, diagnostics } = result.error;
  const places = diagnostics && { diagnostics: diagnostics.map((one) => maskDiagnostic(masker, one)) };
  return { ...result, error: { ...result.error, message: masker.text(message), ...places } };
}

export function followSteps(session: Session, { header, tasks, complete }: Rollout): Follower<Outcome> {
  const steps = tasks.flatMap(({ step }) => step ?? []);
  const open = new Map(steps.map((step) => [step.key, step]));
  const started = new Set<string>();
  const kind = header.kind === "call" ? "apply" : header.kind;
  const results = collectResults(session, { kind, steps }, complete);

  const told = new Map<string, readonly EngineEvent[]>();

  function progressed(key: string, events: readonly EngineEvent[] = []): void {
    if (!open.has(key)) return;
    const earlier = told.get(key) ?? [];
    const firstNew = events.findIndex((event, index) => !isDeepStrictEqual(event, earlier[index]));
    if (firstNew < 0) return;
    told.set(key, events);
    retell(session, events.slice(firstNew));
  }

  function ended({ key, step: result, events, skip, error }: TaskResult): void {
    const step = open.get(key);
    progressed(key, events);
    open.delete(key);
    told.delete(key);
    if (step && skip) results.skip(step, skip);
    if (!step || skip) return;
    const status = error ? "failed" : "interrupted";
    results.record(conclude(session, step, result ?? { status, message: error?.message ?? CUT_OFF }));
  }

  return {
    started(key) {
      const step = open.get(key);
      started.add(key);
      if (step) session.emit({ type: "step-start", step: refOf(step) });
    },
    progressed,
    ended,
    outcome(stopped) {
      for (const key of started) ended({ key, ok: false });
      return results.outcome(stopped);
    },
  };
}

export function followCall(
  session: Session,
  { tasks, failures }: Rollout,
  { onResult }: Pick<CallOptions, "onResult"> = {},
): Follower<CallOutcome> {
  const results = new Map<string, CallResult>();
  const started = new Set<string>();
  for (const failure of failures) onResult?.(failure);

  function ended({ key, target, events, skip, error }: TaskResult): void {
    if (results.has(key)) return;
    retell(session, events);
    const cutOff = failedTarget(key, "interrupted", "Stopped. What it had begun may still complete.");
    const answered = target && maskedAgain(session, unpacked(target));
    const result =
      answered ?? (skip && skippedTarget(key, skip)) ?? (error && unansweredTarget(key, error)) ?? cutOff;
    results.set(key, result);
    onResult?.(result);
  }

  return {
    started: (key) => void started.add(key),
    // A call shows nothing of a target until its result.
    progressed: () => undefined,
    ended,
    outcome() {
      for (const { key } of tasks)
        ended({ key, ok: false, ...(!started.has(key) && { skip: { why: "stopped" } }) });
      const all = [...tasks.flatMap(({ key }) => results.get(key) ?? []), ...failures];
      return { ok: all.every(({ ok }) => ok), results: all };
    },
  };
}
