import {
  compileTarget,
  type Device,
  type DeviceInventory,
  type Matcher,
  type MatcherName,
  type Provider,
  type Subject,
} from "@spindrift/config";
import { ConfigError, DriverError, isConfigError, suggest, usageError, withDeadline } from "@spindrift/core";
import pLimit from "p-limit";
import { brokenProviders, requireUsableConfig } from "../../runtime/providers/providers.ts";
import { tidy } from "../../runtime/settings/diagnostics.ts";
import { type Endpoint, providerEndpoint } from "../job/endpoint.ts";
import type { CallContext } from "./context.ts";
import { cachedSubject, deviceEndpoint } from "./device-endpoint.ts";
import { type CallResult, callError, failedTarget } from "./results.ts";

export interface Targeting {
  readonly target: string;
  /** Default `glob`. */
  readonly matcher?: MatcherName | undefined;
  /** What separates the steps of a grain or pillar target. Default: a colon. */
  readonly delimiter?: string | undefined;
}

export interface Chosen<Target> {
  readonly chosen: readonly Target[];
  /** Targets that were meant, or may have been, and that nothing can run on. */
  readonly failures: readonly CallResult[];
}

/** Of the targets whose ids do not rule them out, keeps those that match. */
type Sieve<Target> = (
  candidates: readonly (Provider | Device)[],
  fail: (failure: CallResult) => void,
  matcher: Matcher,
) => Promise<readonly Target[]>;

/** How many targets are worked on at once, unless a batch says otherwise. */
export const WINDOW = 128;

/** A proxy holds its inventory until it is reloaded. */
export async function inventoryOf({ session, files, generation }: CallContext): Promise<DeviceInventory> {
  try {
    return generation.loaded?.inventory ?? (await files.devices());
  } catch (error) {
    throw isConfigError(error) ? new ConfigError(tidy(session.masker, error.diagnostics)) : error;
  }
}

/** What the id alone says, or undefined if it takes grains or pillar to tell. */
export function matchesId(matcher: Matcher, id: string): boolean | undefined {
  const never = (): Promise<never> => new Promise(() => undefined);
  const answer = matcher.matches({ id, grains: never, pillar: never });
  return typeof answer === "boolean" ? answer : undefined;
}

/** Facts that cannot be had leave the question open, which counts as a match. */
export async function mayMatch(matcher: Matcher, subject: Subject): Promise<boolean> {
  return Promise.resolve(matcher.matches(subject)).catch(() => true);
}

/** Runs `work` within a target's deadline, if it has one. */
export function inTime<T>(
  { signal }: CallContext,
  timeoutMs: number | undefined,
  hint: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const expired = (): Error =>
    new DriverError("fatal", `No answer within ${(timeoutMs ?? 0) / 1000} s`, { code: "timeout", hint });
  return withDeadline(work, { timeoutMs: timeoutMs ?? Infinity, signal, expired });
}

export function endpointOf(context: CallContext, target: Provider | Device): Endpoint {
  return "alias" in target ? providerEndpoint(context, target) : deviceEndpoint(context, target);
}

function failureOf({ session, signal }: CallContext, target: string, error: unknown): CallResult {
  signal.throwIfAborted();
  return { target, ok: false, error: callError(session, target, error) };
}

/** Matches in this process, and connects to a target only for a grain that is not known. */
export function matchHere(context: CallContext, timeoutMs: number | undefined): Sieve<Endpoint> {
  return async (candidates, fail, matcher) => {
    async function match(target: Provider | Device): Promise<Endpoint[]> {
      if ("alias" in target) {
        const endpoint = providerEndpoint(context, target);
        return (await matcher.matches(endpoint)) ? [endpoint] : [];
      }
      // A device's endpoint searches its pillar for secrets, so only a match gets one.
      return (await matcher.matches(cachedSubject(context, target))) ? [deviceEndpoint(context, target)] : [];
    }
    const matched = await pLimit(WINDOW).map(candidates, async (target) => {
      try {
        return await inTime(context, timeoutMs, "Whether it matches is unknown.", () => match(target));
      } catch (error) {
        fail(failureOf(context, target.id, error));
        return [];
      }
    });
    return matched.flat();
  };
}

