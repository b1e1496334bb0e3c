import { setImmediate } from "node:timers/promises";
import { compileTarget, type Device, type DeviceInventory, type Provider } from "@spindrift/config";
import { describeError, isConfigError, usageError } from "@spindrift/core";
import type { EngineEvent } from "../runtime/events.ts";
import { withGuards } from "../runtime/guards.ts";
import { type Session, signalFor, voice } from "../runtime/session.ts";
import { SALTUTIL_FUNCTIONS } from "../salt/builtins/saltutil.ts";
import { callOne } from "../salt/call/call.ts";
import { type Caller, type RunOptions, requireKnown, withRun } from "../salt/call/caller.ts";
import { type CallResult, callError } from "../salt/call/results.ts";
import { endpointOf, matchHere } from "../salt/call/targets.ts";
import { saltFiles } from "../salt/job/files.ts";
import type { Changed } from "../salt/modules/generations.ts";
import { targetDigest } from "./agreement.ts";
import {
  type CallBrief,
  type Ending,
  type Heading,
  type Inquiry,
  type Matches,
  type MatchInquiry,
  MESSAGES_VERSION,
  type Order,
  type Reply,
  siteOf,
  type Trouble,
} from "./messages.ts";
import { packed, unpacked } from "./packing.ts";
import { machinesAt } from "./worker-resources.ts";

/** Enough for any step's progress, and a bound on what one turn adds to a history. */
const MOST_EVENTS = 200;

/** A worker's side of one run. It keeps the files as it first read them, and rejects only on an abort. */
export interface Site {
  answer(inquiry: Inquiry, signal: AbortSignal): Promise<Reply>;
  /** `events` grows as the turn goes on, and ends up in its ending. */
  carryOut(order: Order, signal: AbortSignal, events?: EngineEvent[]): Promise<Ending>;
}

