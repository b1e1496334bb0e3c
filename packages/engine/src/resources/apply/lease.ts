import { DriverError, isDriverError, type Machine, waitFor } from "@spindrift/core";
import pLimit from "p-limit";
import { decodeMark, digest, encodeMark, type Mark, type Owner } from "../../runtime/marks/mark.ts";
import { isOver } from "../../runtime/marks/owner.ts";
import { markOf } from "../../runtime/marks/ownership.ts";
import { vanished } from "../api.ts";
import { type Task, under } from "./step.ts";

export const LEASE_MS = 300_000;
const RENEW_MS = LEASE_MS / 3;
/** Long enough for a rival's simultaneous claim to land, where a write cannot be made conditional. */
const SETTLE_MS = 1000;
const RELEASE_TIMEOUT_MS = 3000;
/** A deploy may rightly take this long, and its run renews the lease throughout. */
const OTHER_RUN_TIMEOUT_MS = 2 * 3_600_000;
/** Each round ends with the machine in another run's hands, or gone. */
export const MAX_ROUNDS = 6;

export function leased(task: Task, mark: Mark, owner: Owner): Mark {
  return { ...mark, lease: { ...owner, until: Math.ceil((task.fleet.now() + LEASE_MS) / 1000) } };
}

export function isHeldBy(machine: Machine, owner: Owner): boolean {
  const mark = decodeMark(machine.mark);
  return typeof mark === "object" && mark.lease?.run === owner.run;
}

export function changesHands(name: string): DriverError {
  return new DriverError("conflict", `${name} keeps changing hands between runs`, {
    hint: "Let the other runs end, then run this again.",
  });
}

/** The machine once no run but `owner` is at work on it. Undefined if it is gone. */
export async function whenFree(task: Task, machine: Machine, owner?: Owner): Promise<Machine | undefined> {
  const { session, fleet, signal, progress } = task;
  const { clock } = session;
  let watched: { readonly mark: string | undefined; readonly since: number } | undefined;

  async function look(): Promise<{ current: Machine | undefined } | undefined> {
    const current = await fleet.reread(machine);
    const lease = current && markOf(current)?.lease;
    if (!lease || lease.run === owner?.run || isOver(lease, fleet.connection.clock)) return { current };
    if (!watched) {
      progress(
        lease.until * 1000 > fleet.now()
          ? "waiting for the run that is at work on it"
          : "watching for another host's run, since only this host's clock says that its lease has lapsed",
      );
    }
    if (!watched || watched.mark !== current.mark) watched = { mark: current.mark, since: clock.now() };
    // A lease that has gone unrenewed for its whole length is over, whatever the clocks say.
    return clock.now() - watched.since >= LEASE_MS ? { current } : undefined;
  }

  const what = `another run to finish with ${machine.name}`;
  const pace = { timeoutMs: OTHER_RUN_TIMEOUT_MS, intervalMs: 250, maxIntervalMs: 5000 };
  return (await waitFor(look, { what, clock, signal, ...pace })).current;
}

/** Takes the lease on a machine that is free. Undefined if another run got there first. */
export async function claim(
  task: Task,
  machine: Machine,
  mark: Mark,
  owner: Owner,
): Promise<Machine | undefined> {
  const { fleet, session, signal } = task;
  let claimed: Machine;
  try {
    claimed = await fleet.mark(machine, encodeMark(leased(task, { ...mark, id: digest(machine.id) }, owner)));
  } catch (error) {
    if (isDriverError(error, "conflict")) return undefined;
    throw error;
  }
  await session.clock.sleep(SETTLE_MS, signal);
  const current = await fleet.reread(machine);
  // Reading the old mark again means only that the provider's reads lag.
  return current && (current.mark === machine.mark || isHeldBy(current, owner))
    ? { ...current, mark: claimed.mark }
    : undefined;
}

export interface Holding {
  /** Aborts if another run takes the machine over. Its fleet confirms the lease before it changes the machine. */
  readonly task: Task;
  /** Rejects if the machine is no longer this run's, as after a suspension. It costs nothing while the lease is live. */
  confirm(): Promise<void>;
  /** What the mark says, apart from the lease. */
  mark(): Mark;
  /** Changes what the mark says, and keeps the lease. */
  amend(fields: Partial<Mark>): Promise<void>;
  /** Records the machine as done. */
  complete(): Promise<string>;
  /** Leaves it as it is, for any run to take up at once. Never rejects. */
  release(): Promise<void>;
  /** Stops renewing, for a machine that is gone or about to be. */
  drop(): Promise<void>;
  isLost(): boolean;
}

