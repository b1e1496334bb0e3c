import type { Rollout, RolloutHeader, SiteTask } from "@spindrift/engine";
import { inOrder } from "@spindrift/engine/schedule";

/** A history may hold 51,200 events and 50 MB. A step adds about 10 events, and a call's result may be large. */
const STEPS_IN_A_PART = 500;
const TARGETS_IN_A_PART = 100;
/** A part may start all its tasks in one message, which has room for 4 MB, and each carries the header. */
const CHARACTERS_IN_A_PART = 1_000_000;
const MOST_PARTS_AT_ONCE = 20;

function partSize(header: RolloutHeader): number {
  const fitting = Math.ceil(CHARACTERS_IN_A_PART / JSON.stringify(header).length);
  return Math.min(fitting, header.kind === "call" ? TARGETS_IN_A_PART : STEPS_IN_A_PART);
}

/** Each wave's tasks, cut into parts of which none waits for a later one. */
export function cutIntoParts({ header, tasks }: Rollout): SiteTask[][][] {
  const size = partSize(header);
  const place = new Map(tasks.map((task, index) => [task, index]));
  const waves: SiteTask[][][] = [];
  let working = 0;
  for (const task of inOrder(interleaveSites(tasks))) {
    if (waves.at(-1)?.[0]?.[0]?.wave !== task.wave) waves.push([]);
    const parts = waves.at(-1) ?? [];
    if (parts.length === 0 || working === size) {
      parts.push([]);
      working = 0;
    }
    parts.at(-1)?.push(task);
    if (!task.idle) working++;
  }
  for (const part of waves.flat()) part.sort((a, b) => (place.get(a) ?? 0) - (place.get(b) ?? 0));
  return waves;
}

/** One from each site, then the next from each, so that every part keeps all the sites busy. */
function interleaveSites(tasks: readonly SiteTask[]): SiteTask[] {
  const counts = new Map<string, number>();
  const ranked = tasks.map((task) => {
    const rank = counts.get(task.site) ?? 0;
    counts.set(task.site, rank + 1);
    return { task, rank };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ task }) => task);
}

/** Parts overlap only where none needs to know how another is doing. */
export function partsAtOnce({ header, pace: { window = Infinity, maxFailures } }: Rollout): number {
  if (header.kind !== "call" || maxFailures !== undefined) return 1;
  return Math.max(1, Math.min(MOST_PARTS_AT_ONCE, Math.floor(window / partSize(header))));
}
