import type { PowerAction } from "@spindrift/core";
import type { Handler } from "../runtime/context.ts";
import { reportSteps } from "../runtime/steps.ts";

/** `start`, `stop` and `reboot`. */
export const run: Handler<{ action: PowerAction; force?: boolean }> = (
  { engine, terminal, signal },
  names,
  { action, force },
) => reportSteps(terminal, names.length, () => engine.power(force ? "poweroff" : action, names, { signal }));
