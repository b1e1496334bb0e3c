import type { Ending } from "@spindrift/engine";
import type { OrderInput } from "./contract.ts";

/** Outlasts a restart of the server, during which an ending cannot be delivered. */
const KEPT_MS = 600_000;

export interface Write {
  readonly ending: Promise<Ending>;
  stop(reason: unknown): void;
}

/** The writes that this worker has under way or lately ended, so that it can be asked how one went. */
export interface Writes {
  begin(input: OrderInput, work: (signal: AbortSignal) => Promise<Ending>): Write;
  find(input: OrderInput): Write | undefined;
}

export function createWrites(): Writes {
  const writes = new Map<string, Write>();
  const idOf = ({ part, order }: OrderInput): string => JSON.stringify([part, order.turn.key]);
  return {
    begin(input, work) {
      const id = idOf(input);
      const stopping = new AbortController();
      const ending = work(stopping.signal).finally(() =>
        setTimeout(() => writes.delete(id), KEPT_MS).unref(),
      );
      const write = { ending, stop: (reason: unknown) => stopping.abort(reason) };
      writes.set(id, write);
      return write;
    },
    find: (input) => writes.get(idOf(input)),
  };
}
