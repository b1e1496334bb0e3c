import type { Machine, MachineRequest, PowerAction } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { toMachine } from "../../model/guests.ts";
import { switchPower } from "../../model/power.ts";

export async function power(
  client: Client,
  request: MachineRequest & { readonly action: PowerAction },
): Promise<Machine> {
  return toMachine(client, await switchPower(client, request, request.action), request.signal);
}
