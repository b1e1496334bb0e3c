// Finding domains, and moving them between states. Each move succeeds if the domain is already there.
import { type Clock, waitFor } from "@spindrift/core";
import {
  type CallOptions,
  type Domain,
  DomainState,
  DomainXml,
  ErrorCode,
  type Host,
  hasCode,
  ifPresent,
  Lifecycle,
} from "../../api/rpc/index.ts";
import { parseXml, type XmlElement } from "../../api/xml.ts";

const STATE_TIMEOUT_MS = 300_000;
const FIRST_REPEAT_MS = 1000;
const LAST_REPEAT_MS = 10_000;

export function findDomain(host: Host, name: string, options: CallOptions): Promise<Domain | undefined> {
  return ifPresent(host.call("domainLookupByName", { name }, options));
}

/** The persistent definition with its secrets: the one to compare against, edit and define again. */
export async function readDefinition(host: Host, domain: Domain, options: CallOptions): Promise<XmlElement> {
  const flags = DomainXml.secrets | DomainXml.persistent;
  return parseXml(await host.call("domainGetXml", { domain, flags }, options));
}

/** Whether it is off with its memory saved, and so will go on with the disks and hardware that it had. */
export function isHibernated(host: Host, domain: Domain, options: CallOptions): Promise<boolean> {
  return host.call("domainHasManagedSaveImage", { domain }, options);
}

/** One of `DomainState`. A domain that is gone counts as off, as a transient one vanishes when it stops. */
export async function stateOf(host: Host, domain: Domain, options: CallOptions): Promise<number> {
  return (await ifPresent(host.call("domainGetState", { domain }, options)))?.state ?? DomainState.off;
}

export function isRunning(state: number): boolean {
  return state === DomainState.running || state === DomainState.blocked;
}

export interface DomainWait extends CallOptions {
  /** Completes "Gave up after 300 s of waiting for …". */
  readonly what: string;
  readonly hint?: string;
}

/** Like `waitFor`, but looks again as soon as anything happens to the domain. `timeoutMs` is for the whole wait. */
async function waitOnDomain<T>(
  host: Host,
  domain: Domain,
  look: () => Promise<T | undefined>,
  wait: DomainWait,
): Promise<T> {
  let woken = new AbortController();
  const unsubscribe = await host.subscribe((event) => {
    if (event.domain.uuid === domain.uuid) woken.abort();
  }, wait);
  const wake = (): void => woken.abort();
  const clock: Clock = {
    now: () => host.clock.now(),
    async sleep(ms) {
      try {
        await host.clock.sleep(ms, woken.signal);
      } catch (error) {
        if (!woken.signal.aborted) throw error;
        woken = new AbortController();
      }
    },
  };
  wait.signal.addEventListener("abort", wake);
  try {
    const { what, hint, signal, timeoutMs = STATE_TIMEOUT_MS } = wait;
    return await waitFor(look, { what, hint, signal, timeoutMs, clock, intervalMs: 500 });
  } finally {
    wait.signal.removeEventListener("abort", wake);
    unsubscribe();
  }
}

/** Resolves with whichever of `wanted` comes first. */
export function waitForState(
  host: Host,
  domain: Domain,
  wanted: readonly number[],
  wait: DomainWait,
): Promise<number> {
  const look = async (): Promise<number | undefined> => {
    const state = await stateOf(host, domain, { signal: wait.signal });
    return wanted.includes(state) ? state : undefined;
  };
  return waitOnDomain(host, domain, look, wait);
}

/** Someone else may make the same move first, and libvirt then says that the state is wrong. */
async function move(
  host: Host,
  domain: Domain,
  name: "domainCreate" | "domainResume" | "domainDestroy" | "domainShutdown" | "domainPmWakeup",
  arrived: (state: number) => boolean,
  { signal }: CallOptions,
): Promise<void> {
  try {
    await host.call(name, { domain }, { signal });
  } catch (error) {
    const raced = hasCode(error, ErrorCode.wrongState, ErrorCode.noDomain);
    if (!raced || !arrived(await stateOf(host, domain, { signal }))) throw error;
  }
}

const isOff = (state: number): boolean => state === DomainState.off;

