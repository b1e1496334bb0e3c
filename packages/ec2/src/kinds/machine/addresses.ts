import type { Addresses, MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { forMachine, requireInstance } from "../../model/instances.ts";

export async function addresses(client: Client, request: MachineRequest): Promise<Addresses> {
  const { privateIps, publicIps } = (await requireInstance(forMachine(client, request))).machine;
  return { privateIps, publicIps };
}
