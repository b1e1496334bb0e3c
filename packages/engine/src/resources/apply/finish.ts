// Finishing a new resource, which an earlier run may have made from other settings.
import type { Change, Resource } from "@spindrift/core";
import type { ActiveLease, Finished, FinishRequest, StepContext } from "../lifecycle.ts";
import { differences } from "../observe/compare.ts";
import { isWithin, revisedDigest } from "../wanted/fixed-edits.ts";
import { isDeployKey } from "../wanted/fixed-keys.ts";
import type { Wanted } from "../wanted/wanted.ts";
import { verified } from "./verify.ts";

/** The resource was created from the settings of its day, but is finished and deployed from today's. */
export async function digestOnResuming(
  { api }: StepContext,
  wanted: Wanted,
  resource: Resource,
  made: string,
): Promise<string> {
  const unfinished = await api.unfinished(resource, wanted.spec);
  const isDone = (field: string): boolean =>
    field === "deploy" || isDeployKey(api.keys, field) || unfinished.some((outer) => isWithin(field, outer));
  return revisedDigest(api, wanted, { made, isDone });
}

export async function finishResource(
  lease: ActiveLease,
  made: Resource,
  { wanted, resumed }: FinishRequest,
): Promise<Finished> {
  const resource = await lease.context.api.finish(made, { spec: wanted.spec });
  return { resource: resumed ? await catchUp(lease, wanted, resource) : resource };
}

/** The settings may have been mended since an earlier run made the resource, which is not yet in service. */
export async function catchUp<Found extends Resource>(
  lease: ActiveLease<Found>,
  wanted: Wanted,
  resource: Found,
  prepare?: (changes: readonly Change[]) => Promise<Found>,
): Promise<Found> {
  const { api, progress } = lease.context;
  const changes = (await differences(api, resource, wanted)).filter(({ needs }) => needs !== "replace");
  if (changes.length === 0) return resource;
  progress(`changing ${changes.map(({ field }) => field).join(", ")}`);
  return verified(lease, wanted, { resource, changes }, async () =>
    api.update((await prepare?.(changes)) ?? resource, wanted.spec, changes),
  );
}
