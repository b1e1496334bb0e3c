import type { MachineConfig, Problem } from "@spindrift/config";
import {
  ConfigError,
  type Diagnostic,
  type Finding,
  formatDiagnostic,
  hasErrors,
  type Masker,
} from "@spindrift/core";
import { withoutUnusable } from "./unusable.ts";

export function maskDiagnostic(masker: Masker, { severity, message, key, hint, at }: Diagnostic): Diagnostic {
  return {
    severity,
    message: masker.text(message),
    key,
    hint: hint && masker.text(hint),
    at: at && { file: at.file, line: at.line, column: at.column },
  };
}

/** A driver's or deployer's finding, at the line of the setting that it names. */
export function placedIn({ settings, at }: MachineConfig, finding: Finding): Diagnostic {
  return { ...finding, at: (finding.key && settings.origin(finding.key.split("."))) || at };
}

/** Masked, without repeats, and in the order of the user's files. */
export function tidy(masker: Masker, diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const unique = new Map(diagnostics.map((diagnostic) => [formatDiagnostic(diagnostic), diagnostic]));
  return [...unique.values()]
    .map((diagnostic) => maskDiagnostic(masker, diagnostic))
    .sort(
      (a, b) => (a.at?.file ?? "").localeCompare(b.at?.file ?? "") || (a.at?.line ?? 0) - (b.at?.line ?? 0),
    );
}

export function stopOnErrors(masker: Masker, diagnostics: readonly Diagnostic[]): void {
  if (hasErrors(diagnostics)) throw new ConfigError(tidy(masker, diagnostics));
}

/**
 * A broken provider or profile is left out of the configuration, and whatever uses it reports that. So
 * its own problem need only warn, unless the command has already failed.
 */
export function softenUnused(problems: readonly Problem[]): Diagnostic[] {
  return withoutUnusable(problems).map((problem) =>
    problem.subject && problem.subject.kind !== "file" ? { ...problem, severity: "warning" } : problem,
  );
}
