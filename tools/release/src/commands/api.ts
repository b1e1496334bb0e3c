// Compares each package's public API with its report in api/, or with --update rewrites the reports.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { reportOf, staleReports, writeReports } from "../api-report.ts";
import { declare } from "../declarations.ts";
import { publishedPackages, ROOT } from "../workspace.ts";

const { values: flags } = parseArgs({ options: { update: { type: "boolean" } } });
const folder = join(ROOT, "api");
const declared = await declare(publishedPackages());
const reports = new Map(declared.map(({ specifier, text }) => reportOf(specifier, text)));
const stale = staleReports(folder, reports);

if (flags.update) {
  writeReports(folder, reports);
  console.log(`Updated ${stale.length} of ${reports.size} reports.`);
} else if (stale.length > 0) {
  for (const file of stale) {
    const input = reports.get(file) ?? "";
    spawnSync("diff", ["-uN", join(folder, file), "-"], { input, stdio: ["pipe", "inherit", "inherit"] });
  }
  console.error(`The public API differs from api/: ${stale.join(", ")}.`);
  console.error("If that is meant, run `npm run api:update` and add a changeset.");
  process.exitCode = 1;
} else {
  console.log(`The public API matches its ${reports.size} reports.`);
}
