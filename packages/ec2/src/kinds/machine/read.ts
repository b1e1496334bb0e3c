import type { Machine, MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { forMachine, ifLive, readInstance } from "../../model/instances.ts";

export async function read(client: Client, request: MachineRequest): Promise<Machine | undefined> {
  return ifLive(await readInstance(forMachine(client, request)))?.machine;
}
