import type { Addresses, MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { hostOf } from "../../model/host.ts";

/** As in Salt, a host is reached at one address, whatever `ssh_interface` and `salt_interface` say. */
export async function addresses(client: Client, { machine }: MachineRequest): Promise<Addresses> {
  const only = [String(hostOf(client, machine).settings.ssh_host)];
  return { privateIps: only, publicIps: only };
}
