// What every check of a create starts from: the VM, if any, that will have gone by then.
import type { CheckRequest, Finding, Operation } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "./client.ts";
import { type Estate, readEstate } from "./fates.ts";
import { error } from "./findings.ts";
import { idIn, same } from "./ids.ts";
import { readAll } from "./inventory.ts";
import { machineIdOf } from "./machine.ts";
import { otherPlace } from "./place.ts";
import { remember, share } from "./recent.ts";
import type { Spec } from "./spec.ts";
import { describeVm, findOwnVm, findVm } from "./vm.ts";
import { type Resource, resource, type Vm } from "./wire.ts";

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
