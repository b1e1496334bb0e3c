import type { Part, PartsRequest } from "@spindrift/core";
import { type Client, openSession } from "../../api/index.ts";
import { losesTpm, planRemoval, snapshotNames } from "../../model/domain/removal.ts";
import type { Spec } from "./spec.ts";

const goes = (kind: string, id: string): Part => ({ kind, id, fate: "goes" });

export async function parts(client: Client, request: PartsRequest<Spec>): Promise<Part[]> {
  const session = openSession(client, request);
  const removal = await planRemoval(session, request.machine.id, "made");
  if (!removal) return [];
  const { domain, definition, hibernated } = removal.record;
  const autostart = request.successor && (await session.call("domainGetAutostart", { domain }));
  return [
    ...removal.files.map(
      ({ kind, location: id, kept }): Part =>
        kept ? { kind, id, fate: "stays", note: kept.reason } : goes(kind, id),
    ),
    // These go with the definition, whatever else is found.
    ...(hibernated ? [goes("saved memory", domain.name)] : []),
    ...snapshotNames(removal).map((name) => goes("snapshot", name)),
    ...(losesTpm(definition) ? [goes("TPM state", domain.name)] : []),
    ...(autostart ? [goes("setting", "autostart")] : []),
  ];
}
