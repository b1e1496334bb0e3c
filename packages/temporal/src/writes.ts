import type { TaskResult } from "@spindrift/engine";
import type { TaskInput } from "./contract.ts";

/** Outlasts a restart of the server, during which a result cannot be delivered. */
const KEPT_MS = 600_000;

export interface Write {
  readonly result: Promise<TaskResult>;
  stop(reason: unknown): void;
}

/** The writes that this worker has under way or lately ended, so that it can be asked how one went. */
export interface Writes {
  begin(input: TaskInput, work: (signal: AbortSignal) => Promise<TaskResult>): Write;
  find(input: TaskInput): Write | undefined;
}

export function createWrites(): Writes {
  const writes = new Map<string, Write>();
  const idOf = ({ part, request }: TaskInput): string => JSON.stringify([part, request.task.key]);
  return {
    begin(input, work) {
      const id = idOf(input);
      const stopping = new AbortController();
      const result = work(stopping.signal).finally(() =>
        setTimeout(() => writes.delete(id), KEPT_MS).unref(),
      );
      const write = { result, stop: (reason: unknown) => stopping.abort(reason) };
      writes.set(id, write);
      return write;
    },
    find: (input) => writes.get(idOf(input)),
  };
}
