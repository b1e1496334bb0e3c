/** Simulated time, in milliseconds since the epoch. */
export interface Clock {
  now(): number;
  /** Jumps ahead, running everything that falls due on the way, in order. */
  advance(ms: number): void;
  /** Simulated seconds per real second. At 0 only `advance` moves time. */
  setSpeed(speed: number): void;
}

export interface Scheduler extends Clock {
  after(ms: number, run: () => void): void;
  sleep(ms: number): Promise<void>;
  stop(): void;
}

/** Events run when somebody next looks at the clock, so a real timer exists only while someone sleeps. */
export function createClock(initialSpeed: number): Scheduler {
  const events: { at: number; run: () => void }[] = [];
  const sleepers = new Set<{ at: number }>();
  let speed = initialSpeed;
  let time = Date.now();
  let seenAt = performance.now();
  let running = false;
  let timer: NodeJS.Timeout | undefined;

  function advance(ms: number): void {
    if (running) return;
    running = true;
    const real = performance.now();
    const target = time + ms + (real - seenAt) * speed;
    seenAt = real;
    try {
      for (let next = events[0]; next && next.at <= target; next = events[0]) {
        events.shift();
        time = next.at;
        next.run();
      }
      time = target;
    } finally {
      running = false;
    }
    setAlarm();
  }

  function setAlarm(): void {
    clearTimeout(timer);
    if (speed === 0 || sleepers.size === 0) return;
    const first = Math.min(...[...sleepers].map(({ at }) => at));
    timer = setTimeout(() => advance(0), Math.ceil((first - time) / speed));
  }

  function after(ms: number, run: () => void): void {
    const at = time + ms;
    events.splice(events.findLastIndex((event) => event.at <= at) + 1, 0, { at, run });
  }

  function setSpeed(next: number): void {
    advance(0);
    speed = next;
    setAlarm();
  }

  return {
    advance,
    after,
    setSpeed,
    now: () => Math.floor(time),
    stop: () => setSpeed(0),
    sleep: (ms) =>
      new Promise((resolve) => {
        const sleeper = { at: time + ms };
        sleepers.add(sleeper);
        after(ms, () => {
          sleepers.delete(sleeper);
          resolve();
        });
        setAlarm();
      }),
  };
}
