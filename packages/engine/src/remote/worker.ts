import { setImmediate } from "node:timers/promises";
import { compileTarget, type Device, type DeviceInventory, type Provider } from "@spindrift/config";
import { describeError, isConfigError, usageError } from "@spindrift/core";
import { listHosts } from "../machines/inventory.ts";
import { createPerformer, type Perform } from "../resources/apply/perform.ts";
import { observeProvider } from "../resources/observe/provider.ts";
import { queryProvider } from "../resources/observe/query.ts";
import { observeRemovals } from "../resources/observe/removals.ts";
import type { ProviderRead, ResourceSession } from "../resources/session.ts";
import { loadWanted, type WantedSet } from "../resources/wanted/load.ts";
import type { EngineEvent } from "../runtime/events.ts";
import { withGuards } from "../runtime/guards.ts";
import { newOwner } from "../runtime/marks/owner.ts";
import { providerNamed, siteOf } from "../runtime/providers/providers.ts";
import { signalFor, voice } from "../runtime/session.ts";
import { SALTUTIL_FUNCTIONS } from "../salt/builtins/saltutil.ts";
import { callOne } from "../salt/call/call.ts";
import { type Caller, type RunOptions, requireKnown, withRun } from "../salt/call/caller.ts";
import { type CallResult, callError } from "../salt/call/results.ts";
import { endpointOf, matchHere } from "../salt/call/targets.ts";
import { saltFiles } from "../salt/job/files.ts";
import type { Changed } from "../salt/job/job.ts";
import { isSameEntry, sourceAt, targetDigest } from "./agreement.ts";
import {
  type CallHeader,
  type Expected,
  type Matches,
  type MatchRequest,
  MESSAGES_VERSION,
  type MessageHeader,
  type ReadRequest,
  type SiteError,
  type SiteReply,
  type SiteRequest,
  type StepHeader,
  type TaskRequest,
  type TaskResult,
  type WorkAddress,
} from "./messages.ts";
import { packed, unpacked } from "./packing.ts";

/** Enough for any step's progress, and a bound on what one task adds to a history. */
const MOST_EVENTS = 200;

/** Every read that a command may ask of a provider's site. */
const READS: readonly ProviderRead[] = [observeProvider, observeRemovals, queryProvider, listHosts];

/** This site's part of a map, as the worker's own files give it. */
interface Share {
  readonly wantedSet: WantedSet | undefined;
  readonly perform: Perform;
}

/** A worker's side of one run. It keeps the files as it first read them, and rejects only on an abort. */
export interface Site {
  answer(request: SiteRequest, signal: AbortSignal): Promise<SiteReply>;
  /** `events` grows as the task goes on, and ends up in its result. */
  carryOut(request: TaskRequest, signal: AbortSignal, events?: EngineEvent[]): Promise<TaskResult>;
}

