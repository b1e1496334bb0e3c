import type { Part, PartsRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { retryOnClash } from "../../api/tasks.ts";
import { findSame } from "../../model/guests.ts";
import { partsOf } from "./destroy.ts";
import type { Spec } from "./spec.ts";

export async function parts(client: Client, request: PartsRequest<Spec>): Promise<Part[]> {
  const found = await retryOnClash(client, request, async () => {
    const guest = await findSame(client, request);
    return guest ? partsOf(client, { ...request, guest }) : [];
  });
  return found.map(({ byId: _, ...part }) => part);
}
