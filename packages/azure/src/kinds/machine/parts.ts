// What a plan says about a destroy.

import type { Part, PartsRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { fatal } from "../../api/errors.ts";
import { findDestroyPlan } from "./destroy.ts";
import { membershipsOf } from "./parts/memberships.ts";
import { type DestroyPlan, shownId } from "./shared/destroy-plan.ts";
import { isOwnVolume, whyUnattachable } from "./shared/volumes.ts";
import type { Spec } from "./spec.ts";

/** Throws if a volume that stays is one that the successor declares and cannot have. */
function requireAttachable(client: Client, { vm, parts }: DestroyPlan, successor: Spec): void {
  for (const { disk, goes } of parts) {
    if (!disk || goes || !isOwnVolume(client, vm, successor, disk.id)) continue;
    // `check` asks this too, but without the destroy's arguments, which may keep more.
    const fault = whyUnattachable(disk, successor);
    if (fault)
      throw fatal(
        `The new VM cannot have the disk ${disk.name}, which ${fault}`,
        "Keep the VM where its disk is, or give the volume another name.",
      );
  }
}

export async function parts(client: Client, request: PartsRequest<Spec>): Promise<Part[]> {
  const plan = await findDestroyPlan(client, request);
  if (!plan) return [];
  if (request.successor) requireAttachable(client, plan, request.successor);
  const attached = plan.parts.map(
    ({ kind, id, goes, note }): Part => ({
      kind,
      id: shownId(plan.vm, { kind, id }),
      fate: goes ? "goes" : "stays",
      note,
    }),
  );
  return [...attached, ...(await membershipsOf(client, plan))];
}
