// In test mode nothing is made, so a state asks here what the states before it would have made.
import * as z from "zod";
import type { Session } from "../api/index.ts";

const made = z.object({
  /** Each as `destinationKey` gives it. */
  volumes: z.array(z.string()),
  /** Those that would be defined or started. */
  domains: z.array(z.string()),
});
const reading = z.object({ host: z.string(), makes: made });

export type Made = z.output<typeof made>;

/** What a state's `read` returns. */
export interface Reading<Plan> {
  readonly plan: Plan;
  readonly host: string;
  readonly makes: Made | undefined;
}

/** `predicted` also holds what the states of users' own modules have read. */
export function foreseen({ host }: Session, predicted: readonly unknown[] = []): Made {
  const all = predicted
    .flatMap((each) => reading.safeParse(each).data ?? [])
    .filter((each) => each.host === host.label);
  return {
    volumes: all.flatMap(({ makes }) => makes.volumes),
    domains: all.flatMap(({ makes }) => makes.domains),
  };
}
