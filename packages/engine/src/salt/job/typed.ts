import type { Json, Typed } from "@spindrift/core";
import type { Arguments } from "./arguments.ts";
import { runShared } from "./calls.ts";
import type { Job } from "./job.ts";

/** A function's result cannot show that `2` is `2.0`. For a look-up, the place that it came from can. */
export async function typedResult(job: Job, name: string, given: Arguments, value: Json): Promise<Typed> {
  const shared = job.table.functions.get(name)?.shared;
  if (shared?.nature !== "looks-up" || !Number.isInteger(value)) return { value };
  return runShared(job, name, shared, given);
}
