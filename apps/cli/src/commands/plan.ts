import { isIncomplete } from "@spindrift/engine";
import { planText, reportGaps } from "../output/plan.ts";
import type { Handler } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import { type PlanFlags, planMap } from "../runtime/plans.ts";
import { withRunner } from "../runtime/runner.ts";

export const run: Handler<PlanFlags & { check?: boolean }> = withRunner(async (context, args, flags) => {
  const planned = await planMap(context, args, flags);
  reportGaps(context.terminal, planned.gaps);
  context.terminal.result(planned, (paint) => planText(paint, planned));
  if (isIncomplete(planned)) return EXIT.failed;
  return flags.check && planned.steps.some(({ action }) => action !== "none") ? EXIT.changes : EXIT.done;
});
