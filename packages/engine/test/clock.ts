/** Time that stands still until `drive` is at work, and then leaps to the next sleeper whenever all is quiet. */
export function virtualClock(start = Date.UTC(2026, 0, 1)) {
  let now = start;
  let drivers = 0;
  let ticking = false;
  const sleepers = new Set<{ at: number; wake(): void }>();

  function tickSoon() {
    if (ticking || drivers === 0 || sleepers.size === 0) return;
    ticking = true;
    setImmediate(() => {
      ticking = false;
      const [first] = [...sleepers].sort((a, b) => a.at - b.at);
      if (!first || drivers === 0) return;
      now = Math.max(now, first.at);
      first.wake();
      tickSoon();
    });
  }

  return {
    now: () => now,
    /** Moves time on without waking anyone yet, as when a laptop is suspended. */
    skip(ms: number) {
      now += ms;
    },
    sleep: (ms: number, signal?: AbortSignal) =>
      new Promise<void>((resolve, reject) => {
        signal?.throwIfAborted();
        const wake = () => {
          sleepers.delete(sleeper);
          signal?.removeEventListener("abort", wake);
          signal?.aborted ? reject(signal.reason) : resolve();
        };
        const sleeper = { at: now + ms, wake };
        sleepers.add(sleeper);
        signal?.addEventListener("abort", wake);
        tickSoon();
      }),
    async drive<T>(work: Promise<T>): Promise<T> {
      drivers++;
      tickSoon();
      try {
        return await work;
      } finally {
        drivers--;
      }
    },
  };
}
