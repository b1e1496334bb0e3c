import type { PowerAction } from "@spindrift/core";
import type { Handler } from "../runtime/context.ts";
import type { RunnerFlags } from "../runtime/options.ts";
import { withRunner } from "../runtime/runner.ts";
import { reportSteps } from "../runtime/steps.ts";

/** `start`, `stop` and `reboot`. */
export const run: Handler<RunnerFlags & { action: PowerAction; force?: boolean }> = withRunner(
  ({ runner, terminal, signal }, names, { action, force }) =>
    reportSteps(terminal, names.length, () => runner.power(force ? "poweroff" : action, names, { signal })),
);
