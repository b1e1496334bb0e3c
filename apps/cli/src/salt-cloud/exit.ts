/** salt-cloud's codes. */
export const CLOUD_EXIT = { done: 0, failed: 1, usage: 64 } as const;

/** Ends the command with a message, before or instead of a result. */
export class Refusal extends Error {
  readonly code: number;

  constructor(message: string, code: number = CLOUD_EXIT.usage) {
    super(message);
    this.code = code;
  }
}
