import type { Machine, MachineRequest } from "@spindrift/core";
import { type Client, openSession } from "../../api/index.ts";
import { domainOf, findMachine } from "../../model/machine.ts";

export async function read(client: Client, request: MachineRequest): Promise<Machine | undefined> {
  return findMachine(openSession(client, request), domainOf(request.machine));
}
