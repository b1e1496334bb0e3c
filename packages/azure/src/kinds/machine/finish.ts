import { randomUUID } from "node:crypto";
import type { Machine, MachineSpecRequest } from "@spindrift/core";
import { type Client, find } from "../../api/client.ts";
import { operationError } from "../../api/errors.ts";
import { same } from "../../api/ids.ts";
import { finalState, write } from "../../api/tasks.ts";
import { provisioned, type Vm } from "../../api/wire.ts";
import { ensurePower, postAction, resize } from "../../model/modify-vm.ts";
import { describeVm, failureOf, idleVm, ownVm } from "../../model/vm.ts";
import { isWindows } from "./shared/guest.ts";
import { LINUX_SCRIPT, scriptOf, scriptPath, WINDOWS_SCRIPT } from "./shared/script.ts";
import { claimVolumes } from "./shared/volumes.ts";
import type { Spec } from "./spec.ts";

/** Gives a failed VM one more try, at the size that is now wanted. */
async function repair(client: Client, vm: Vm, request: MachineSpecRequest<Spec>): Promise<Vm> {
  const failure = failureOf(vm);
  // A failed script of ours is run again later, and that clears the failure.
  if (!failure || (failure.code.startsWith("VMExtension") && scriptOf(request.spec))) return vm;
  const what = `the provisioning of ${vm.name}`;
  if (failure.code.startsWith("OSProvisioning")) {
    const hint = `The guest did not set itself up. Check the image, then run again with --replace ${vm.name}.`;
    throw operationError(what, failure, hint);
  }
  request.progress(`trying again after ${failure.code}`);
  const { size } = request.spec;
  if (!same(vm.properties.hardwareProfile?.vmSize, size)) await resize(client, vm, size, request);
  await postAction(client, vm, "reapply", request);
  const repaired = await idleVm(client, request);
  const remaining = failureOf(repaired);
  if (remaining) throw operationError(what, remaining);
  return repaired;
}

async function runScript(client: Client, vm: Vm, request: MachineSpecRequest<Spec>): Promise<void> {
  const properties = {
    ...(isWindows(request.spec) ? WINDOWS_SCRIPT : LINUX_SCRIPT),
    autoUpgradeMinorVersion: true,
    // Azure would otherwise skip a script that failed and has not changed.
    forceUpdateTag: randomUUID(),
    // Anyone who can read the VM can read plain `settings`.
    protectedSettings: scriptOf(request.spec),
  };
  request.progress("running the userdata script");
  const put = { method: "PUT", path: scriptPath(vm), json: { location: vm.location, properties } } as const;
  await write(client, `the userdata script of ${vm.name}`, put, request);
}

/** A script that failed or never began is run by `finish`, as it is written then. */
export async function unfinished(client: Client, request: MachineSpecRequest<Spec>): Promise<string[]> {
  const script = await find(client, scriptPath(await ownVm(client, request)), provisioned, request);
  return !script || same(script.properties?.provisioningState, "Failed") ? ["userdata", "userdata_file"] : [];
}

/** Works from the VM alone, with no memory of the request that made it. */
export async function finish(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly start: boolean },
): Promise<Machine> {
  request.progress("waiting for Azure to provision the VM");
  let vm = await repair(client, await idleVm(client, request), request);
  await claimVolumes(client, vm, request);
  // A script that is running is awaited.
  if (scriptOf(request.spec) && !same(await finalState(client, scriptPath(vm), request), "Succeeded")) {
    await runScript(client, await ensurePower(client, vm, "start", request), request);
    vm = await idleVm(client, request);
  }
  // Azure boots every new VM, so one that is wanted off has to be stopped.
  vm = await ensurePower(client, vm, request.start ? "start" : "stop", request);
  return describeVm(client, vm, request);
}
