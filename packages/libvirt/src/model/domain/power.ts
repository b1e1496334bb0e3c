// Moving a domain between states. Each move succeeds if the domain is already there.
import { type Clock, type WaitOptions, waitFor } from "@spindrift/core";
import {
  type Domain,
  DomainState,
  ErrorCode,
  excusing,
  hasCode,
  Lifecycle,
  type Session,
} from "../../api/index.ts";
import { isRunning, stateOf } from "./read.ts";

const STATE_TIMEOUT_MS = 300_000;
const FIRST_REPEAT_MS = 1000;
const LAST_REPEAT_MS = 10_000;

/** Like `waitFor`, but looks again as soon as anything happens to the domain. `timeoutMs` is for the whole wait. */
async function waitOnDomain<T>(
  { host, signal }: Session,
  domain: Domain,
  look: () => Promise<T | undefined>,
  { what, hint, timeoutMs = STATE_TIMEOUT_MS }: Pick<WaitOptions, "what" | "hint"> & { timeoutMs?: number },
): Promise<T> {
  let woken = new AbortController();
  const wake = (): void => woken.abort();
  const unsubscribe = await host.subscribe((event) => event.domain.uuid === domain.uuid && wake(), {
    signal,
  });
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
  signal.addEventListener("abort", wake);
  try {
    return await waitFor(look, { what, hint, signal, timeoutMs, clock, intervalMs: 500 });
  } finally {
    signal.removeEventListener("abort", wake);
    unsubscribe();
  }
}

/** Resolves with whichever of `wanted` comes first. */
export function waitForState(
  session: Session,
  domain: Domain,
  wanted: readonly number[],
  what: string,
): Promise<number> {
  const look = async (): Promise<number | undefined> => {
    const state = await stateOf(session, domain);
    return wanted.includes(state) ? state : undefined;
  };
  return waitOnDomain(session, domain, look, { what });
}

/** Someone else may make the same move first, and libvirt then says that the state is wrong. */
async function move(
  session: Session,
  domain: Domain,
  name: "domainCreate" | "domainResume" | "domainDestroy" | "domainShutdown" | "domainPmWakeup",
  arrived: (state: number) => boolean,
): Promise<void> {
  try {
    await session.call(name, { domain });
  } catch (error) {
    const raced = hasCode(error, ErrorCode.wrongState, ErrorCode.noDomain);
    if (!raced || !arrived(await stateOf(session, domain))) throw error;
  }
}

const isOff = (state: number): boolean => state === DomainState.off;

export async function powerOff(session: Session, domain: Domain): Promise<void> {
  if (!isOff(await stateOf(session, domain))) await move(session, domain, "domainDestroy", isOff);
}

/** Starts, resumes or wakes the domain, as its state requires. */
export async function ensureRunning(session: Session, domain: Domain): Promise<void> {
  const state = await stateOf(session, domain);
  if (isRunning(state)) return;
  if (state === DomainState.paused) return move(session, domain, "domainResume", isRunning);
  if (state === DomainState.suspended) return move(session, domain, "domainPmWakeup", isRunning);
  if (state === DomainState.crashed) await powerOff(session, domain);
  if (state === DomainState.shuttingDown) {
    await waitForState(session, domain, [DomainState.off], `${domain.name} to finish shutting down`);
  }
  // A domain that someone else is starting shows as paused until QEMU is ready.
  await move(session, domain, "domainCreate", (now) => !isOff(now));
}

/** A guest that is still booting misses the power button, so the result presses it again at growing intervals. */
function repeating(clock: Clock, press: () => Promise<void>): () => Promise<void> {
  let dueAt = -Infinity;
  let pauseMs = FIRST_REPEAT_MS;
  return async () => {
    if (clock.now() < dueAt) return;
    // The guest agent may be stopped before it can answer.
    await excusing([ErrorCode.agentSilent], press());
    dueAt = clock.now() + pauseMs;
    pauseMs = Math.min(pauseMs * 2, LAST_REPEAT_MS);
  };
}

const IGNORED_BUTTON =
  "The guest may be ignoring the power button: install acpid or the guest agent in it, or power it off.";

/** Asks the guest to shut down, and waits until it has. A paused or suspended one is woken to hear it. */
export async function shutDown(session: Session, domain: Domain, timeoutMs?: number): Promise<void> {
  const ask = repeating(session.host.clock, () =>
    move(session, domain, "domainShutdown", (now) => !isRunning(now)),
  );
  const look = async (): Promise<true | undefined> => {
    const state = await stateOf(session, domain);
    if (isOff(state)) return true;
    if (state === DomainState.crashed) await powerOff(session, domain);
    if (state === DomainState.paused) await move(session, domain, "domainResume", (now) => now !== state);
    if (state === DomainState.suspended)
      await move(session, domain, "domainPmWakeup", (now) => now !== state);
    if (isRunning(state)) await ask();
    return undefined;
  };
  const what = `${domain.name} to shut down`;
  await waitOnDomain(session, domain, look, { timeoutMs, what, hint: IGNORED_BUTTON });
}

/** Asks the guest to reboot, and waits until it has gone down. */
export async function reboot(session: Session, domain: Domain): Promise<void> {
  const press = (): Promise<void> => session.call("domainReboot", { domain });
  // Only QEMU reports a reboot.
  if ((await session.call("connectGetType", {})) !== "QEMU") return press();
  let down = false;
  const unsubscribe = await session.host.subscribe((event) => {
    if (event.domain.uuid !== domain.uuid) return;
    down ||= event.kind === "reboot" || (event.kind === "lifecycle" && event.event === Lifecycle.stopped);
  }, session);
  const ask = repeating(session.host.clock, press);
  let asked = false;
  const look = async (): Promise<true | undefined> => {
    // The first request is always sent, so that libvirt refuses a domain that is not running.
    if (!asked || (isRunning(await stateOf(session, domain)) && !down)) await ask();
    asked = true;
    return down || undefined;
  };
  try {
    await waitOnDomain(session, domain, look, { what: `${domain.name} to reboot`, hint: IGNORED_BUTTON });
  } finally {
    unsubscribe();
  }
}
