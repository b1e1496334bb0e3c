import { describeError, type Logger } from "@spindrift/core";
import type { Engine, Site } from "@spindrift/engine";

/** Outlasts the gap between a command's plan and its rollout, or between two parts. */
const IDLE_MS = 30_000;

interface Opened {
  readonly engine: Engine;
  readonly site: Site;
}

interface Entry {
  readonly opened: Promise<Opened>;
  users: number;
  idle?: NodeJS.Timeout;
}

/** An engine for each command, so that each sees the worker's files as they are when it begins. */
export interface Engines {
  use<Result>(command: string, work: (site: Site) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

export function createEngines(site: string, openEngine: () => Promise<Engine>, log: Logger): Engines {
  const entries = new Map<string, Entry>();

  async function open(): Promise<Opened> {
    const engine = await openEngine();
    return { engine, site: engine.sites.open(site) };
  }

  async function drop(command: string): Promise<void> {
    const entry = entries.get(command);
    entries.delete(command);
    clearTimeout(entry?.idle);
    // Whoever used an engine that failed to open has had its error.
    const [opened] = await Promise.allSettled([entry?.opened]);
    if (opened.status === "rejected") return;
    await opened.value?.engine
      .close()
      .catch((error: unknown) => log.warn(`An engine did not close cleanly: ${describeError(error)}`));
  }

  return {
    async use(command, work) {
      const entry = entries.get(command) ?? { opened: open(), users: 0 };
      entries.set(command, entry);
      clearTimeout(entry.idle);
      entry.users++;
      try {
        return await work((await entry.opened).site);
      } finally {
        if (--entry.users === 0) entry.idle = setTimeout(drop, IDLE_MS, command);
      }
    },
    close: async () => void (await Promise.all([...entries.keys()].map(drop))),
  };
}
