import { fileURLToPath } from "node:url";
import { DriverError, describeError, isDriverError, type Logger, untilAborted } from "@spindrift/core";
import type { Engine } from "@spindrift/engine";
import { ApplicationFailure, type DataConverter } from "@temporalio/common";
import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} from "@temporalio/worker";
import { HEARTBEAT_MS, siteActivities } from "./activities.ts";
import { workerCodec } from "./codec.ts";
import { type LockActivities, type RollCallActivities, rollCallQueue, siteQueue } from "./contract.ts";
import { createEngines } from "./engines.ts";
import { lackOfKey, requireKey, workerIdentity } from "./first-key.ts";
import type { Keyring } from "./keyring.ts";
import { openServer, type Server } from "./server.ts";
import type { Settings } from "./settings.ts";
import { watchStops } from "./stops.ts";

/** How long the tasks in flight may go on after a worker is told to stop. */
const GRACE_MS = 20_000;

export interface WorkerOptions {
  readonly settings: Settings;
  readonly site: string;
  /** Called for each command that the worker takes part in. The worker closes the engine. */
  openEngine(): Promise<Engine>;
  readonly log: Logger;
  /** Stops the worker. */
  readonly signal: AbortSignal;
  onReady?(): void;
}

/** Serves one site until the signal aborts. Temporal's runtime allows one such call in a process at a time. */
export async function runWorker({
  settings,
  site,
  openEngine,
  log,
  signal,
  onReady,
}: WorkerOptions): Promise<void> {
  const { address, namespace, taskQueue, tls, apiKey, workerConcurrency } = settings;
  const server = await openServer(settings);
  const engines = createEngines(site, openEngine, log);
  installRuntime(log);
  let connection: NativeConnection | undefined;
  try {
    await requireKey(server, signal);
    // The key may be one that has since been removed everywhere, so this is no reason to stay away.
    const lack = await lackOfKey(server, signal);
    if (lack) log.warn(describeError(lack));
    connection = await untilAborted(NativeConnection.connect({ address, tls, apiKey }), signal).catch(
      (cause: unknown) => {
        throw new DriverError("fatal", `Temporal at ${address}: ${describeError(cause)}`, { cause });
      },
    );
    const common = {
      connection,
      namespace,
      identity: workerIdentity(server),
      dataConverter: workerConverter(server.keyring),
      shutdownGraceTime: GRACE_MS,
    };
    const present: RollCallActivities = { present: async () => undefined };
    const workers = [
      await Worker.create({
        ...common,
        taskQueue,
        workflowBundle: { codePath: built("workflows.js") },
        activities: lockActivities(server),
        // How long the workflows of a dead worker wait for it before another takes them.
        stickyQueueScheduleToStartTimeout: "3 seconds",
      }),
      await Worker.create({
        ...common,
        taskQueue: siteQueue(taskQueue, site),
        activities: siteActivities(site, engines, watchStops(server, log), log),
        maxConcurrentActivityTaskExecutions: workerConcurrency,
        // A cancellation arrives as the answer to a heartbeat.
        maxHeartbeatThrottleInterval: HEARTBEAT_MS,
      }),
      await Worker.create({ ...common, taskQueue: rollCallQueue(taskQueue, site), activities: present }),
    ];
    await runTogether(workers, signal, onReady);
  } finally {
    await Promise.all([engines.close(), server.close(), connection?.close()]);
  }
}

const built = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

function workerConverter(keyring: Keyring): DataConverter {
  return {
    payloadConverterPath: built("converters.js"),
    failureConverterPath: built("converters.js"),
    payloadCodecs: [workerCodec(keyring)],
  };
}

/** If one fails the others stop, since a worker that half serves its site would hide the fault. */
async function runTogether(
  workers: readonly Worker[],
  signal: AbortSignal,
  onReady?: () => void,
): Promise<void> {
  function stop(): void {
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
  }
  const running = workers.map((worker) => worker.run().finally(stop));
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  else onReady?.();
  const ends = await Promise.allSettled(running);
  signal.removeEventListener("abort", stop);
  for (const end of ends) if (end.status === "rejected") throw end.reason;
}

function lockActivities(server: Server): LockActivities {
  return {
    async requireVacant(id) {
      try {
        const { status } = await server.once((client) => client.workflow.getHandle(id).describe());
        if (status.name !== "RUNNING") return;
      } catch (error) {
        if (isDriverError(error, "not-found")) return;
        throw error;
      }
      throw ApplicationFailure.create({ type: "taken", message: `${id} is taken`, category: "BENIGN" });
    },
  };
}

/** Sends Temporal's own log to ours, and leaves the process's signals to its owner. */
function installRuntime(log: Logger): void {
  const logger = new DefaultLogger("WARN", ({ level, message, meta }) => {
    // Two of our three workers have none, on purpose.
    if (message.startsWith("No workflows registered")) return;
    const line = meta?.error ? `${message}: ${describeError(meta.error)}` : message;
    // Its warnings are of retries and failed tasks, which a run reports in its own way.
    log[level === "ERROR" ? "warn" : "info"](line);
  });
  const logging = { filter: makeTelemetryFilterString({ core: "WARN" }), forward: {} };
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging } });
}
