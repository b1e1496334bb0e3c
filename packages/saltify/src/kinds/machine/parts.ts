import type { Part, PartsRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { hostOf } from "../../model/host.ts";
import { look } from "../../model/look.ts";
import { removalOf } from "./shared/removal.ts";
import type { Spec } from "./spec.ts";

export async function parts(client: Client, request: PartsRequest<Spec>): Promise<readonly Part[]> {
  const host = hostOf(client, request.machine);
  return removalOf(host, await look(client, host, request), request).parts;
}