/** A target whose grains or pillar cannot be read is a failure, never a quiet "no match". */
export async function chooseTargets<Target>(
  context: CallContext,
  { target, matcher: kind = "glob", delimiter }: Targeting,
  sieve: Sieve<Target>,
): Promise<Chosen<Target>> {
  const { session } = context;
  const { providers } = session.config;
  requireUsableConfig(session);
  const matcher = compileTarget(session.config, target, kind, delimiter);
  const failures: CallResult[] = [];
  const fail = (id: string, error: unknown): undefined => void failures.push(failureOf(context, id, error));

  // A call that names only providers has no need of the inventory, and is spared its mistakes.
  const onlyNames = kind === "list" || (kind === "glob" && matcher.names.length > 0);
  const onlyProviders = onlyNames && matcher.names.every((id) => providers.has(id));
  const inventory = onlyProviders ? undefined : await inventoryOf(context);
  session.report(inventory?.gaps ?? []);
  const listed = new Set([...providers.keys(), ...(inventory?.ids ?? [])]);
  // An id that is spelt out may be one that only a pattern of the top file covers.
  const unusable = brokenProviders(session);
  function leftOut(id: string): string | undefined {
    const why = session.config.ignored?.why("provider", id);
    return why && `${why.message.replace(/^./, (first) => first.toUpperCase())}. ${why.hint ?? ""}`.trim();
  }
  const spelt = matcher.names.filter(
    (id) => !leftOut(id) && !unusable.some(({ provider }) => provider === id),
  );
  const known = new Set([...listed, ...spelt]);
  const doubts = new Map<string, string>();

  async function lookUp(id: string): Promise<Provider | Device | undefined> {
    context.signal.throwIfAborted();
    const found = providers.get(id) ?? (await inventory?.device(id));
    if (!found) known.delete(id);
    return found;
  }
  // Only an id that may match has its pillar rendered.
  const ids = [...known].filter((id) => matchesId(matcher, id) !== false);
  function failLookUp(id: string, error: unknown): undefined {
    if (listed.has(id)) return fail(id, error);
    // It may as well be a slip of the hand as a device with a broken pillar.
    known.delete(id);
    doubts.set(id, `It cannot be taken for a device: ${session.explain(error)}`);
  }
  const found = await pLimit(WINDOW).map(ids, (id) => lookUp(id).catch((error) => failLookUp(id, error)));
  const candidates = found.filter((candidate) => candidate !== undefined);
  const chosen = await sieve(candidates, (failure) => failures.push(failure), matcher);

  const broken = unusable.filter(({ provider }) => !known.has(provider));
  for (const { provider: id, reason } of broken) {
    known.add(id);
    const unreadable = (): Promise<never> => Promise.reject(usageError(reason));
    if (await mayMatch(matcher, { id, grains: unreadable, pillar: unreadable })) fail(id, usageError(reason));
  }

  const advice = (id: string): string | undefined =>
    [suggest(id, known), doubts.get(id)].filter(Boolean).join(" ") || undefined;
  if (chosen.length + failures.length === 0) {
    const some = [...known].slice(0, 10).join(", ") + (known.size > 10 ? " and more" : "");
    const notDevice = inventory?.ids.includes(target)
      ? "Its pillar has no proxy mapping with a proxytype."
      : undefined;
    const hint =
      leftOut(target) ??
      notDevice ??
      advice(target) ??
      (some ? `There are ${some}.` : `${session.config.directory} defines none.`);
    throw new DriverError("not-found", `No target matches "${target}"`, { code: "no-match", hint });
  }
  for (const id of kind === "list" ? matcher.names.filter((name) => !known.has(name)) : []) {
    const message = [`There is no target "${id}".`, leftOut(id) ?? advice(id)].filter(Boolean).join(" ");
    failures.push(failedTarget(id, "no-such-target", message));
  }
  // A device that the inventory could not list may match too, so the answer is not whole.
  if (!onlyNames && inventory && inventory.gaps.length > 0) {
    const message = "More devices may match, since the inventory could not be read in full";
    failures.push(failedTarget(target, "failed", message));
  }
  return { chosen, failures };
}