export async function powerOff(host: Host, domain: Domain, { signal }: CallOptions): Promise<void> {
  if (!isOff(await stateOf(host, domain, { signal })))
    await move(host, domain, "domainDestroy", isOff, { signal });
}

/** Starts, resumes or wakes the domain, as its state requires. */
export async function ensureRunning(host: Host, domain: Domain, options: CallOptions): Promise<void> {
  const { signal } = options;
  const state = await stateOf(host, domain, { signal });
  if (isRunning(state)) return;
  if (state === DomainState.paused) return move(host, domain, "domainResume", isRunning, options);
  if (state === DomainState.suspended) return move(host, domain, "domainPmWakeup", isRunning, options);
  if (state === DomainState.crashed) await powerOff(host, domain, options);
  if (state === DomainState.shuttingDown) {
    await waitForState(host, domain, [DomainState.off], {
      ...options,
      what: `${domain.name} to finish shutting down`,
    });
  }
  // A domain that someone else is starting shows as paused until QEMU is ready.
  await move(host, domain, "domainCreate", (now) => !isOff(now), options);
}

/** A guest that is still booting misses the power button, so the result presses it again at growing intervals. */
function insisting(clock: Clock, press: () => Promise<void>): () => Promise<void> {
  let dueAt = -Infinity;
  let pauseMs = FIRST_REPEAT_MS;
  return async () => {
    if (clock.now() < dueAt) return;
    try {
      await press();
    } catch (error) {
      // The guest agent may be stopped before it can answer.
      if (!hasCode(error, ErrorCode.agentSilent)) throw error;
    }
    dueAt = clock.now() + pauseMs;
    pauseMs = Math.min(pauseMs * 2, LAST_REPEAT_MS);
  };
}

const IGNORED_BUTTON =
  "The guest may be ignoring the power button: install acpid or the guest agent in it, or power it off.";

/** Asks the guest to shut down, and waits until it has. A paused or suspended one is woken to hear it. */
export async function shutDown(
  host: Host,
  domain: Domain,
  { signal, timeoutMs }: CallOptions,
): Promise<void> {
  const options = { signal };
  const ask = insisting(host.clock, () =>
    move(host, domain, "domainShutdown", (now) => !isRunning(now), options),
  );
  const look = async (): Promise<true | undefined> => {
    const state = await stateOf(host, domain, options);
    if (isOff(state)) return true;
    if (state === DomainState.crashed) await powerOff(host, domain, options);
    if (state === DomainState.paused)
      await move(host, domain, "domainResume", (now) => now !== state, options);
    if (state === DomainState.suspended)
      await move(host, domain, "domainPmWakeup", (now) => now !== state, options);
    if (isRunning(state)) await ask();
    return undefined;
  };
  await waitOnDomain(host, domain, look, {
    signal,
    timeoutMs,
    what: `${domain.name} to shut down`,
    hint: IGNORED_BUTTON,
  });
}

/** Asks the guest to reboot, and waits until it has gone down. */
export async function reboot(host: Host, domain: Domain, { signal, timeoutMs }: CallOptions): Promise<void> {
  const options = { signal };
  const press = (): Promise<void> => host.call("domainReboot", { domain }, options);
  // Only QEMU reports a reboot.
  if ((await host.call("connectGetType", {}, options)) !== "QEMU") return press();
  let down = false;
  const unsubscribe = await host.subscribe((event) => {
    if (event.domain.uuid !== domain.uuid) return;
    down ||= event.kind === "reboot" || (event.kind === "lifecycle" && event.event === Lifecycle.stopped);
  }, options);
  const ask = insisting(host.clock, press);
  let asked = false;
  const look = async (): Promise<true | undefined> => {
    // The first request is always sent, so that libvirt refuses a domain that is not running.
    if (!asked || (isRunning(await stateOf(host, domain, options)) && !down)) await ask();
    asked = true;
    return down || undefined;
  };
  try {
    await waitOnDomain(host, domain, look, {
      signal,
      timeoutMs,
      what: `${domain.name} to reboot`,
      hint: IGNORED_BUTTON,
    });
  } finally {
    unsubscribe();
  }
}
