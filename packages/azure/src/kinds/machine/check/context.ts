// What every check of a create starts from: the VM, if any, that will have gone by then.
import type { CheckRequest, Finding, Operation } from "@spindrift/core";
import * as z from "zod";
import { remember, share } from "../../../api/cache.ts";
import type { Client } from "../../../api/client.ts";
import { idIn, same } from "../../../api/ids.ts";
import { readAll } from "../../../api/lists.ts";
import { type Resource, resource, type Vm } from "../../../api/wire.ts";
import { machineIdOf } from "../../../model/machine.ts";
import { describeVm, findOwnVm, findVm } from "../../../model/vm.ts";
import { otherPlace } from "../elsewhere.ts";
import { type Estate, readEstate } from "../shared/destroy-plan.ts";
import { error } from "../shared/findings.ts";
import type { Spec } from "../spec.ts";

export interface Inspection extends CheckRequest<Spec> {
  readonly old: Estate | undefined;
}

const VM_IDS = "virtualMachines";
const idsOf = (vms: readonly Resource[]): string[] => vms.map(({ id }) => id.toLowerCase());

/** A plan lists before it checks, so the check of a new name then costs no request. */
export function rememberVms(client: Client, vms: readonly Resource[]): void {
  remember(client, VM_IDS, Promise.resolve(idsOf(vms)));
}

async function findNamesake(client: Client, request: CheckRequest<Spec>): Promise<Vm | undefined> {
  const path = idIn(client.group(request.spec.resource_group), "virtualMachines", request.name);
  const read = async (shared: Operation): Promise<string[]> =>
    idsOf((await readAll(client, "virtualMachines", resource, shared)).items);
  const likely =
    request.replacing ||
    (await share(client, VM_IDS, read, z.array(z.string()), request)).includes(path.toLowerCase());
  return likely ? findVm(client, path, request) : undefined;
}

/** Gives a finding instead if another machine holds the name in the VM's group. */
export async function inspect(client: Client, request: CheckRequest<Spec>): Promise<Inspection | Finding> {
  const { spec, predecessor } = request;
  const namesake = await findNamesake(client, request);
  if (namesake && !same(machineIdOf(namesake), predecessor?.id)) {
    const place = await otherPlace(client, await describeVm(client, namesake, request), spec, request);
    // Without either, it is the very machine that was asked for, and another run has just made it.
    if (place || predecessor) {
      return error(
        "resource_group",
        `The group ${spec.resource_group} already has a VM named ${namesake.name}${place ? `, in ${place}` : ""}`,
        `Choose another name or resource_group${predecessor ? "" : `, or move that VM with --replace ${request.name}`}.`,
      );
    }
  }
  const vm = namesake ?? (predecessor && (await findOwnVm(client, { ...request, machine: predecessor })));
  return { ...request, old: vm && (await readEstate(client, vm, { ...request, args: {}, successor: spec })) };
}
