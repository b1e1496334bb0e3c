import type { DriverContext, Operation } from "../context.ts";
import { DriverError, isDriverError } from "../errors.ts";
import { type WaitOptions, waitFor } from "../wait.ts";

/** What one look at a provider's task shows. A driver that can class a failure gives the error for it. */
export type TaskState = "running" | "succeeded" | { readonly failed: string | DriverError };

export interface TaskOptions extends Partial<Omit<WaitOptions, "what" | "clock" | "signal">> {
  /** Such as "the start of web1". */
  readonly what: string;
  look(): Promise<TaskState>;
}

/** Waits for work that the provider has accepted, by default for ten minutes, and throws unless it succeeds. */
export async function followTask(
  { clock }: Pick<DriverContext, "clock">,
  { signal }: Pick<Operation, "signal">,
  { look, timeoutMs = 600_000, ...options }: TaskOptions,
): Promise<void> {
  const ended = await waitFor(() => look().then((state) => (state === "running" ? undefined : state)), {
    hint: "The provider may still finish it. Run the command again to carry on.",
    ...options,
    clock,
    signal,
    timeoutMs,
  });
  if (ended === "succeeded") return;
  if (isDriverError(ended.failed)) throw ended.failed;
  throw new DriverError("fatal", `The provider accepted ${options.what}, which then failed: ${ended.failed}`);
}
