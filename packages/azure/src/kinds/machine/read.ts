import type { Machine, MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { findMachine, pathOf } from "../../model/vm.ts";

export function read(client: Client, request: MachineRequest): Promise<Machine | undefined> {
  return findMachine(client, pathOf(client, request.machine.id), request);
}
