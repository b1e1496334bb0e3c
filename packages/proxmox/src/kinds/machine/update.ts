import type { Change } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { fatal } from "../../api/errors.ts";
import { grow, writeSettings } from "../../model/config.ts";
import { type Guest, withGuest } from "../../model/guests.ts";
import { machineTypeFirst } from "../../model/machine-type.ts";
import { type Edit, edits, parametersFor, resizesOf, valuesOf } from "./shared/edits.ts";
import { setHa } from "./shared/ha.ts";
import { changeHost } from "./shared/host.ts";
import { type FieldFilter, isAboutVolume, moveDisks, movesOf } from "./shared/moves.ts";
import { joinPool } from "./shared/pool.ts";
import type { GuestRequest } from "./spec.ts";

export async function update(
  client: Client,
  request: GuestRequest & { readonly changes: readonly Change[] },
): Promise<void> {
  const { spec } = request;
  const fields = new Set(request.changes.map(({ field }) => field));
  const wants: FieldFilter = (field) => fields.has(field);
  const step = <T>(work: (guest: Guest) => Promise<T>): Promise<T> => withGuest(client, request, work);
  const agreed = (guest: Guest): Edit[] => {
    const list = edits(guest, spec).filter(({ field }) => fields.has(field));
    const fixed = list.find(({ needs }) => needs === "replace");
    if (!fixed) return list;
    throw fatal(`${fixed.field} of ${guest.name} cannot be changed in place`, "Plan again.");
  };

  // First, since the settings may name a storage, a bridge or a device that only the new node has.
  if (fields.has("host")) await changeHost(client, request, wants);
  if (fields.has("machine") && fields.has("ostype"))
    await step((guest) => writeSettings(client, request, guest, machineTypeFirst(valuesOf(agreed(guest)))));
  await step((guest) => writeSettings(client, request, guest, parametersFor(guest, spec, agreed(guest))));
  if ([...fields].some(isAboutVolume)) {
    await moveDisks(client, request, await step(async (guest) => movesOf(guest, spec, wants)));
    await step((guest) => {
      const disks = resizesOf(guest, spec).filter(({ slot }) => wants(`${slot}.size`));
      return grow(client, request, guest, disks);
    });
  }
  if (fields.has("ha") || fields.has("ha_group")) await step((guest) => setHa(client, request, guest, spec));
  if (fields.has("pool")) await step((guest) => joinPool(client, request, guest));
}
