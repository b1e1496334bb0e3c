import type { Machine, MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { findGuest, refOf, toMachine } from "../../model/guests.ts";

export async function read(
  client: Client,
  { machine, signal }: MachineRequest,
): Promise<Machine | undefined> {
  client.forgetRecent();
  const guest = await findGuest(client, refOf(machine), signal);
  return guest && toMachine(client, guest, signal);
}
