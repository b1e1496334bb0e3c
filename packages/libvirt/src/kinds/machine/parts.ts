import type { Part, PartsRequest } from "@spindrift/core";
import { type Client, openSession } from "../../api/index.ts";
import { losesTpm, planRemoval, type Removal, snapshotNames } from "../../model/domain/removal.ts";
import type { Spec } from "./spec.ts";

/** What goes with the definition, whatever else is found. */
function builtInParts(removal: Removal): Part[] {
  const { domain, definition, hibernated } = removal.record;
  const goes = (kind: string, id: string): Part => ({ kind, id, fate: "goes" });
  return [
    ...(hibernated ? [goes("saved memory", domain.name)] : []),
    ...snapshotNames(removal).map((name) => goes("snapshot", name)),
    ...(losesTpm(definition) ? [goes("TPM state", domain.name)] : []),
  ];
}

export async function parts(client: Client, request: PartsRequest<Spec>): Promise<Part[]> {
  const session = openSession(client, request);
  const removal = await planRemoval(session, request.machine.id, "made");
  if (!removal) return [];
  const { domain } = removal.record;
  const autostart = request.successor && (await session.call("domainGetAutostart", { domain }));
  return [
    ...removal.files.map(
      ({ kind, location: id, kept }): Part =>
        kept ? { kind, id, fate: "stays", note: kept.reason } : { kind, id, fate: "goes" },
    ),
    ...builtInParts(removal),
    ...(autostart ? [{ kind: "setting", id: "autostart", fate: "goes" } as const] : []),
  ];
}
