import { describeError, type Logger } from "@spindrift/core";
import type { Server } from "./server.ts";

/** One answer serves the tasks that start this close together. */
const FRESH_MS = 200;

export type IsStopped = (run: string) => Promise<boolean>;

/**
 * A cancellation passes down through a run's children one by one, and misses those that the server has yet to start.
 * So a worker asks about the run itself before each task.
 */
export function watchStops(server: Server, log: Logger): IsStopped {
  const answers = new Map<string, Promise<boolean>>();

  async function ask(run: string): Promise<boolean> {
    try {
      const { status, raw } = await server.once((client) => client.workflow.getHandle(run).describe());
      return status.name !== "RUNNING" || raw.workflowExtendedInfo?.cancelRequested === true;
    } catch (error) {
      // The task was handed out a moment ago, and a run outlasts an outage of the server.
      log.warn(`Going on without knowing whether ${run} was stopped: ${describeError(error)}`);
      return false;
    }
  }

  return (run) => {
    const answer =
      answers.get(run) ?? ask(run).finally(() => setTimeout(() => answers.delete(run), FRESH_MS).unref());
    answers.set(run, answer);
    return answer;
  };
}
