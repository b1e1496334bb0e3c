import type { Assignment, Brief, Rollout } from "@spindrift/engine";
import { inOrder } from "@spindrift/engine/schedule";

/** A history may hold 51,200 events and 50 MB. A step adds about 10 events, and a call's result may be large. */
const STEPS_IN_A_PART = 500;
const TARGETS_IN_A_PART = 100;
/** A part may start all its turns in one message, which has room for 4 MB, and each carries the brief. */
const CHARACTERS_IN_A_PART = 1_000_000;
const MOST_PARTS_AT_ONCE = 20;

function partSize(brief: Brief): number {
  const fitting = Math.ceil(CHARACTERS_IN_A_PART / JSON.stringify(brief).length);
  return Math.min(fitting, brief.kind === "call" ? TARGETS_IN_A_PART : STEPS_IN_A_PART);
}

/** Each wave's turns, cut into parts of which none waits for a later one. */
export function cutIntoParts({ brief, turns }: Rollout): Assignment[][][] {
  const size = partSize(brief);
  const place = new Map(turns.map((turn, index) => [turn, index]));
  const waves: Assignment[][][] = [];
  let working = 0;
  for (const turn of inOrder(sitesInTurn(turns))) {
    if (waves.at(-1)?.[0]?.[0]?.wave !== turn.wave) waves.push([]);
    const parts = waves.at(-1) ?? [];
    if (parts.length === 0 || working === size) {
      parts.push([]);
      working = 0;
    }
    parts.at(-1)?.push(turn);
    if (!turn.idle) working++;
  }
  for (const part of waves.flat()) part.sort((a, b) => (place.get(a) ?? 0) - (place.get(b) ?? 0));
  return waves;
}

/** One from each site, then the next from each, so that every part keeps all the sites busy. */
function sitesInTurn(turns: readonly Assignment[]): Assignment[] {
  const counts = new Map<string, number>();
  const ranked = turns.map((turn) => {
    const rank = counts.get(turn.site) ?? 0;
    counts.set(turn.site, rank + 1);
    return { turn, rank };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ turn }) => turn);
}

/** Parts overlap only where none needs to know how another is doing. */
export function partsAtOnce({ brief, pace: { window = Infinity, maxFailures } }: Rollout): number {
  if (brief.kind !== "call" || maxFailures !== undefined) return 1;
  return Math.max(1, Math.min(MOST_PARTS_AT_ONCE, Math.floor(window / partSize(brief))));
}