/** Keeps a machine's lease alive until it is completed, released or dropped. */
export async function hold(task: Task, machine: Machine, mark: Mark, owner: Owner): Promise<Holding> {
  const { clock } = task.session;
  const { log } = task.fleet.connection;
  const lost = new AbortController();
  const stopped = new AbortController();
  // A renewal must not carry an older mark past an amendment.
  const inTurn = pLimit(1);
  let bound = { ...mark, id: digest(machine.id) };
  let stored = machine;

  function takenOver(): never {
    const hint = "This run could not renew its lease in time, and the other run will finish the machine.";
    lost.abort(new DriverError("conflict", `Another run took over ${machine.name}`, { hint }));
    throw lost.signal.reason;
  }

  function leftMs(): number {
    const written = decodeMark(stored.mark);
    return typeof written === "object" ? (written.lease?.until ?? 0) * 1000 - task.fleet.now() : 0;
  }

  // Nobody else may touch a live lease, so the mark needs reading only when ours is running out.
  const isRunningOut = (): boolean => leftMs() <= RENEW_MS;

  async function write({ fleet }: Task, next: Mark): Promise<string> {
    const text = encodeMark(next);
    if (isRunningOut()) await refresh(fleet);
    try {
      stored = await fleet.mark(stored, text);
    } catch (error) {
      if (!isDriverError(error, "conflict")) throw error;
      // A renewal whose reply was lost leaves a mark of ours that we have not seen.
      await refresh(fleet);
      stored = await fleet.mark(stored, text);
    }
    return text;
  }

  async function refresh(fleet: Task["fleet"]): Promise<void> {
    const current = (await fleet.reread(stored)) ?? vanished(stored);
    if (!isHeldBy(current, owner)) takenOver();
    stored = current;
  }

  const renew = (): Promise<string> => inTurn(() => write(task, leased(task, bound, owner)));

  async function confirm(): Promise<void> {
    lost.signal.throwIfAborted();
    if (isRunningOut()) await renew();
  }

  const confirming =
    <Args extends unknown[], Result>(change: (...args: Args) => Promise<Result>) =>
    (...args: Args): Promise<Result> =>
      confirm().then(() => change(...args));

  async function renewUntilStopped(): Promise<void> {
    const signal = AbortSignal.any([stopped.signal, lost.signal, task.signal]);
    while (!signal.aborted) {
      try {
        await clock.sleep(RENEW_MS, signal);
        await renew();
      } catch (error) {
        if (!signal.aborted)
          log.warn(`The lease on ${machine.name} was not renewed: ${task.session.explain(error)}`);
      }
    }
  }

  // A long clone may have used up most of the lease that the create wrote.
  if (leftMs() < LEASE_MS - RENEW_MS) await renew();
  const renewing = renewUntilStopped();

  function drop(): Promise<void> {
    stopped.abort();
    return renewing;
  }

  const { fleet, ...held } = under(task, AbortSignal.any([task.signal, lost.signal]));
  const { finish, power, update } = fleet;
  return {
    task: {
      ...held,
      fleet: { ...fleet, finish: confirming(finish), power: confirming(power), update: confirming(update) },
    },
    confirm,
    drop,
    mark: () => bound,
    isLost: () => lost.signal.aborted,
    async amend(fields) {
      bound = { ...bound, ...fields, id: bound.id };
      await renew();
    },
    async complete() {
      await drop();
      return write(task, { ...bound, phase: "done", at: undefined, restart: undefined, lease: undefined });
    },
    async release() {
      await drop();
      if (lost.signal.aborted) return;
      try {
        const last = task.signal.aborted ? under(task, AbortSignal.timeout(RELEASE_TIMEOUT_MS)) : task;
        await write(last, { ...bound, lease: undefined });
      } catch (error) {
        log.info(
          `The lease on ${machine.name} was not released, and will lapse: ${task.session.explain(error)}`,
        );
      }
    },
  };
}
