import { flag, integer, isJsonObject, type Json } from "@spindrift/core";
import * as z from "zod";
import { inTestMode, type Job, type StateResult } from "../job/job.ts";

export interface Retry {
  readonly until: boolean;
  readonly attempts: number;
  /** In seconds, as `splay` is. */
  readonly interval: number;
  readonly splay: number;
}

/** How one call of a state ended. */
export interface Attempt {
  readonly outcome: StateResult;
  /** A guard refused it, and would again. */
  readonly final?: boolean;
}

const USUAL: Retry = { until: true, attempts: 2, interval: 30, splay: 0 };
/** A timer can count no further. */
const count = integer.pipe(z.number().min(0).max(1_000_000));

/** As in Salt, the default stands in for whatever cannot be used. */
export function readRetry(written: Json | undefined, warn: (message: string) => void): Retry | undefined {
  if (written === undefined || written === null) return undefined;
  if (typeof written === "boolean") return written ? USUAL : { ...USUAL, attempts: 0 };
  if (!isJsonObject(written)) {
    warn("retry is neither True nor a mapping, so it means 2 attempts, 30 s apart");
    return USUAL;
  }
  const given = written;
  for (const key of Object.keys(given).filter((each) => !Object.hasOwn(USUAL, each)))
    warn(`retry has no "${key}". It takes ${Object.keys(USUAL).join(", ")}`);
  function read<Key extends keyof Retry>(key: Key, schema: z.ZodType<Retry[Key]>): Retry[Key] {
    const parsed = schema.safeParse(given[key] ?? USUAL[key]);
    if (!parsed.success)
      warn(`retry cannot use ${key}: ${JSON.stringify(given[key])}, so it is ${USUAL[key]}`);
    return parsed.data ?? USUAL[key];
  }
  return {
    until: read("until", flag),
    attempts: read("attempts", count),
    interval: read("interval", count),
    splay: read("splay", count),
  };
}

const python = (result: boolean | null): string => (result === null ? "None" : result ? "True" : "False");

/** Repeats a state until it has the wanted result. Test mode only says that it would. */
export async function withRetry(
  job: Job,
  retry: Retry | undefined,
  attempt: () => Promise<Attempt>,
): Promise<StateResult> {
  let { outcome, final } = await attempt();
  if (!retry) return outcome;
  const { until, attempts, interval, splay } = retry;
  if (inTestMode(job)) {
    const plan = `every ${interval} seconds (with a splay of up to ${splay} seconds) a maximum of ${attempts} times`;
    return {
      ...outcome,
      comment: `${outcome.comment}  The state would be retried ${plan} or until a result of ${python(until)} is returned`,
    };
  }
  const earlier: string[] = [];
  for (let made = 1; made < attempts && outcome.result !== until && !final; made++) {
    earlier.push(
      `Attempt ${made}: Returned a result of "${python(outcome.result)}", with the following comment: "${outcome.comment}"`,
    );
    await job.session.clock.sleep((interval + Math.floor(Math.random() * (splay + 1))) * 1000, job.signal);
    ({ outcome, final } = await attempt());
  }
  return { ...outcome, comment: [...earlier, outcome.comment].join("\n") };
}
