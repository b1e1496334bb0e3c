import { type Change, DriverError, type MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { grow, parametersFor, writeSettings } from "../../model/config.ts";
import { type Guest, withGuest } from "../../model/guests.ts";
import { boardFirst } from "../../model/machine-type.ts";
import { type Edit, edits, resizesOf, valuesOf } from "./shared/edits.ts";
import { setHa } from "./shared/ha.ts";
import { changeHost } from "./shared/host.ts";
import { type Counts, isAboutVolume, movesOf } from "./shared/moves.ts";
import { joinPool } from "./shared/pool.ts";
import { moveDisks } from "./shared/storage.ts";
import type { Spec } from "./spec.ts";

export async function update(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly changes: readonly Change[] },
): Promise<void> {
  const { spec } = request;
  const fields = new Set(request.changes.map(({ field }) => field));
  const counts: Counts = (field) => fields.has(field);
  const step = (write: (guest: Guest) => Promise<void>): Promise<void> => withGuest(client, request, write);
  const agreed = (guest: Guest): Edit[] => {
    const list = edits(guest, spec).filter(({ field }) => fields.has(field));
    const fixed = list.find(({ needs }) => needs === "replace");
    if (!fixed) return list;
    throw new DriverError("fatal", `${fixed.field} of ${guest.name} cannot be changed in place`, {
      hint: "Plan again.",
    });
  };

  // First, since the settings may name a storage, a bridge or a device that only the new node has.
  if (fields.has("host")) await changeHost(client, request, counts);
  if (fields.has("machine") && fields.has("ostype"))
    await step((guest) => writeSettings(client, request, guest, boardFirst(valuesOf(agreed(guest)))));
  await step((guest) => writeSettings(client, request, guest, parametersFor(guest, spec, agreed(guest))));
  if ([...fields].some(isAboutVolume)) {
    await moveDisks(
      client,
      request,
      await withGuest(client, request, async (guest) => movesOf(guest, spec, counts)),
    );
    await step((guest) =>
      grow(
        client,
        request,
        guest,
        resizesOf(guest, spec).filter(({ slot }) => counts(`${slot}.size`)),
      ),
    );
  }
  if (fields.has("ha") || fields.has("ha_group")) await step((guest) => setHa(client, request, guest, spec));
  if (fields.has("pool")) await step((guest) => joinPool(client, request, guest));
}
