import { type Diagnostic, formatDiagnostic, hasErrors } from "@spindrift/core";
import type { CheckReport } from "@spindrift/engine";
import { type Paint, plural, printable } from "../output/style.ts";
import { table } from "../output/table.ts";
import { shortPath } from "../output/terminal.ts";
import type { Handler } from "../program.ts";
import { EXIT } from "../runtime/exit.ts";
import { CLOUD_MAIN_KEYS, checkCloudKeys } from "../salt-cloud/options.ts";

/** What `cloud` and `call` read from the main file. */
const MAIN_KEYS = [...CLOUD_MAIN_KEYS, "state_output", "state_verbose"];

const LOGIN_COLOURS = { ok: "green", failed: "red", untried: "yellow" } as const;

export const check: Handler<object> = async ({ engine, terminal, signal }, [map]) => {
  const found = await engine.check({ map, mainKeys: MAIN_KEYS, signal });
  const report = { ...found, findings: [...checkCloudKeys(engine.config), ...found.findings] };
  terminal.result(report, (paint) => reportText(paint, report));
  if (hasErrors(report.findings)) return EXIT.usage;
  return report.logins.some(({ status }) => status === "failed") ? EXIT.failed : EXIT.done;
};

function reportText(paint: Paint, { configDir, findings, logins }: CheckReport): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const accepted = logins.filter(({ status }) => status === "ok").length;
  const rows = logins.map(({ provider, driver, status, reason = "" }) => [
    provider,
    driver,
    [status, LOGIN_COLOURS[status]] as const,
    reason,
  ]);
  const counts = `${plural(errors, "error")}, ${plural(findings.length - errors, "warning")}`;
  return [
    findings.map((finding) => findingText(paint, finding)).join("\n"),
    rows.length > 0 ? table(paint, ["PROVIDER", "DRIVER", "LOGIN", "NOTE"], rows) : "",
    paint(
      "bold",
      `${printable(configDir)}: ${counts}, ${accepted} of ${plural(logins.length, "login")} accepted.`,
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function findingText(paint: Paint, { at, ...finding }: Diagnostic): string {
  const text = printable(formatDiagnostic({ ...finding, at: at && { ...at, file: shortPath(at.file) } }));
  const colour = finding.severity === "error" ? "red" : "yellow";
  return text.replace(`${finding.severity}:`, `${paint(colour, finding.severity)}:`);
}
