import { type Diagnostic, suggest, usageError } from "@spindrift/core";
import { brokenProviders } from "../../machines/query.ts";
import { STACK_NAME } from "../../runtime/marks/mark.ts";
import type { Session } from "../../runtime/session.ts";
import { stopOnErrors, tidy } from "../../runtime/settings/diagnostics.ts";
import { observe, questionsAbout } from "../observe/observe.ts";
import type { Source, Work } from "../wanted/load.ts";
import { withParts } from "./parts.ts";
import type { Plan, PlanOptions } from "./plan.ts";
import { planSteps } from "./planner.ts";
import { providersOf } from "./providers.ts";
import { pruningOf } from "./prune.ts";

/** A list, a pattern, a flag or `ALIAS:NAME`, all of which some providers would take for a name. */
const NO_NAME = /[,;:*?[\]{}]|^[-–—]/;

export function checkPlanOptions(source: Source, { stack, prune }: PlanOptions): void {
  if (stack !== undefined && !STACK_NAME.test(stack)) {
    throw usageError(
      `"${stack}" cannot name a stack`,
      "Use up to 40 letters, digits, dots, hyphens and underscores.",
    );
  }
  if (prune && stack === undefined) {
    throw usageError("--prune needs --stack NAME", "Only machines that carry that stack's mark are pruned.");
  }
  const misnomer = "profile" in source ? source.names.find((name) => NO_NAME.test(name)) : undefined;
  if (misnomer !== undefined) {
    throw usageError(
      `"${misnomer}" is not one machine's name, so nothing was made`,
      "Give each name in full, with spaces between them. A name that is meant so can be quoted in a map.",
    );
  }
  if (prune && (!("map" in source) || source.names?.length)) {
    throw usageError("--prune needs a whole map", "Leave out the machine names.");
  }
}

export async function planConverge(
  session: Session,
  work: Work,
  options: PlanOptions,
  signal: AbortSignal,
): Promise<Plan> {
  const names = new Set(work.wanted.map(({ name }) => name));
  const scope = work.source.names?.length ? "among the machines named" : "in the map";
  const mistakes = (options.replace ?? [])
    .filter((name) => !names.has(name))
    .map((name): Diagnostic => {
      return {
        severity: "error",
        message: `--replace: "${name}" is not ${scope}`,
        hint: suggest(name, names),
      };
    });
  if (options.prune && names.size === 0) {
    const hint = "To remove a whole stack, run `spindrift destroy -m` on the map that made it.";
    mistakes.push({ severity: "error", message: "The map is empty, and an empty map never prunes", hint });
  }
  // The machines of a profile that was skipped, or of a file that came out blank, would pass for unwanted.
  else if (options.prune)
    mistakes.push(...work.blanks, ...work.warnings.filter(({ severity }) => severity === "error"));
  stopOnErrors(session.masker, mistakes);

  const questions = questionsAbout(session, work, {
    removing: Boolean(options.replace?.length),
    examine: options,
  });
  const { world, warnings } = await observe(session, questions, work, signal);
  const found = tidy(session.masker, [...warnings, ...leftOutRequirements(work, names)]);
  session.report(found);

  const named = new Set(work.wanted.map(({ config }) => config.provider.id));
  // A stack's stray machine may be on any provider.
  const needed = (provider: string): boolean => options.prune === true || named.has(provider);
  const unasked = options.prune || options.searchAll ? brokenProviders(session) : [];
  const gaps = [...unasked, ...[...world.providers.values()].flatMap((view) => view.gaps)].map((gap) => ({
    ...gap,
    tolerated: Boolean(
      !needed(gap.provider) || options.allowPartial || world.providers.get(gap.provider)?.allowPartial,
    ),
  }));
  const steps = await withParts(session, planSteps(work, world, options), { work }, signal);
  return {
    version: 1,
    kind: "apply",
    configDir: session.config.directory,
    source: work.source,
    digest: work.digest,
    inputs: work.inputs,
    providers: providersOf(session, work, world),
    options,
    steps,
    pruning: options.prune ? pruningOf(steps, world, options) : undefined,
    gaps,
    warnings: [...work.warnings, ...found],
  };
}

function leftOutRequirements({ wanted }: Work, names: ReadonlySet<string>): Diagnostic[] {
  return wanted.flatMap(({ name, config }) =>
    config.requires
      .filter((required) => !names.has(required))
      .map((required): Diagnostic => {
        const message = `"${name}" requires "${required}", which this command leaves out`;
        return {
          severity: "warning",
          key: "requires",
          at: config.at,
          message,
          hint: "Name it too, unless it exists.",
        };
      }),
  );
}
