import { DriverError, type MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { writeConfig } from "../../model/config.ts";
import { hibernatedError, withGuest } from "../../model/guests.ts";
import { writeNotes } from "../../model/notes.ts";

export function mark(client: Client, request: MachineRequest & { readonly mark: string }): Promise<void> {
  return withGuest(client, request, async (guest) => {
    const { text, stamp } = guest.notes;
    if (stamp?.mark === request.mark) return;
    if (stamp?.mark !== request.machine.mark) {
      throw new DriverError("conflict", `Someone else has changed the mark of ${guest.name} (${guest.vmid})`);
    }
    if (guest.config.lock === "suspended") throw hibernatedError(guest);
    const description = writeNotes({ text, stamp: { ...stamp, vmid: guest.vmid, mark: request.mark } });
    // A lease is renewed often, and is no news to the user.
    await writeConfig(client, { signal: request.signal, progress: () => undefined }, guest, { description });
  });
}