export function openSite(caller: Caller, site: string): Site {
  const { session } = caller;
  const files = saltFiles(session);
  const machines = machinesAt(session, site, (id, digest) => agreedTarget(id, digest));
  let inventory: Promise<DeviceInventory> | undefined;
  let reloaded: Promise<Changed> | undefined;

  async function ownTarget(id: string): Promise<Provider | Device> {
    const provider = session.config.providers.get(id);
    if (!provider) inventory ??= files.devices();
    const target = provider ?? (await (await inventory)?.device(id));
    if (target && siteOf(target) === site) return target;
    const broken = session.config.problems.filter(({ subject }) => subject?.name === id);
    const fault = target ? `puts ${id} at site "${siteOf(target)}"` : `has no usable ${id}`;
    throw usageError([`its configuration ${fault}`, ...broken.map(({ message }) => message)].join(": "));
  }

  async function agreedTarget(id: string, digest: string | undefined): Promise<Provider | Device> {
    const target = await ownTarget(id);
    if ((await targetDigest(session, target)) === digest) return target;
    throw usageError(`its settings for ${id} are not those that the command read`);
  }

  function refusal(error: unknown): Trouble {
    const cause = session.masker
      .text(describeError(error))
      .replace(/^error: /, "")
      .replace(/\.$/, "");
    const advice = isConfigError(error) ? " Give the worker and the command the same files." : "";
    return { kind: "refused", message: `A worker of site "${site}" refused: ${cause}.${advice}` };
  }

  /** Runs `work`, and gathers what the command's user should hear of it. */
  async function attend<Result>(
    { version, guards }: Heading,
    signal: AbortSignal,
    events: EngineEvent[],
    work: (session: Session, options: RunOptions) => Promise<Result>,
  ): Promise<(Result | { trouble: Trouble }) & { events: EngineEvent[] }> {
    function onEvent(event: EngineEvent): void {
      session.emit(event);
      if (isForTheCommand(event) && events.length < MOST_EVENTS) events.push(event);
    }
    try {
      if (!(version >= 1 && version <= MESSAGES_VERSION))
        throw new Error(
          `its messages are of version ${MESSAGES_VERSION}, not ${version}. Upgrade whichever is older`,
        );
      return {
        ...(await work(
          { ...withGuards(session, guards), ...voice(session.masker, onEvent) },
          { signal, onEvent, guards },
        )),
        events,
      };
    } catch (error) {
      signal.throwIfAborted();
      return { trouble: refusal(error), events };
    }
  }

  function match({ targeting, ids, name, timeoutMs }: MatchInquiry, options: RunOptions): Promise<Matches> {
    return withRun(caller, options, async (run) => {
      const failures: CallResult[] = [];
      const candidates: (Provider | Device)[] = [];
      for (const id of ids) {
        // Rendering thousands of pillars must not keep the worker's heartbeats waiting.
        await setImmediate();
        const [own] = await Promise.allSettled([ownTarget(id)]);
        if (own.status === "fulfilled") candidates.push(own.value);
        else
          failures.push({
            target: id,
            ok: false,
            error: { code: "refused", message: refusal(own.reason).message },
          });
      }
      const matcher = compileTarget(session.config, targeting.target, targeting.matcher, targeting.delimiter);
      const endpoints = await matchHere(run, files, timeoutMs)(
        candidates,
        (failure) => failures.push(failure),
        matcher,
      );
      const matched = await Promise.all(
        endpoints.map(async ({ id, driver }) => {
          // A driver that does not load says so in its targets' results.
          const [table] = await Promise.allSettled(name === undefined ? [] : [run.table(driver)]);
          const entry = table?.status === "fulfilled" ? table.value.functions.get(name ?? "") : undefined;
          return { id, readOnly: entry?.readOnly === true };
        }),
      );
      try {
        if (name !== undefined && endpoints.length > 0) await requireKnown(run, name, endpoints);
        return { matched, failures };
      } catch (error) {
        if (!isConfigError(error)) throw error;
        return { matched, failures, unknown: callError(session, site, error).diagnostics };
      }
    });
  }

  async function call(brief: CallBrief, { turn }: Order, options: RunOptions): Promise<Omit<Ending, "key">> {
    const { name } = brief;
    const args = unpacked(brief.args);
    const target = await agreedTarget(turn.key, turn.expected?.provider);
    const reloading = Object.hasOwn(SALTUTIL_FUNCTIONS, name);
    if (reloading) reloaded ??= caller.generations.reload();
    // Each target tells how the reload went.
    await Promise.allSettled([reloaded]);
    return withRun(caller, options, async (run) => {
      if (turn.repeatable && (await run.table(target.driver)).functions.get(name)?.readOnly === false)
        throw usageError(`its ${name} may change things, unlike that of another worker there`);
      const conditions = { ...brief, signal: run.signal, reloaded: reloading ? reloaded : undefined };
      const result = await callOne(run, files, endpointOf(run, files, target), name, args, conditions);
      return {
        ok: result.ok,
        target: packed(result),
        errorKind: result.error?.code === "unreachable" ? "passing" : undefined,
      };
    });
  }

  return {
    answer: (inquiry, signal) =>
      attend<Reply>(inquiry, signal, [], async (heard, options) =>
        inquiry.kind === "match"
          ? { matches: await match(inquiry, options) }
          : machines.look(heard, inquiry, signalFor(session, signal)),
      ),
    async carryOut(order, signal, events = []) {
      const { brief, turn } = order;
      const ending = await attend(brief, signal, events, (heard, options) =>
        brief.kind === "call"
          ? call(brief, order, options)
          : machines.perform(heard, brief, order, signalFor(session, signal)),
      );
      return { key: turn.key, ok: false, ...ending };
    },
  };
}

/** Starts and ends are known from the run itself, and stages belong on the worker's own Salt bus. */
function isForTheCommand(event: EngineEvent): boolean {
  if (event.type === "log") return event.level === "warn";
  return event.type === "diagnostic" || event.type === "step-progress";
}
