import { DriverError, isDriverError, type Machine } from "@spindrift/core";
import { vanished } from "../fleet.ts";
import { decodeMark, digest, encodeMark, type Mark, type Owner } from "../marks.ts";
import { type Task, under } from "./task.ts";

export const LEASE_MS = 300_000;
const RENEW_MS = LEASE_MS / 3;
/** Long enough for a rival's simultaneous claim to land, where a write cannot be made conditional. */
const SETTLE_MS = 1000;
const RELEASE_TIMEOUT_MS = 3000;

export function leased(task: Task, mark: Mark, owner: Owner): Mark {
  return {
    ...mark,
    phase: "pending",
    lease: { ...owner, until: Math.ceil((task.session.clock.now() + LEASE_MS) / 1000) },
  };
}

export function isHeldBy(machine: Machine, owner: Owner): boolean {
  const mark = decodeMark(machine.mark);
  return typeof mark === "object" && mark.lease?.run === owner.run;
}

/** Takes over a machine whose lease has lapsed. Undefined if another run got there first. */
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
  /** Aborts if another run takes the machine over. */
  readonly task: Task;
  /** Records the machine as done. */
  complete(): Promise<string>;
  /** Leaves it pending, for any run to take up at once. Never rejects. */
  release(): Promise<void>;
  /** Stops renewing, for a machine that is gone or about to be. */
  drop(): Promise<void>;
  isLost(): boolean;
}

/** Keeps a pending machine's lease alive until it is completed, released or dropped. */
export async function hold(task: Task, machine: Machine, mark: Mark, owner: Owner): Promise<Holding> {
  const { clock } = task.session;
  const { log } = task.fleet.connection;
  const lost = new AbortController();
  const stopped = new AbortController();
  const bound = { ...mark, id: digest(machine.id) };
  let stored = machine;

  function takenOver(): never {
    const hint = "This run's lease had lapsed, and the other run will finish the machine.";
    lost.abort(new DriverError("conflict", `Another run took over ${machine.name}`, { hint }));
    throw lost.signal.reason;
  }

  async function write({ fleet }: Task, next: Mark): Promise<string> {
    const text = encodeMark(next);
    const written = decodeMark(stored.mark);
    // Nobody else may touch a live lease, so the mark needs reading only when ours is running out.
    const safe = typeof written === "object" && (written.lease?.until ?? 0) * 1000 - clock.now() > RENEW_MS;
    if (!safe) await refresh(fleet);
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

  async function renewUntilStopped(): Promise<void> {
    const signal = AbortSignal.any([stopped.signal, lost.signal, task.signal]);
    while (!signal.aborted) {
      try {
        await clock.sleep(RENEW_MS, signal);
        await write(task, leased(task, bound, owner));
      } catch (error) {
        if (!signal.aborted)
          log.warn(`The lease on ${machine.name} was not renewed: ${task.session.explain(error)}`);
      }
    }
  }

  // A long clone may have used up most of the lease that the create wrote.
  const first = decodeMark(machine.mark);
  const leftMs = typeof first === "object" ? (first.lease?.until ?? 0) * 1000 - clock.now() : 0;
  if (leftMs < LEASE_MS - RENEW_MS) await write(task, leased(task, bound, owner));
  const renewing = renewUntilStopped();

  function drop(): Promise<void> {
    stopped.abort();
    return renewing;
  }

  return {
    task: under(task, AbortSignal.any([task.signal, lost.signal])),
    drop,
    isLost: () => lost.signal.aborted,
    async complete() {
      await drop();
      return write(task, { ...bound, phase: "done", at: undefined, lease: undefined });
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
