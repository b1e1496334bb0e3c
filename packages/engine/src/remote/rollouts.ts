import type { Device, Provider } from "@spindrift/config";
import { ConfigError, qualifiedName } from "@spindrift/core";
import { type ApplyOptions, prepareApply } from "../resources/apply/apply.ts";
import { existingOf, isIncomplete, type RunnablePlan } from "../resources/plan/plan.ts";
import type { WantedSet } from "../resources/wanted/load.ts";
import { groupBy } from "../runtime/group.ts";
import { markOf } from "../runtime/marks/ownership.ts";
import { providerNamed, siteOf } from "../runtime/providers/providers.ts";
import { withCanaries } from "../runtime/scheduler/waves.ts";
import type { Session } from "../runtime/session.ts";
import { type CallOptions, paceOfCall, type TargetList, type TargetOptions } from "../salt/call/call.ts";
import { type CallContext, type SaltRuntime, withCall } from "../salt/call/context.ts";
import { chooseTargets, type Targeting } from "../salt/call/targets.ts";
import type { Arguments } from "../salt/job/arguments.ts";
import { sourceAddressOf, targetDigest } from "./agreement.ts";
import { askSite } from "./ask.ts";
import { unansweredTarget } from "./follow.ts";
import {
  type CallHeader,
  type Dispatcher,
  type Matches,
  MESSAGES_VERSION,
  type Rollout,
  type SiteTask,
} from "./messages.ts";
import { packed } from "./packing.ts";

export async function rolloutOfPlan(
  session: Session,
  plan: RunnablePlan,
  wantedSet: WantedSet | undefined,
  options: Omit<ApplyOptions, "signal">,
): Promise<Rollout> {
  const { tasks, pace, common } = await prepareApply(session, plan, wantedSet, options);
  const working = tasks.flatMap(({ idle, step }) => (idle ? [] : step));
  const providers = new Map<string, { site: string; digest: string }>();
  for (const id of new Set(working.map(({ provider }) => provider))) {
    const provider = providerNamed(session, id);
    providers.set(id, { site: siteOf(provider), digest: await targetDigest(session, provider) });
  }

  const atSites = tasks.map(({ step: { settings: _shown, ...step }, ...task }): SiteTask => {
    const { site = "", digest } = providers.get(step.provider) ?? {};
    const entry = wantedSet?.exact.get(qualifiedName(step));
    const machines = entry ? [[qualifiedName(step), entry] as const] : [];
    const expected = digest && !task.idle ? { provider: digest, machines } : undefined;
    return { ...task, step, site, expected, repeatable: step.action !== "reboot" };
  });
  // A power command waits for each machine's lease, and not for the whole of its stack.
  const changed = plan.kind === "power" ? [] : working.flatMap((step) => existingOf(step) ?? []);
  const stacks = [plan.options.stack, ...changed.map((resource) => markOf(resource)?.stack)];
  const work = wantedSet && sourceAddressOf(session, wantedSet);
  return {
    header: { version: MESSAGES_VERSION, guards: session.guards, kind: plan.kind, work, ...common },
    tasks: atSites,
    pace,
    stacks: [...new Set(stacks.filter((stack) => stack !== undefined))].sort(),
    complete: !isIncomplete(plan),
    gaps: plan.gaps,
    failures: [],
  };
}

interface Matched {
  readonly target: Provider | Device;
  readonly readOnly: boolean;
}

/** Each site decides which of its own targets match, since grains can be read only there. */
async function matchAtSites(
  context: CallContext,
  dispatcher: Dispatcher,
  targeting: Targeting,
  { name, timeoutMs }: { readonly name?: string; readonly timeoutMs?: number | undefined },
): Promise<{ chosen: readonly Matched[]; failures: Rollout["failures"] }> {
  const { session, signal } = context;
  const answers: Matches[] = [];
  const found = await chooseTargets(context, targeting, async (candidates, fail) => {
    const matched = new Map<string, boolean>();
    await Promise.all(
      Array.from(groupBy(candidates, siteOf), async ([site, targets]) => {
        const ids = targets.map(({ id }) => id);
        const request = { kind: "match", targeting, ids, name, timeoutMs } as const;
        const { answer: matches, error } = await askSite<Matches>(session, dispatcher, site, request, signal);
        if (error) for (const id of ids) fail(unansweredTarget(id, error));
        if (!matches) return;
        if (matches.matched.length > 0) answers.push(matches);
        for (const { id, readOnly } of matches.matched) matched.set(id, readOnly);
        matches.failures.forEach(fail);
      }),
    );
    return candidates
      .filter(({ id }) => matched.has(id))
      .map((target) => ({ target, readOnly: matched.get(target.id) === true }));
  });
  const unknown = answers.every((answer) => answer.unknown) && answers[0]?.unknown;
  if (unknown) throw new ConfigError(unknown);
  return found;
}

export function targetsAtSites(
  salt: SaltRuntime,
  dispatcher: Dispatcher,
  targeting: Targeting,
  options: TargetOptions = {},
): Promise<TargetList> {
  return withCall(salt, options, async (context) => {
    const { chosen, failures } = await matchAtSites(context, dispatcher, targeting, options);
    return { targets: chosen.map(({ target: { id, driver } }) => ({ id, driver })), failures };
  });
}

export function rolloutOfCall(
  salt: SaltRuntime,
  dispatcher: Dispatcher,
  targeting: Targeting,
  name: string,
  args: Arguments = {},
  options: Omit<CallOptions, "onResult"> = {},
): Promise<Rollout> {
  const { timeoutMs, skipUnsupported, maskedCopy, batch, failhard, canary } = options;
  const paceFor = paceOfCall(options);
  return withCall(salt, options, async (context) => {
    const { chosen, failures } = await matchAtSites(context, dispatcher, targeting, { name, timeoutMs });
    const tasks: SiteTask[] = [];
    for (const { target, readOnly } of chosen) {
      // A driver that does not load here gives a digest that no worker will agree with.
      const digest = await targetDigest(context.session, target).catch(() => "");
      tasks.push({
        key: target.id,
        after: [],
        wave: 0,
        site: siteOf(target),
        repeatable: readOnly,
        lane: readOnly ? undefined : { id: target.id, limit: 1 },
        expected: { provider: digest, machines: [] },
      });
    }
    const pace = paceFor(tasks.length);
    const call: CallHeader = {
      kind: "call",
      name,
      args: packed(args),
      timeoutMs,
      skipUnsupported,
      maskedCopy,
    };
    return {
      header: { version: MESSAGES_VERSION, guards: context.session.guards, ...call },
      tasks: withCanaries(tasks, canary),
      // Each worker has a window of its own, so that more workers do more at once.
      pace: batch === undefined && !failhard ? { ...pace, window: undefined } : pace,
      stacks: [],
      complete: true,
      gaps: [],
      failures,
    };
  });
}
