import type { Json } from "@spindrift/core";
import { type Pace, type Runner, type Skip, schedule } from "../../runtime/scheduler/schedule.ts";
import { paceOf, type WaveOptions, withCanaries } from "../../runtime/scheduler/waves.ts";
import { SALTUTIL_FUNCTIONS } from "../builtins/saltutil.ts";
import type { Arguments } from "../job/arguments.ts";
import type { Endpoint } from "../job/endpoint.ts";
import { describeFailure } from "../job/failures.ts";
import { type Changed, functionFailed, type Job, type StateRun, saysFailed } from "../job/job.ts";
import { shownResult } from "../job/shown.ts";
import { typedResult } from "../job/typed.ts";
import {
  type CallContext,
  entryNamed,
  jobOn,
  type RunOptions,
  requireKnown,
  resultOf,
  type SaltRuntime,
  withCall,
} from "./context.ts";
import { type CallError, type CallResult, callError, failedTarget } from "./results.ts";
import { chooseTargets, inTime, matchHere, type Targeting, WINDOW } from "./targets.ts";

export interface TargetOptions extends RunOptions {
  /** The deadline for each target, from when its turn comes. Default: only the driver's own limits. */
  readonly timeoutMs?: number | undefined;
}

export interface CallOptions extends TargetOptions, WaveOptions {
  /** Start no further target after a failure. Without `batch`, targets then go one at a time. */
  readonly failhard?: boolean | undefined;
  /** Leave out unsupported states, and those that depend on them, instead of refusing the SLS. */
  readonly skipUnsupported?: boolean | undefined;
  /** Gives each result a `masked` copy for a log. Only the process that runs a function knows its secrets. */
  readonly maskedCopy?: boolean | undefined;
  /** Told of each result as it arrives. */
  onResult?(result: CallResult): void;
}

export interface CallOutcome {
  readonly ok: boolean;
  /** One for each target, whether or not it ran. */
  readonly results: readonly CallResult[];
}

export interface TargetList {
  readonly targets: readonly { readonly id: string; readonly driver: string }[];
  /** Targets that are broken, or whose grains or pillar could not be read to see whether they match. */
  readonly failures: readonly CallResult[];
}

export function listTargets(
  salt: SaltRuntime,
  targeting: Targeting,
  options: TargetOptions = {},
): Promise<TargetList> {
  return withCall(salt, options, async (context) => {
    const sieve = matchHere(context, options.timeoutMs);
    const { chosen, failures } = await chooseTargets(context, targeting, sieve);
    return { targets: chosen.map(({ id, driver }) => ({ id, driver })), failures };
  });
}

export async function call(
  salt: SaltRuntime,
  targeting: Targeting,
  name: string,
  args: Arguments = {},
  options: CallOptions = {},
): Promise<CallOutcome> {
  // A reload goes first, so that its targets include the devices that it adds. Each target tells how it went.
  const reloaded = Object.hasOwn(SALTUTIL_FUNCTIONS, name) ? salt.generations.reload() : undefined;
  await Promise.allSettled([reloaded]);
  return withCall(salt, options, async (context) => {
    const outcome = await callAll(context, targeting, name, args, { ...options, reloaded });
    for (const [, { failures }] of reloaded ? await context.generation.tables() : [])
      context.session.report(
        failures.map((failure) => ({ severity: "warning", message: describeFailure(failure) })),
      );
    return outcome;
  });
}

interface Conditions extends CallOptions {
  readonly reloaded: Promise<Changed> | undefined;
}

async function callAll(
  context: CallContext,
  targeting: Targeting,
  name: string,
  args: Arguments,
  options: Conditions,
): Promise<CallOutcome> {
  const { session, signal } = context;
  const paceFor = paceOfCall(options);
  const { chosen, failures } = await chooseTargets(context, targeting, matchHere(context, options.timeoutMs));
  if (chosen.length > 0) await requireKnown(context, name, chosen);

  const results = new Map<string, CallResult>();
  function conclude(result: CallResult): CallResult {
    results.set(result.target, result);
    options.onResult?.(result);
    return result;
  }
  failures.forEach(conclude);

  const tasks = chosen.map((endpoint) => ({ key: endpoint.id, after: [], wave: 0, endpoint }));
  const runner: Runner<(typeof tasks)[number]> = {
    run: async ({ endpoint }) => conclude(await callOne(context, endpoint, name, args, options)),
    skip: ({ key }, skip) => conclude(skippedTarget(key, skip)),
    pause: (ms) => Promise.allSettled([session.clock.sleep(ms, signal)]),
    isStopped: () => signal.aborted,
  };
  const earlier = { failures: failures.length, unmet: [] };
  await schedule(withCanaries(tasks, options.canary), paceFor(tasks.length), runner, earlier);
  const all = [...chosen.flatMap(({ id }) => results.get(id) ?? []), ...failures];
  return { ok: all.every(({ ok }) => ok), results: all };
}

export function paceOfCall({ failhard, ...waves }: CallOptions): (targets: number) => Pace {
  const { batch = failhard ? 1 : WINDOW, maxFailures } = waves;
  return paceOf({ ...waves, batch, maxFailures: failhard ? 0 : maxFailures });
}

export function skippedTarget(target: string, skip: Skip): CallResult {
  const halted = skip.why === "stopped" ? "the call was stopped" : "another target failed";
  const because = "key" in skip ? `the canary ${skip.key} failed` : halted;
  return failedTarget(target, "not-started", `Not started, because ${because}`);
}

export async function callOne(
  context: CallContext,
  endpoint: Endpoint,
  name: string,
  args: Arguments,
  { timeoutMs, reloaded, maskedCopy, skipUnsupported }: Conditions,
): Promise<CallResult> {
  const { session } = context;
  const target = endpoint.id;
  const stateRun: StateRun = { skipUnsupported: skipUnsupported === true, results: new Map(), skipped: [] };
  const unknown = "What it had begun may still complete.";
  const answer = (result: Json): Pick<CallResult, "result" | "masked"> => {
    const masked = maskedCopy ? session.masker.json(result) : result;
    return masked === result ? { result } : { result, masked };
  };
  let job: Job | undefined;
  try {
    return await inTime(context, timeoutMs, unknown, async (signal): Promise<CallResult> => {
      job = { ...(await jobOn(context, endpoint, signal)), stateRun, exit: { failed: false }, reloaded };
      const entry = entryNamed(job, name);
      const result = await resultOf(job, name, entry, args);
      if (!entry.runsStates) {
        const { float } = await typedResult(job, name, args, result);
        return { target, ok: !functionFailed(job, result), ...answer(result), ...(float && { float }) };
      }
      const ok = ![...stateRun.results.values()].some(saysFailed);
      return { target, ok, ...answer(result), states: true, skipped: stateRun.skipped };
    });
  } catch (thrown) {
    const error: CallError = context.signal.aborted
      ? { code: "interrupted", message: `Stopped. ${unknown}` }
      : callError(session, target, thrown);
    if (!job || stateRun.results.size === 0) return { target, ok: false, error };
    const reached = shownResult(job, { runsStates: true }, Object.fromEntries(stateRun.results));
    return { target, ok: false, error, ...answer(reached), states: true };
  }
}
