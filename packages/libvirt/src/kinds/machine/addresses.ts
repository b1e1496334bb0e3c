import type { Addresses, MachineRequest } from "@spindrift/core";
import { type Client, openSession } from "../../api/index.ts";
import { addressesOf, leaseReader } from "../../model/domain/addresses.ts";
import { isRunning, stateOf } from "../../model/domain/read.ts";
import { domainOf } from "../../model/machine.ts";
import type { Spec } from "./spec.ts";

/** Salt calls every address of a libvirt machine public, and users' `ssh_interface` relies on that. */
export async function addresses(
  client: Client,
  request: MachineRequest & { readonly spec?: Spec },
): Promise<Addresses> {
  const session = openSession(client, request);
  const domain = domainOf(request.machine);
  const leases = request.spec?.ip_source === "qemu-agent" ? undefined : leaseReader(session);
  const running = isRunning(await stateOf(session, domain));
  return { privateIps: [], publicIps: running ? await addressesOf(session, domain, leases) : [] };
}