export function openSite(caller: Caller, site: string): Site {
  const session = { ...caller.session, site };
  const files = saltFiles(session);
  const shares = new Map<string, Promise<Share>>();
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

  async function readShare(address: WorkAddress | undefined): Promise<Share> {
    const wantedSet = address && (await loadWanted(session, sourceAt(session, address), address.purpose));
    return { wantedSet, perform: createPerformer(session, wantedSet, [], session.lifetime.signal) };
  }

  /** Rejects, with nothing touched, if the worker's files disagree with the command's. */
  async function agreedShare(provider: string, address?: WorkAddress, expected?: Expected): Promise<Share> {
    const key = JSON.stringify(address ?? null);
    const reading = shares.get(key) ?? readShare(address);
    shares.set(key, reading);
    const { wantedSet } = await reading;
    await agreedTarget(provider, expected?.provider);
    const [name] = expected?.machines.find((entry) => !wantedSet || !isSameEntry(wantedSet, ...entry)) ?? [];
    if (name !== undefined) throw usageError(`its settings for ${name} are not those that the command read`);
    return reading;
  }

  async function read(heard: ResourceSession, asked: ReadRequest, signal: AbortSignal): Promise<unknown> {
    const { provider, request, work, expected } = asked;
    const { wantedSet } = await agreedShare(provider, work, expected);
    const keys = new Set(expected.machines.map(([key]) => key));
    const wanted = wantedSet?.wanted.filter(({ key }) => keys.has(key)) ?? [];
    const known = READS.find(({ name }) => name === asked.read);
    if (!known) throw new Error(`it does not know the read "${asked.read}". Upgrade it`);
    return known.run(heard, providerNamed(session, provider), request, wanted, signalFor(session, signal));
  }

  async function performStep(
    heard: ResourceSession,
    header: StepHeader,
    { task, handed }: TaskRequest,
    signal: AbortSignal,
  ): Promise<Omit<TaskResult, "key">> {
    if (!task.step) throw new Error("the task has no step");
    const { perform } = await agreedShare(task.step.provider, header.work, task.expected);
    // An earlier attempt may still be alive, and only a lease of its own keeps the two apart.
    const end = await perform(task.step, {
      ...header,
      session: heard,
      signal: signalFor(session, signal),
      owner: newOwner(),
      handed,
    });
    return { ...end, errorKind: end.step.errorKind };
  }

  function refusal(error: unknown): SiteError {
    const cause = session.masker
      .text(describeError(error))
      .replace(/^error: /, "")
      .replace(/\.$/, "");
    const advice = isConfigError(error) ? " Give the worker and the command the same files." : "";
    return { kind: "refused", message: `A worker of site "${site}" refused: ${cause}.${advice}` };
  }

  /** Runs `work`, and gathers what the command's user should hear of it. */
  async function attend<Result>(
    { version, guards }: MessageHeader,
    oldest: number,
    signal: AbortSignal,
    events: EngineEvent[],
    work: (session: ResourceSession, options: RunOptions) => Promise<Result>,
  ): Promise<(Result | { error: SiteError }) & { events: EngineEvent[] }> {
    function onEvent(event: EngineEvent): void {
      session.emit(event);
      if (isForTheCommand(event) && events.length < MOST_EVENTS) events.push(event);
    }
    try {
      if (!(version >= oldest && version <= MESSAGES_VERSION))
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
      return { error: refusal(error), events };
    }
  }

  function match({ targeting, ids, name, timeoutMs }: MatchRequest, options: RunOptions): Promise<Matches> {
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

  async function call(
    header: CallHeader,
    { task }: TaskRequest,
    options: RunOptions,
  ): Promise<Omit<TaskResult, "key">> {
    const { name } = header;
    const args = unpacked(header.args);
    const target = await agreedTarget(task.key, task.expected?.provider);
    const reloading = Object.hasOwn(SALTUTIL_FUNCTIONS, name);
    if (reloading) reloaded ??= caller.generations.reload();
    // Each target tells how the reload went.
    await Promise.allSettled([reloaded]);
    return withRun(caller, options, async (run) => {
      if (task.repeatable && (await run.table(target.driver)).functions.get(name)?.readOnly === false)
        throw usageError(`its ${name} may change things, unlike that of another worker there`);
      const conditions = { ...header, signal: run.signal, reloaded: reloading ? reloaded : undefined };
      const result = await callOne(run, files, endpointOf(run, files, target), name, args, conditions);
      return {
        ok: result.ok,
        target: packed(result),
        errorKind: result.error?.code === "unreachable" ? "passing" : undefined,
      };
    });
  }

  return {
    answer: (request, signal) =>
      attend<SiteReply>(request, MESSAGES_VERSION, signal, [], async (heard, options) => ({
        answer: await (request.kind === "match" ? match(request, options) : read(heard, request, signal)),
      })),
    async carryOut(request, signal, events = []) {
      const { header, task } = request;
      // A run that an earlier release began may still be going.
      const result = await attend(header, 1, signal, events, (heard, options) =>
        header.kind === "call" ? call(header, request, options) : performStep(heard, header, request, signal),
      );
      return { key: task.key, ok: false, ...result };
    },
  };
}

/** Starts and ends are known from the run itself, and stages belong on the worker's own Salt bus. */
function isForTheCommand(event: EngineEvent): boolean {
  if (event.type === "log") return event.level === "warn";
  return event.type === "diagnostic" || event.type === "step-progress";
}
