/** salt-cloud's codes. */
export const CLOUD_EXIT = { done: 0, failed: 1, usage: 64 } as const;

/** Ends the command with its usage and a message, before or instead of a result. */
export class Refusal extends Error {
  readonly code: number = CLOUD_EXIT.usage;
}

/** As a `Refusal`, where the command line is not at fault. */
export class Failure extends Refusal {
  override readonly code: number = CLOUD_EXIT.failed;
}
