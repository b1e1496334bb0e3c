import { systemClock } from "@spindrift/core";
import type { EngineEvent } from "@spindrift/engine";
import { valueIn } from "./codec.ts";
import type { Server } from "./server.ts";

const INTERVAL_MS = 1000;
/** With more steps than this under way, each is looked at less often. */
const LOOKS_AT_ONCE = 20;

/** The workflow of a step that is under way. */
export interface Execution {
  readonly workflowId?: string | null | undefined;
  readonly runId?: string | null | undefined;
}

/** A step's progress is in its heartbeats, which no history holds. Reads them until the signal aborts. */
export async function followProgress(
  server: Server,
  underWay: ReadonlyMap<string, Execution>,
  tell: (key: string, events: readonly EngineEvent[]) => void,
  signal: AbortSignal,
): Promise<void> {
  const { namespace } = server.settings;
  async function look([key, execution]: [string, Execution]): Promise<void> {
    const { pendingActivities } = await server.once(
      (client) => client.workflowService.describeWorkflowExecution({ namespace, execution }),
      signal,
    );
    for (const { heartbeatDetails } of pendingActivities)
      if (heartbeatDetails?.payloads?.length) tell(key, valueIn(server.keyring, heartbeatDetails));
  }

  for (
    let from = 0;
    !signal.aborted;
    from = from + LOOKS_AT_ONCE < underWay.size ? from + LOOKS_AT_ONCE : 0
  ) {
    // A look that fails loses nothing: the step's result repeats its progress, and the history's reader
    // reports a server that stays away.
    await Promise.allSettled([systemClock.sleep(INTERVAL_MS, signal)]);
    if (!signal.aborted) await Promise.allSettled([...underWay].slice(from, from + LOOKS_AT_ONCE).map(look));
  }
}
