import { type Client, uncached } from "../../api/client.ts";
import { isDiskSlot } from "../../model/disks.ts";
import { findSame, isHibernated } from "../../model/guests.ts";
import { macsOf } from "../../model/properties.ts";
import { findSources } from "../../model/sources.ts";
import { possibleNodes } from "./shared/placement.ts";
import { previewOf } from "./shared/preview.ts";
import { checkStorages } from "./shared/space.ts";
import type { GuestRequest } from "./spec.ts";

/** Proxmox has no dry run, but names may repeat. The new guest is not started until the old one has gone. */
export async function overlaps(shared: Client, request: GuestRequest): Promise<boolean> {
  const { machine, spec, signal } = request;
  const client = uncached(shared);
  // An SDN's address book goes by MAC, and the old guest would take the new one's entry along.
  if (String(spec.vmid) === machine.id || macsOf(spec.parameters).length > 0) return false;
  const old = await findSame(client, request);
  // It may have to be marked as the one that stays, should the run be cut short.
  if (old && isHibernated(old)) return false;
  const sources = spec.clone?.from ? await findSources(client, spec.clone.from, signal) : [];
  const replacement = { ...request, name: machine.name, replacing: true, sources };
  for (const node of await possibleNodes(client, replacement)) {
    const preview = await previewOf(client, { ...replacement, node });
    // Making a container mounts its volumes, which the old one may have mounted too.
    if (preview.type === "lxc" && preview.references.some(({ key }) => isDiskSlot(key))) return false;
    if ((await checkStorages(client, preview)).length > 0) return false;
  }
  return true;
}
