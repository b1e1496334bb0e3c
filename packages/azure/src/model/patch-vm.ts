// Writes to the VM itself.
import { DriverError, isDriverError, type MachineRequest, type MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { operationError } from "../api/errors.ts";
import { same } from "../api/ids.ts";
import { submit, write } from "../api/tasks.ts";
import type { Vm } from "../api/wire.ts";
import type { Spec } from "../kinds/machine/spec.ts";
import { failureOf, isHibernated } from "./machine.ts";
import { tagOf, withTags } from "./tags.ts";
import { idleVm, ifUnchanged, ownVm, untilUncontested } from "./vm.ts";

/** Returns when the tags are stored. Their operation ends only after any provisioning ahead of it. */
export function setTags(
  client: Client,
  request: MachineRequest,
  tags: Readonly<Record<string, string>>,
  allow?: (vm: Vm) => void,
): Promise<void> {
  return untilUncontested(client, request, async () => {
    const vm = await ownVm(client, request);
    if (Object.entries(tags).every(([name, value]) => tagOf(vm, name) === value)) return;
    allow?.(vm);
    // A PATCH replaces all tags, so the user's go back with ours.
    await submit(client, ifUnchanged("PATCH", vm, { tags: withTags(vm, tags) }), request);
  });
}

/** Sends what `bodyFor` makes of the VM as it is now, and waits for the work. `what` is such as "the resize". */
export async function patchVm(
  client: Client,
  what: string,
  request: MachineRequest,
  bodyFor: (vm: Vm) => object,
): Promise<void> {
  const label = `${what} of ${request.machine.name}`;
  try {
    await untilUncontested(client, request, async () => {
      const vm = await ownVm(client, request);
      await write(client, label, ifUnchanged("PATCH", vm, bodyFor(vm)), request);
    });
  } catch (error) {
    // A later write, such as a renewed mark, takes over the work. The VM itself shows how it ended.
    if (!isDriverError(error) || error.code !== "OperationPreempted") throw error;
    const after = await idleVm(client, request);
    const failure = failureOf(after);
    if (failure && same(after.properties.provisioningState, "Failed"))
      throw operationError(label.replace(/^t/, "T"), failure);
  }
}

export async function resize(client: Client, vm: Vm, request: MachineSpecRequest<Spec>): Promise<void> {
  const { size } = request.spec;
  if (vm.properties.storageProfile?.osDisk?.diffDiskSettings) {
    const hint = `Use --replace ${vm.name}.`;
    throw new DriverError("fatal", `A resize would wipe the ephemeral OS disk of ${vm.name}`, { hint });
  }
  if (isHibernated(vm))
    throw new DriverError("fatal", `${vm.name} is hibernated, and cannot be resized`, {
      hint: "Start it first.",
    });
  request.progress(`resizing to ${size}`);
  await patchVm(client, "the resize", request, () => ({ properties: { hardwareProfile: { vmSize: size } } }));
}
