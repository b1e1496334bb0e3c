import type { CreateRequest } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { fatal } from "../../../api/errors.ts";
import * as wire from "../../../api/wire.ts";
import { isFree, listRefs } from "../../../model/guests.ts";
import type { Spec } from "../spec.ts";

const MAX_PROBES = 10_000;

/**
 * Picks a free id and enters it in `client.creating`. Proxmox reserves nothing, so `nextid` gives all
 * who ask at once the same answer, and another party may still get there first.
 */
export async function reserveId(
  client: Client,
  { name, mark, signal }: CreateRequest<Spec>,
  lost: ReadonlySet<number>,
): Promise<number> {
  const { creating, declaredIds } = client;
  const isReserved = (vmid: number): boolean => creating.has(vmid) || declaredIds.has(vmid) || lost.has(vmid);
  const lowest = await client.get("/cluster/nextid", wire.nextId, signal);
  const used = new Set(isReserved(lowest) ? (await listRefs(client, signal)).map(({ vmid }) => vmid) : []);

  for (let vmid = lowest, probes = 0; probes < MAX_PROBES; vmid++) {
    if (isReserved(vmid) || used.has(vmid)) continue;
    creating.set(vmid, { name, mark });
    let free = false;
    try {
      // The listing leaves out guests that this login may not see.
      free = vmid === lowest || (await isFree(client, vmid, signal));
    } finally {
      if (!free) creating.delete(vmid);
    }
    if (free) return vmid;
    probes++;
  }
  throw fatal(`Found no free id among ${MAX_PROBES} from ${lowest}`, "Set `vmid`.");
}
