import { setMaxListeners } from "node:events";

/** Asks about some keys, and gets the answer to the whole batch that they went out in. */
export type Batcher<Answer> = (keys: readonly string[], signal: AbortSignal) => Promise<Answer>;

interface Waiter<Answer> {
  readonly keys: readonly string[];
  resolve(answer: Answer): void;
  reject(reason: unknown): void;
}

interface Batch<Answer> {
  readonly waiters: Set<Waiter<Answer>>;
  /** Aborts when the last waiter has left. */
  readonly controller: AbortController;
}

/**
 * Joins the questions that arrive during `gather`, or while the previous batch is out, into one `ask`.
 * Nobody joins a batch that has already left, so an answer is never older than its question.
 */
export function createBatcher<Answer>(
  gather: (signal: AbortSignal) => Promise<void>,
  ask: (keys: readonly string[], signal: AbortSignal) => Promise<Answer>,
): Batcher<Answer> {
  let open: Batch<Answer> | undefined;
  let previous = Promise.resolve();

  async function send(batch: Batch<Answer>): Promise<void> {
    const { waiters, controller } = batch;
    try {
      await gather(controller.signal).finally(() => {
        if (open === batch) open = undefined;
      });
      controller.signal.throwIfAborted();
      const answer = await ask([...new Set([...waiters].flatMap(({ keys }) => keys))], controller.signal);
      for (const waiter of waiters) waiter.resolve(answer);
    } catch (error) {
      for (const waiter of waiters) waiter.reject(error);
    }
  }

  function openBatch(): Batch<Answer> {
    const batch: Batch<Answer> = { waiters: new Set(), controller: new AbortController() };
    // A large batch goes out as many requests, and each listens.
    setMaxListeners(0, batch.controller.signal);
    previous = previous.then(() => send(batch));
    return batch;
  }

  return async (keys, signal) => {
    signal.throwIfAborted();
    if (!open || open.controller.signal.aborted) open = openBatch();
    const { waiters, controller } = open;
    const answered = new AbortController();
    return new Promise<Answer>((resolve, reject) => {
      const waiter = { keys, resolve, reject };
      waiters.add(waiter);
      const leave = (): void => {
        waiters.delete(waiter);
        if (waiters.size === 0) controller.abort(signal.reason);
        reject(signal.reason);
      };
      signal.addEventListener("abort", leave, { signal: answered.signal });
    }).finally(() => answered.abort());
  };
}
