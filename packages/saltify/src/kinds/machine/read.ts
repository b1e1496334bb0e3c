import type { Machine, MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { hostOf } from "../../model/host.ts";
import { look } from "../../model/look.ts";

export async function read(client: Client, request: MachineRequest): Promise<Machine | undefined> {
  const { machine } = request;
  if (client.switchedOff.has(`${machine.name} ${machine.incarnation}`)) return undefined;
  return (await look(client, hostOf(client, machine), request)).found?.machine;
}
