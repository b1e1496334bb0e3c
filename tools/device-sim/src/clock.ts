export type Undo = () => void;

/** A device's time, in milliseconds since the epoch. It stands still until it is advanced. */
export interface Clock {
  now(): number;
  /** Jumps ahead, running everything that falls due on the way, in order. */
  advance(ms: number): void;
  after(ms: number, run: () => void): Undo;
}

export function createClock(): Clock {
  const events = new Set<{ at: number; run: () => void }>();
  let time = Date.now();
  return {
    now: () => time,
    after(ms, run) {
      const event = { at: time + ms, run };
      events.add(event);
      return () => void events.delete(event);
    },
    advance(ms) {
      const target = time + ms;
      for (const event of [...events].sort((a, b) => a.at - b.at)) {
        if (event.at > target || !events.delete(event)) continue;
        time = event.at;
        event.run();
      }
      time = target;
    },
  };
}
