import { formatDiagnostic, type Json, type JsonObject, objectOf } from "@spindrift/core";
import type { CallResult } from "@spindrift/engine";
import { highstate, type StateStyle } from "./salt/highstate.ts";
import { nested } from "./salt/nested.ts";
import { hang, type Paint, printable } from "./style.ts";
import type { Terminal } from "./terminal.ts";

/** As in Salt, an error stands in for the result: as text, or for a refusal as a list of texts. */
export function documentOf(results: readonly CallResult[]): JsonObject {
  const answerOf = ({ result, error }: CallResult): Json => {
    if (result !== undefined || !error) return result ?? null;
    return error.diagnostics?.map(formatDiagnostic) ?? `ERROR: ${error.message}`;
  };
  return objectOf(results.map((each) => ({ key: each.target, value: answerOf(each), float: each.float })));
}

export function callText(paint: Paint, answer: CallResult, style: StateStyle): string {
  const { target, result, states, error } = answer;
  if (states) return highstate(paint, target, result ?? {}, style);
  if (!error) return nested(paint, documentOf([answer]));
  const message = error.code === "refused" ? "Refused, so nothing was run" : error.message;
  return paint("red", printable(`${target}:\n    ERROR: ${hang(message, 4)}`));
}

/** Writes errors to standard error. A mistake in a file that many targets share is told once. */
export function errorReporter(terminal: Terminal): (result: CallResult) => void {
  const told = new Set<string>();
  return ({ target, error }) => {
    if (!error) return;
    const plain = { severity: "error", message: `${target}: ${error.message}` } as const;
    for (const diagnostic of error.diagnostics ?? [plain]) {
      const text = formatDiagnostic(diagnostic);
      if (!told.has(text)) terminal.diagnose(diagnostic);
      told.add(text);
    }
  };
}
