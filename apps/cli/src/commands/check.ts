import { hasErrors } from "@spindrift/core";
import { checkText } from "../output/check.ts";
import type { Handler } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import { CLOUD_MAIN_KEYS, checkCloudKeys } from "../salt-cloud/options.ts";

/** What `cloud` and `call` read from the main file. */
const MAIN_KEYS = [...CLOUD_MAIN_KEYS, "state_output", "state_verbose"];

export const run: Handler = async ({ engine, terminal, signal }, [map]) => {
  const found = await engine.check({ map, mainKeys: MAIN_KEYS, signal });
  const report = { ...found, findings: [...checkCloudKeys(engine.config), ...found.findings] };
  terminal.result(report, (paint) => checkText(paint, report));
  if (hasErrors(report.findings)) return EXIT.usage;
  return report.logins.some(({ status }) => status === "failed") ? EXIT.failed : EXIT.done;
};
