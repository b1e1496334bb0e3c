import { describeError, isDriverError, type Operation } from "@spindrift/core";
import * as z from "zod";
import { type Client, find } from "../../../api/client.ts";
import { fatal, lacksRights } from "../../../api/errors.ts";
import { remove } from "../../../api/tasks.ts";
import { optionalText } from "../../../api/wire.ts";
import { type DestroyPlan, describePart, type PlannedPart } from "../shared/destroy-plan.ts";

const incarnation = z.object({
  properties: z.object({ uniqueId: optionalText, resourceGuid: optionalText }).nullish(),
});

/** Looks at what outlived the VM, deletes what should not have, and names the rest. */
export async function cleanUp(
  client: Client,
  { vm, network, parts }: DestroyPlan,
  operation: Operation,
): Promise<string[]> {
  async function isThere({ kind, id, disk }: PlannedPart): Promise<boolean> {
    if (kind === "blob") return true;
    const now = await find(client, id, incarnation, operation);
    const record = network.interfaces.get(id.toLowerCase()) ?? network.addresses.get(id.toLowerCase());
    const before = disk?.properties?.uniqueId ?? record?.properties.resourceGuid;
    // A successor may already have made a new one of this name.
    return (
      now !== undefined && (!before || before === (now.properties?.uniqueId ?? now.properties?.resourceGuid))
    );
  }
  const kept: string[] = [];
  const failures: string[] = [];
  for (const part of parts) {
    try {
      if (!(await isThere(part))) continue;
      if (part.goes) await remove(client, part.id, operation);
      else kept.push(describePart(part));
    } catch (error) {
      if (!isDriverError(error) || operation.signal.aborted) throw error;
      if (!part.goes) kept.push(describePart(part));
      // Azure was told to delete it, and this login only cannot look.
      else if (!(part.automatic && lacksRights(error)))
        failures.push(`${describePart(part)} (${describeError(error)})`);
    }
  }
  if (failures.length === 0) return kept;
  throw fatal(
    `${vm.name} is gone, but these may stay: ${failures.join("; ")}`,
    "Delete them with the functions delete_managed_disk and delete_interface.",
  );
}
