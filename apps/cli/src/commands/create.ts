import type { Handler } from "../runtime/context.ts";
import { confirmAndApply, type PlanFlags } from "../runtime/plans.ts";
import { withRunner } from "../runtime/runner.ts";

export const run: Handler<PlanFlags> = withRunner(async (context, [profile = "", ...names], flags) => {
  const { stack, allowPartial } = flags;
  const options = { stack, allowPartial, createOnly: true, signal: context.signal };
  const plan = await context.runner.plan({ profile, names }, options);
  return confirmAndApply(context, plan, { ...flags, yes: true });
});
