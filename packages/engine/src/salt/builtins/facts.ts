import { type Json, maskSecretKeys } from "@spindrift/core";
import type { Job } from "../job/job.ts";

/** Hides what stands under a secret's name, however short it is, unless a template or a module is asking. */
export function shown({ depth }: Job, value: Json): Json {
  return depth ? value : maskSecretKeys(value);
}
