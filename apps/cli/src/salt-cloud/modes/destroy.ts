import { hasErrors, type JsonObject, qualifiedName } from "@spindrift/core";
import type { Outcome, Plan, Step, StepResult } from "@spindrift/engine";
import { reportGaps } from "../../output/plan.ts";
import { applyPlan, confirm, group, noteLosses, stepsDoing } from "../changes.ts";
import { Refusal } from "../exit.ts";
import { type CloudContext, type Leaf, type Mode, nest, placeOf, profileProviders } from "../mode.ts";

export function destroy(names: readonly string[], destroyArgs: JsonObject): Mode {
  return async (context) => {
    const { terminal } = context;
    const plan = await planDestroy(context, names, destroyArgs);
    reportGaps(terminal, plan.gaps);
    const [toDestroy, refused] = [stepsDoing(plan, "destroy", "discard"), stepsDoing(plan, "blocked")];
    for (const step of refused) terminal.error(`${qualifiedName(step)} is not destroyed: ${step.reason}`);
    const complete = refused.length === 0 && !hasErrors(plan.warnings);

    for (const step of stepsDoing(plan, "none")) {
      if (toDestroy.length > 0 || step.reason !== "does not exist")
        terminal.warn(`${qualifiedName(step)} ${step.reason}`);
    }
    if (toDestroy.length === 0) {
      if (refused.length === 0) process.stdout.write("No machines were found to be destroyed\n");
      return { ok: complete };
    }
    noteLosses(context, plan);
    if (!(await confirm(context, group("are set to be destroyed", outline(context, toDestroy), plan))))
      return { result: {}, ok: true };
    const outcome = await applyPlan(context, plan);
    return { result: describeDestroys(context, outcome), ok: outcome.ok };
  };
}

function planDestroy(
  context: CloudContext,
  names: readonly string[],
  destroyArgs: JsonObject,
): Promise<Plan> {
  const { engine, options, signal } = context;
  const { map, profile, allow_partial: allowPartial } = options;
  if (map !== undefined) {
    if (names.length === 0)
      return engine.planDestroy({ map, skipUnknownProfiles: true }, { allowPartial, destroyArgs, signal });
    throw new Refusal(
      `Supplying a mapfile, '${map}', in addition to instance names is not supported with --destroy. ` +
        "Please choose to delete either the entire map file or individual instances.",
    );
  }
  const providers = profileProviders(context);
  return engine.planDestroy({ selectors: names }, { providers, profile, allowPartial, destroyArgs, signal });
}

/** Aliases, their drivers, and then names. */
function outline(context: CloudContext, steps: readonly Step[]): string[] {
  return [...new Set(steps.map(({ provider }) => provider))].flatMap((id) => {
    const [alias, driver] = placeOf(context, id);
    const own = steps.filter(({ provider }) => provider === id);
    const labels = own.map(
      (step) => qualifiedName(step) + (step.action === "discard" ? " (what an unfinished create left)" : ""),
    );
    return [`${alias}:`, `  ${driver}:`, ...labels.map((label) => `    ${label}`)];
  });
}

export function describeDestroys(context: CloudContext, { results }: Outcome): JsonObject {
  return nest(results.flatMap((result) => describe(context, result)));
}

function describe(context: CloudContext, result: StepResult): Leaf[] {
  const { provider, status, message = status, details, kept = [] } = result;
  const name = qualifiedName(result);
  if (status === "unchanged" || provider === "") return [];
  const { terminal } = context;
  const path = [...placeOf(context, provider), name];
  if (kept.length > 0) terminal.warn(`${name} leaves in place: ${kept.join(", ")}`);
  if (status === "done") return [[path, details ?? true]];
  if (status !== "blocked") terminal.error(`Failed to destroy ${name}. Error: ${message}`);
  return [[path, { Error: message }]];
}
