// What every check of a create starts from: the VM, if any, that will have gone by then.

import type { CheckRequest, Finding } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import { listCached } from "../../../api/cache.ts";
import type { Client } from "../../../api/client.ts";
import { same } from "../../../api/ids.ts";
import { resource, type Vm } from "../../../api/wire.ts";
import { machineIdOf } from "../../../model/machine.ts";
import { describeVm, findOwnVm, findVm } from "../../../model/vm.ts";
import { otherPlace } from "../elsewhere.ts";
import type { CheckContext } from "../shared/check-volumes.ts";
import { planDestroy } from "../shared/destroy-plan.ts";
import { nameTaken } from "../shared/findings.ts";
import { ownIds } from "../shared/ids.ts";
import type { Spec } from "../spec.ts";

async function findNamesake(client: Client, request: CheckRequest<Spec>): Promise<Vm | undefined> {
  const { vmId } = ownIds(client, request);
  const likely =
    request.replacing ||
    (await listCached(client, "virtualMachines", resource, request)).some(({ id }) => same(id, vmId));
  return likely ? findVm(client, vmId, request) : undefined;
}

/** Gives a finding instead if another machine has the name in the VM's group. */
export async function readContext(
  client: Client,
  request: CheckRequest<Spec>,
): Promise<CheckContext | Finding> {
  const { spec, predecessor } = request;
  const namesake = await findNamesake(client, request);
  if (namesake && !same(machineIdOf(namesake), predecessor?.id)) {
    const place = await otherPlace(client, await describeVm(client, namesake, request), spec, request);
    // Without either, it is the very machine that was asked for, and another run has just made it.
    if (place || predecessor) {
      return error(
        "resource_group",
        `${nameTaken(spec, namesake.name)}${place ? `, in ${place}` : ""}`,
        `Choose another name or resource_group${predecessor ? "" : `, or move that VM with --replace ${request.name}`}.`,
      );
    }
  }
  const vm = namesake ?? (predecessor && (await findOwnVm(client, { ...request, machine: predecessor })));
  return {
    ...request,
    old: vm && (await planDestroy(client, vm, { ...request, args: {}, successor: spec })),
  };
}
