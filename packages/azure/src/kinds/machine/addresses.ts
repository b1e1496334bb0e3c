import type { Addresses, MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { fatal } from "../../api/errors.ts";
import { same } from "../../api/ids.ts";
import { addressesOf } from "../../model/network.ts";
import { networkOf, ownVm, powerOf } from "../../model/vm.ts";

export async function addresses(client: Client, request: MachineRequest): Promise<Addresses> {
  const vm = await ownVm(client, request);
  if (powerOf(vm) === "deallocated" && same(vm.properties.priority, "Spot"))
    throw fatal(
      `The spot VM ${vm.name} is deallocated: Azure may have evicted it`,
      "Start it again, or run the command again.",
    );
  return addressesOf(await networkOf(client, vm, request));
}
