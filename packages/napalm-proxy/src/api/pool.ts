import { type DriverContext, DriverError, integer } from "@spindrift/core";
import * as z from "zod";
import { startWorker, type Worker } from "./worker.ts";

/** Each costs about 80 MB before its first device. */
const DEFAULT_WORKERS = 4;
/** A call works through its targets in order, so with workers filled one by one only one would be busy. */
const LOAD_OF_A_SOLE_WORKER = 1 / 8;

interface Pool {
  /** A number that no other device or generation of modules has. */
  nextKey(): number;
  /** The emptiest worker of that interpreter, or a new one if it has no room for `share`. */
  pick(python: string, share: number): Worker;
  /** A worker that no device will use. The caller stops it. */
  spare(python: string): Worker;
  forget(snapshot: number): void;
  close(): Promise<void>;
}

export function poolOf(context: DriverContext): Pool {
  return context.shared("workers", () => createPool(context, startWorker));
}

export function createPool(context: DriverContext, launch: typeof startWorker): Pool {
  const limit = integer
    .pipe(z.int().positive())
    .safeParse(context.option("napalm_workers") ?? DEFAULT_WORKERS);
  if (!limit.success) throw new DriverError("fatal", "napalm_workers must be a whole number, 1 or more");
  /** Each with the interpreter whose devices it takes. */
  const workers = new Map<Worker, string | undefined>();
  let lastKey = 0;
  let closed = false;

  function start(python: string, takesDevices: boolean): Worker {
    if (closed) throw new DriverError("fatal", "The NAPALM workers have been stopped");
    const worker = launch(python, context);
    workers.set(worker, takesDevices ? python : undefined);
    void worker.ended.then(() => workers.delete(worker));
    return worker;
  }

  return {
    nextKey: () => ++lastKey,
    pick(python, share) {
      const serving = [...workers.keys()]
        .filter((worker) => workers.get(worker) === python && worker.state() === "serving")
        .map((worker) => ({ worker, load: loadOf(worker) }))
        .sort((a, b) => a.load - b.load);
      const [emptiest] = serving;
      const room = serving.length === 1 ? LOAD_OF_A_SOLE_WORKER : 1;
      const fits = emptiest && (emptiest.load + share <= room || serving.length >= limit.data);
      return fits ? emptiest.worker : start(python, true);
    },
    spare: (python) => start(python, false),
    forget(snapshot) {
      for (const worker of workers.keys()) {
        if (worker.snapshots.delete(snapshot)) worker.tell({ op: "forget", snapshot });
      }
    },
    async close() {
      closed = true;
      await Promise.all([...workers.keys()].map((worker) => worker.stop()));
    },
  };
}

function loadOf({ devices }: Worker): number {
  return [...devices.values()].reduce((load, { share }) => load + share, 0);
}
