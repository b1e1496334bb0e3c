import { type Diagnostic, formatDiagnostic } from "@spindrift/core";
import type { CheckReport } from "@spindrift/engine";
import { stepsText, usesText, usesTotal } from "./migration.ts";
import { type Paint, plural, printable, shortPath } from "./style.ts";
import { table } from "./table.ts";

const LOGIN_COLOURS = { ok: "green", failed: "red", untried: "yellow" } as const;

export function checkText(paint: Paint, { configDir, findings, logins, migration }: CheckReport): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const accepted = logins.filter(({ status }) => status === "ok").length;
  const rows = logins.map(({ provider, driver, status, reason = "" }) => [
    provider,
    driver,
    [status, LOGIN_COLOURS[status]] as const,
    reason,
  ]);
  const counts = `${plural(errors, "error")}, ${plural(findings.length - errors, "warning")}`;
  const total = `${printable(configDir)}: ${counts}, ${accepted} of ${plural(logins.length, "login")} accepted.`;
  const blocks = [
    findings.map((finding) => findingText(paint, finding)).join("\n"),
    rows.length > 0 ? table(paint, ["PROVIDER", "DRIVER", "LOGIN", "NOTE"], rows) : "",
    ...usesText(paint, migration),
    paint("bold", [total, usesTotal(migration)].filter(Boolean).join("\n")),
    stepsText(paint, migration),
  ];
  return blocks.filter(Boolean).join("\n\n");
}

function findingText(paint: Paint, { at, ...finding }: Diagnostic): string {
  const text = printable(formatDiagnostic({ ...finding, at: at && { ...at, file: shortPath(at.file) } }));
  const colour = finding.severity === "error" ? "red" : "yellow";
  return text.replace(`${finding.severity}:`, `${paint(colour, finding.severity)}:`);
}
