import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import { describeError, usageError } from "@spindrift/core";
import { type ApplyOptions, isIncomplete, isWork, type Plan, type PlanOptions } from "@spindrift/engine";
import { reportGaps } from "../output/gaps.ts";
import { printOutcome } from "../output/outcome.ts";
import { isLargePrune, planText } from "../output/plan.ts";
import { withProgress } from "../output/progress.ts";
import type { Handler } from "../program.ts";
import type { Context } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import type { RunnerFlags } from "../runtime/options.ts";
import { ask } from "../runtime/prompt.ts";
import { printDetached, type Runner, wavesOf, withRunner } from "../runtime/runner.ts";
import { splitKeywords } from "../salt-cloud/parse.ts";

type Flags = PlanOptions &
  RunnerFlags &
  Pick<ApplyOptions, "onFailure"> & {
    readonly yes?: boolean;
    readonly confirmPrune?: number;
    readonly check?: boolean;
    readonly map?: string;
    readonly plan?: string;
  };

const LARGEST_PLAN_MIB = 64;

/** A command's context, with the runner that its flags chose. */
interface Converging extends Context {
  readonly runner: Runner;
}

function converging(
  work: (context: Converging, args: readonly string[], flags: Flags) => Promise<number>,
): Handler<Flags> {
  return (context, args, flags) =>
    withRunner(context, flags, (runner) => work({ ...context, runner }, args, flags));
}

function planMap(
  { runner, signal }: Converging,
  [map = "", ...names]: readonly string[],
  flags: Flags,
): Promise<Plan> {
  const { stack, prune, adopt, restart, replace, allowPartial, withoutDeployLogin } = flags;
  const source = names.length > 0 ? { map, names } : { map };
  return runner.plan(source, {
    stack,
    prune,
    adopt,
    restart,
    replace,
    allowPartial,
    withoutDeployLogin,
    signal,
  });
}

export const plan: Handler<Flags> = converging(async (context, args, flags) => {
  const planned = await planMap(context, args, flags);
  reportGaps(context.terminal, planned.gaps);
  context.terminal.result(planned, (paint) => planText(paint, planned));
  if (isIncomplete(planned)) return EXIT.failed;
  return flags.check && planned.steps.some(({ action }) => action !== "none") ? EXIT.changes : EXIT.done;
});

export const apply: Handler<Flags> = converging(async (context, args, flags) => {
  const { runner, signal } = context;
  if ((flags.plan === undefined) === (args.length === 0)) {
    throw usageError(
      "apply needs either a map or a saved plan",
      "Try `spindrift apply MAP` or `spindrift apply --plan FILE`.",
    );
  }
  if (args[0]?.endsWith(".json") && (await isSavedPlan(args[0])))
    throw usageError(`${args[0]} is a saved plan, not a map`, `Try \`spindrift apply --plan ${args[0]}\`.`);
  const planned =
    flags.plan === undefined
      ? planMap(context, args, flags)
      : runner.confirmPlan(await readPlan(flags.plan), { signal });
  return carryOut(context, await planned, flags);
});

/** Whatever keeps the file from being read is left for the map's reader to report. */
function isSavedPlan(file: string): Promise<boolean> {
  const fits = (read: unknown): boolean => read instanceof Object && "configDir" in read && "steps" in read;
  return readPlan(file).then(fits, () => false);
}

async function readPlan(file: string): Promise<unknown> {
  const limit = LARGEST_PLAN_MIB * 2 ** 20;
  const stream = createReadStream(file, { end: limit });
  const written = await text(stream).catch((error: unknown) => {
    throw usageError(`The plan cannot be read: ${describeError(error)}`);
  });
  if (stream.bytesRead > limit)
    throw usageError(`${file} is larger than a plan may be (${LARGEST_PLAN_MIB} MiB)`);
  try {
    return JSON.parse(written);
  } catch {
    // The parser's message quotes the file, which may be one that holds secrets.
    throw usageError(`${file} is not JSON`, "Make a plan with `spindrift plan MAP --out json > FILE`.");
  }
}

export const create: Handler<Flags> = converging(async (context, [profile = "", ...names], flags) => {
  const { stack, allowPartial } = flags;
  const options = { stack, allowPartial, createOnly: true, signal: context.signal };
  return carryOut(context, await context.runner.plan({ profile, names }, options), { ...flags, yes: true });
});

export const destroy: Handler<Flags> = converging(async (context, words, flags) => {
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
  return carryOut(
    context,
    await context.runner.planDestroy(what, { allowPartial, destroyArgs, signal: context.signal }),
    flags,
  );
});

function checkPruneCount(plan: Plan, { yes, confirmPrune }: Flags): void {
  const { destroyed = 0, members } = plan.pruning ?? {};
  // A run that is repeated after it has pruned finds nothing to confirm.
  if (destroyed === 0 || confirmPrune === destroyed) return;
  if (confirmPrune === undefined && !(yes && isLargePrune(plan))) return;
  throw usageError(
    `This would prune ${destroyed} of the ${members} in stack "${plan.options.stack}", so nothing was changed`,
    `Check that the map is whole. If it is, pass --confirm-prune ${destroyed}.`,
  );
}

/** A replacement that is run again after it failed finds its own machine gone, and must not take another map's. */
function checkMoves({ steps }: Plan, { yes, plan: reviewed }: Flags): void {
  const doubtful = steps.find(
    ({ action, rivalProfile }) => action === "replace" && rivalProfile !== undefined,
  );
  if (!doubtful || !yes || reviewed !== undefined) return;
  throw usageError(
    `The only ${doubtful.name} is where profile "${doubtful.rivalProfile}" puts its machines, so nothing was changed`,
    "To make a new one beside it, leave out --replace. To destroy it and make it here, add --adopt, or leave out -y.",
  );
}

/** Shows the plan, asks, applies it, and prints a result for each machine. */
async function carryOut(context: Converging, plan: Plan, flags: Flags): Promise<number> {
  const { yes, onFailure } = flags;
  const { runner, terminal, signal } = context;
  const work = plan.steps.filter(isWork);
  const { test } = context.engine.guards;
  const asking = work.length > 0 && !yes && !test;
  reportGaps(terminal, plan.gaps);
  if (asking || (work.length > 0 && !terminal.quiet))
    terminal.note(`${planText(terminal.paintNotes, plan)}\n`);

  if (!test) for (const check of [checkPruneCount, checkMoves]) check(plan, flags);
  if (asking) {
    if (!process.stdin.isTTY)
      throw usageError("There is no terminal to ask on, so nothing was changed", "Pass -y to go ahead.");
    if (!/^y(es)?$/i.test(await ask("Go ahead? [y/N] ", process.stderr, signal))) {
      terminal.note("Nothing was changed.");
      return EXIT.failed;
    }
    terminal.note("");
  }

  const outcome = await withProgress(context, work.length, () =>
    runner.apply(plan, { ...wavesOf(flags), onFailure, signal }),
  );
  if ("run" in outcome) return printDetached(terminal, outcome);
  printOutcome(terminal, outcome, plan.gaps);
  return outcome.ok ? EXIT.done : EXIT.failed;
}
