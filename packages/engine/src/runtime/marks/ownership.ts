import type { Machine } from "@spindrift/core";
import { decodeMark, digest, type Mark, markName } from "./mark.ts";
import { isLive } from "./owner.ts";

/** What a machine's mark says about it at one moment. */
export interface Standing {
  readonly kind: /** Not ours, as salt-cloud left it, or carrying a mark that it merely inherited. */
    | "unmarked"
    | "done"
    /** Pending, and a live run is at work on it. */
    | "leased"
    /** Pending, and free for any run to finish. */
    | "abandoned"
    | "unreadable";
  readonly mark?: Mark | undefined;
  readonly protect: boolean;
  /** A live run is making or changing it. */
  readonly held?: boolean | undefined;
}

export interface Seen {
  readonly machine: Machine;
  readonly standing: Standing;
}

export function standingOf(machine: Pick<Machine, "id" | "name" | "mark">, now: number): Standing {
  const mark = decodeMark(machine.mark);
  if (mark === "unreadable") return { kind: "unreadable", protect: false };
  if (!mark || (mark.id !== undefined && mark.id !== digest(machine.id)))
    return { kind: "unmarked", protect: false };
  // A machine renamed by hand leaves its stack, but stays protected.
  if (mark.name !== markName(machine.name)) {
    return { kind: "unmarked", protect: mark.id !== undefined && mark.protect === true };
  }
  const held = isLive(mark.lease, now);
  const pending = held ? "leased" : "abandoned";
  return { kind: mark.phase === "done" ? "done" : pending, mark, protect: mark.protect === true, held };
}

/** The machine's own mark, and not one that it inherited or that cannot be read. */
export function markOf(machine: Pick<Machine, "id" | "name" | "mark">): Mark | undefined {
  return standingOf(machine, Infinity).mark;
}

export function see(machine: Machine, now: number): Seen {
  return { machine, standing: standingOf(machine, now) };
}

export function isPending({ standing }: Seen): boolean {
  return standing.kind === "leased" || standing.kind === "abandoned";
}

/** Orders twins by when their creates began. Every run must come to the same order. */
export function byAge(a: Seen, b: Seen): number {
  const started = ({ standing }: Seen): number => standing.mark?.at ?? 0;
  return started(a) - started(b) || (a.machine.id < b.machine.id ? -1 : 1);
}

/**
 * Of machines that share a name, the one to go on with. Undefined when that is the user's to say: the
 * others must all be unfinished twins of ours.
 */
export function survivor<One extends Seen>(namesakes: readonly One[]): One | undefined {
  const settled = namesakes.filter((seen) => !isPending(seen));
  if (namesakes.length === 1) return namesakes[0];
  // Two runs of one map make their twins in one place and stack. Any other namesake is someone else's work.
  const scopes = new Set(namesakes.map(({ machine }) => machine.scope));
  const stacks = new Set(namesakes.flatMap(({ standing }) => standing.mark?.stack ?? []));
  if (scopes.size > 1 || stacks.size > 1) return undefined;
  if (settled.length > 0)
    return settled.length === 1 && settled[0]?.standing.kind === "done" ? settled[0] : undefined;
  const oldestFirst = namesakes.toSorted(byAge);
  return oldestFirst.find(({ standing }) => standing.kind === "leased") ?? oldestFirst[0];
}

export const UNREADABLE_MARK =
  "its mark is damaged or comes from a newer spindrift. Upgrade spindrift, or remove the mark by hand";
