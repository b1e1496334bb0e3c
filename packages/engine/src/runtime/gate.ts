// Every call into a driver goes through `gate`, wherever it runs: in a command, the proxy or a worker.
import {
  DriverError,
  describeError,
  isConfigError,
  isDriverError,
  type Logger,
  type Loss,
  type Masker,
  type Operation,
  retry,
  withDeadline,
} from "@spindrift/core";
import { LEAVE_TEST_MODE, protectionOf } from "./guards.ts";
import { isOver } from "./marks/owner.ts";
import { type Ownership, ownershipOf } from "./marks/ownership.ts";
import type { ProviderClock } from "./providers/clock.ts";
import type { Connection } from "./providers/connection.ts";
import type { Session } from "./session.ts";

/** A listing may take many pages, or wait out a clone. */
const REQUESTS_PER_READ = 30;
/** A backstop only: drivers bound their own waits, and a full clone of a large disk is slow. */
const WRITE_TIMEOUT_MS = 6 * 3_600_000;
const WRITE_ATTEMPTS = 4;

interface Call<T> {
  /** Begins a message, such as "Destroying web1" or "virt.purge". */
  readonly doing: string;
  run(operation: Operation): Promise<T>;
}

/** Changes nothing at the target. Connecting, closing and loading count. */
interface Read<T> extends Call<T> {
  readonly effect: "reads";
  readonly timeoutMs: number;
}

export interface GuardedLoss extends Loss {
  /** The resource's `protect` in the map that asks. */
  readonly protect?: boolean | undefined;
  /** The run whose lease on the resource is no obstacle. */
  readonly run?: string | undefined;
}

interface Write<T> extends Call<T> {
  /** A rehearsal is a write in test mode that commits nothing. It is refused wherever the real thing would be. */
  readonly effect: "writes" | "rehearses";
  readonly target: Connection;
  /** A state's own `test`, which overrules the files'. */
  readonly test?: boolean | undefined;
  /** It looks before it acts, so an unknown outcome can be repeated. */
  readonly repeatable?: boolean;
  /** Asked before each attempt. */
  destroys?(operation: Operation): Promise<readonly GuardedLoss[] | undefined>;
}

export function readTimeout({ limits }: Connection): number {
  return limits.timeoutMs * REQUESTS_PER_READ;
}

/** Calls into a driver, with test mode, protection, a deadline, retries and masking. */
export async function gate<T>(session: Session, operation: Operation, call: Read<T> | Write<T>): Promise<T> {
  try {
    if (call.effect === "reads") return await bounded(call, call.timeoutMs, operation);
    if (call.effect === "writes") refuseInTestMode(session, call.doing, call.test);
    const attempt = async (): Promise<T> => {
      await refuseProtected(session, operation, call);
      return bounded(call, WRITE_TIMEOUT_MS, operation);
    };
    if (!call.repeatable) return await attempt();
    return await retry(attempt, {
      clock: session.clock,
      signal: operation.signal,
      timeoutMs: WRITE_TIMEOUT_MS,
      maxAttempts: WRITE_ATTEMPTS,
      shouldRetry: ({ kind }) => ["passing", "throttled", "outcome-unknown"].includes(kind),
      onRetry: (error) => call.target.log.info(`${call.doing} will be tried again: ${describeError(error)}`),
    });
  } catch (error) {
    throw masked(session.masker, error);
  }
}

/** `gate`, for a read. */
export function gateRead<T>(
  session: Session,
  operation: Operation,
  doing: string,
  timeoutMs: number,
  run: Call<T>["run"],
): Promise<T> {
  return gate(session, operation, { doing, effect: "reads", timeoutMs, run });
}

/** For work that would wait, or send an event, before it came to the gate. */
export function refuseInTestMode({ guards }: Session, doing: string, test = guards.test): void {
  if (!test) return;
  throw new DriverError("fatal", `${doing} may change things, so it does not run in test mode`, {
    code: "test-mode",
    hint: guards.test ? LEAVE_TEST_MODE : undefined,
  });
}

async function refuseProtected(
  session: Session,
  operation: Operation,
  { doing, target, destroys }: Write<unknown>,
): Promise<void> {
  const losses = destroys && (await bounded({ doing, run: destroys }, readTimeout(target), operation));
  const covered = session.guards.protect.includes(target.id);
  for (const loss of losses ?? []) {
    // A driver's own record of a machine may have a field of this name.
    const kind = Object.keys(target.driver.kinds ?? {}).find((known) => known === loss.machine?.kind);
    const kept = loss.machine
      ? whyKept(loss, ownershipOf({ ...loss.machine, kind }, target.clock.now()), covered, target.clock)
      : covered && `it is protected. Remove "protect" from provider "${target.id}" or the main file first`;
    const why = kept || (loss.beyondTarget && whyDoubtful(session, target));
    if (why) throw new DriverError("denied", `${loss.what} was not destroyed: ${why}`, { code: "protected" });
  }
}

/** One host has many addresses, so an address cannot show that the host is not a protected provider's. */
function whyDoubtful({ config: { providers }, guards }: Session, target: Connection): string | undefined {
  const driver = providers.get(target.id)?.driver;
  const other = guards.protect.find((id) => id !== target.id && providers.get(id)?.driver === driver);
  return (
    other &&
    `it is not on "${target.id}", and may be on the protected provider "${other}". Make its host a provider, and call that`
  );
}

function whyKept(
  { protect, run }: GuardedLoss,
  ownership: Ownership,
  covered: boolean,
  clock: ProviderClock,
): string | undefined {
  const protection = protectionOf(ownership, covered, protect);
  const lease = ownership.mark?.lease;
  if (protection || !lease || lease.run === run || isOver(lease, clock)) return protection;
  return ownership.isBusy
    ? "another run took it up, and is at work on it. Wait for that run, or stop it"
    : "another run took it up, and only this host's clock says that it has ended. `spindrift apply` and `spindrift destroy` can wait and see";
}

/** The deadline holds even if the driver has none. */
function bounded<T>({ doing, run }: Call<T>, timeoutMs: number, { signal, progress }: Operation): Promise<T> {
  return withDeadline((inner) => run({ signal: inner, progress }), {
    timeoutMs,
    signal,
    expired: () =>
      new DriverError("fatal", `${doing} did not finish within ${timeoutMs / 1000} s`, {
        code: "timeout",
        hint: `Check the provider's health, or raise its "timeout".`,
      }),
  });
}

/** The error itself unless it shows a secret, since callers tell an abort by its identity. */
function masked(masker: Masker, error: unknown): unknown {
  const told = describeError(error);
  if (masker.text(told) === told) return error;
  if (!isDriverError(error)) return isConfigError(error) ? error : new Error(masker.text(told));
  const { kind, message, hint, code, retryAfterMs } = error;
  return new DriverError(kind, masker.text(message), { hint: hint && masker.text(hint), code, retryAfterMs });
}

/** An operation whose progress only the log sees. */
export function quietly(log: Logger, signal: AbortSignal): Operation {
  return { signal, progress: log.info };
}
