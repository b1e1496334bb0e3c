import { usageError } from "@spindrift/core";
import type { Handler } from "../runtime/context.ts";
import { splitKeywords } from "../runtime/keywords.ts";
import { confirmAndApply, type PlanFlags } from "../runtime/plans.ts";
import { withRunner } from "../runtime/runner.ts";

export const run: Handler<PlanFlags & { map?: string }> = withRunner(async (context, words, flags) => {
  const { map, allowPartial } = flags;
  const { names, kwargs } = splitKeywords(words);
  const destroyArgs = names.length < words.length ? kwargs : undefined;
  if (map === undefined && names.length === 0) {
    throw usageError(
      "destroy needs the names of machines, or a map",
      "Try `spindrift destroy NAME` or `spindrift destroy -m MAP`.",
    );
  }
  const what = map === undefined ? { selectors: names } : { map, names };
  const plan = await context.runner.planDestroy(what, { allowPartial, destroyArgs, signal: context.signal });
  return confirmAndApply(context, plan, flags);
});
