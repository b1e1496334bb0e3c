import { type CheckRequest, type Finding, isDriverError, suggest } from "@spindrift/core";
import { error, warning } from "@spindrift/core/kit";
import * as z from "zod";
import { findCached, listCached } from "../../api/cache.ts";
import { type Client, ifAnswered } from "../../api/client.ts";
import { ifAllowed, ifServed, nameTaken } from "../../api/errors.ts";
import { isAmong, regionPath, same } from "../../api/ids.ts";
import { named, resource, type Vm } from "../../api/wire.ts";
import { describeVm, findOwnVm, findVm, machineIdOf } from "../../model/vm.ts";
import { dryRun } from "./check/dry-run.ts";
import { checkInterface } from "./check/interface.ts";
import { checkNetwork } from "./check/network.ts";
import { checkLocks, checkPermissions } from "./check/permissions.ts";
import { checkReferences } from "./check/references.ts";
import { otherPlace } from "./elsewhere.ts";
import { checkQuotas, checkSku, findSku } from "./shared/capacity.ts";
import { type CheckContext, checkDisks } from "./shared/check-volumes.ts";
import { planDestroy } from "./shared/destroy-plan.ts";
import { guestFaults, readPublicKey } from "./shared/guest.ts";
import { ownIds } from "./shared/ids.ts";
import { addressFaults } from "./shared/interfaces.ts";
import type { Spec } from "./spec.ts";

async function findNamesake(client: Client, request: CheckRequest<Spec>): Promise<Vm | undefined> {
  const { vmId } = ownIds(client, request);
  const likely =
    request.replacing ||
    (await listCached(client, "virtualMachines", resource, request)).some(({ id }) => same(id, vmId));
  return likely ? findVm(client, vmId, request) : undefined;
}

/** Adds the VM, if any, that will have gone by the create. A finding instead if another has the name in the group. */
async function readContext(client: Client, request: CheckRequest<Spec>): Promise<CheckContext | Finding> {
  const { spec, predecessor } = request;
  const namesake = await findNamesake(client, request);
  if (namesake && !same(machineIdOf(namesake), predecessor?.id)) {
    const place = await otherPlace(client, await describeVm(client, namesake, request), spec, request);
    // Without either, it is the very machine that was asked for, and another run has just made it.
    if (place || predecessor) {
      return error(
        "resource_group",
        `${nameTaken(spec.resource_group, namesake.name)}${place ? `, in ${place}` : ""}`,
        `Choose another name or resource_group${predecessor ? "" : `, or move that VM with --replace ${request.name}`}.`,
      );
    }
  }
  const vm = namesake ?? (predecessor && (await findOwnVm(client, { ...request, machine: predecessor })));
  const old = vm && (await planDestroy(client, vm, { ...request, args: {}, successor: spec }));
  return { ...request, old };
}

async function checkGroup(client: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const name = request.spec.resource_group;
  const group = await findCached(client, client.group(name), named, request);
  return group ? [] : [error("resource_group", `There is no resource group ${name}`, "Create it first.")];
}

async function checkSize(client: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const { size, location } = request.spec;
  const path = `${regionPath(client.subscription, location)}/vmSizes`;
  const reply = await findCached(client, path, z.object({ value: z.array(named) }), request);
  const names = reply?.value.map(({ name }) => name);
  if (!names || isAmong(size, names)) return [];
  // This list can lag behind what Azure sells, so a replacement goes by the fuller one.
  const proof =
    request.predecessor && (await ifAnswered(client, "the sizes", findSku(client, size, request)));
  const finding = request.predecessor ? error : warning;
  return proof ? [] : [finding("size", `Azure lists no size ${size} in ${location}`, suggest(size, names))];
}

function checkLocally(client: Client, { name, spec }: CheckRequest<Spec>): Finding[] {
  const findings = [...guestFaults(name, spec), ...addressFaults(spec)];
  try {
    readPublicKey(client, spec);
  } catch (cause) {
    if (!isDriverError(cause)) throw cause;
    findings.push(error("ssh_publickeyfile", cause.message, cause.hint));
  }
  return findings;
}

/** What Azure would otherwise refuse only after the old VM had gone. */
function checkReplacement(client: Client, request: CheckContext): Promise<Finding[]>[] {
  return [
    ifServed(checkSku(client, request), "size", "size"),
    ifServed(checkQuotas(client, request), "The quota", "size"),
    ifServed(checkPermissions(client, request), "This login's permissions"),
    ifServed(checkLocks(client, request), "The locks"),
  ];
}

const hasError = (findings: readonly Finding[]): boolean =>
  findings.some(({ severity }) => severity === "error");

export async function check(client: Client, asked: CheckRequest<Spec>): Promise<Finding[]> {
  const local = checkLocally(client, asked);
  // Such a name must not reach a URL.
  if (local.some(({ key }) => key === "name")) return local;
  const request = await readContext(client, asked);
  if ("severity" in request) return [...local, request];
  const checks = [checkGroup, checkSize, checkNetwork, checkDisks, checkInterface];
  if (request.replacing) checks.push(checkReferences);
  const findings = local.concat(...(await Promise.all(checks.map((one) => ifAllowed(one(client, request))))));
  // Each round takes for granted what the one before has checked.
  if (!request.predecessor || hasError(findings)) return findings;
  findings.push(...(await Promise.all(checkReplacement(client, request))).flat());
  if (hasError(findings)) return findings;
  return [...findings, ...(await ifServed(dryRun(client, request), "The dry run"))];
}
