import {
  ConfigError,
  type Diagnostic,
  DriverError,
  describeError,
  isConfigError,
  isDriverError,
  type Json,
} from "@spindrift/core";
import type { Session } from "../../runtime/session.ts";
import { tidy } from "../../runtime/settings/diagnostics.ts";
import type { SkippedState } from "../job/job.ts";

export type CallErrorCode =
  /** A mistake in the arguments, the SLS, the pillar or the target's settings. */
  | "refused"
  /** The function exists, but not in this target's driver. */
  | "unsupported"
  | "unreachable"
  /** The target's driver, or the user's module that has the function, is missing or broken. */
  | "load-failed"
  | "timeout"
  /** A list named it, and there is no such target. */
  | "no-such-target"
  /** In flight when the call was stopped. */
  | "interrupted"
  | "not-started"
  | "failed";

export interface CallError {
  readonly code: CallErrorCode;
  readonly message: string;
  /** With `refused`: each mistake and its place. */
  readonly diagnostics?: readonly Diagnostic[];
}

/** One target's answer. Its error is masked, and in its result only the fields that are secrets by their key. */
export interface CallResult {
  readonly target: string;
  /** There was no error, no state failed, no `retcode` was set, and the result does not say `result: false`. */
  readonly ok: boolean;
  /** What the function returned. Beside an `error`, the states that were reached before it. */
  readonly result?: Json;
  /** `result` is a float, although it is a whole number. */
  readonly float?: true;
  /** With `maskedCopy`, if it differs: `result` with every known secret masked wherever it stands. */
  readonly masked?: Json;
  /** Set when `result` holds a result for each state, as in Salt's highstate. */
  readonly states?: true;
  readonly skipped?: readonly SkippedState[];
  readonly error?: CallError;
}

export function failedTarget(target: string, code: CallErrorCode, message: string): CallResult {
  return { target, ok: false, error: { code, message } };
}

const CODES: ReadonlyMap<string | undefined, CallErrorCode> = new Map([
  ["unreachable", "unreachable"],
  ["timeout", "timeout"],
  ["driver-missing", "load-failed"],
  ["driver-broken", "load-failed"],
  ["module-broken", "load-failed"],
]);

export function callError(session: Session, target: string, thrown: unknown): CallError {
  const error = shownError(session, target, thrown);
  const message = describeError(error);
  if (isConfigError(error)) return { code: "refused", message, diagnostics: error.diagnostics };
  if (!isDriverError(error)) return { code: "failed", message };
  const code = error.kind === "unsupported" ? "unsupported" : (CODES.get(error.code) ?? "failed");
  return { code, message };
}

/** The error as a caller may see it. One that says "try again later" means that the target is out of reach. */
export function shownError(session: Session, target: string, error: unknown): Error {
  if (isConfigError(error)) return new ConfigError(tidy(session.masker, error.diagnostics));
  if (!isDriverError(error)) return new DriverError("fatal", session.explain(error));
  const { kind, code, hint, message } = error;
  const advice = hint && session.masker.text(hint);
  if (kind !== "passing") return new DriverError(kind, session.masker.text(message), { code, hint: advice });
  const reason = session.masker.text(`${target} is unreachable: ${message}`);
  return new DriverError(kind, reason, { code: "unreachable", hint: advice });
}
