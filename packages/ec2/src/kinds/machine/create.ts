import {
  type CreateRequest,
  DriverError,
  describeError,
  ifPresent,
  isDriverError,
  type Machine,
  type MachineRequest,
} from "@spindrift/core";
import type { Client, Place } from "../../api/client.ts";
import { findInstance, isGone, placeOf } from "../../model/instances.ts";
import { belongingsOf } from "../../model/parts.ts";
import { MARK_TAG, setTags } from "../../model/tags.ts";
import { finishPlan, makeVolume } from "../../model/volumes.ts";
import { cancelWrite, destroy, remove } from "./destroy.ts";
import { settled } from "./power.ts";
import { launch, placeFor } from "./shared/launch.ts";
import type { Spec } from "./spec.ts";

export async function create(client: Client, request: CreateRequest<Spec>): Promise<Machine> {
  const { spec, name, predecessor } = request;
  const at = placeFor(client, request);
  if (spec.instance_id) return takeOver(client, at, spec.instance_id, request);
  const machine = await launch(client, at, request);
  if (!predecessor) return machine;
  const successor = { ...request, machine };
  try {
    return await prove(client, successor, spec);
  } catch (cause) {
    if (request.signal.aborted || !isDriverError(cause)) throw cause;
    const hint = await withdraw(client, successor, spec).then(
      () => `The old ${name} was left as it is.`,
      (error: unknown) => `Removing the new instance ${machine.id} failed too: ${describeError(error)}`,
    );
    // Never passing: a repeat, with the same token, would be given the dead instance.
    throw new DriverError("fatal", `The new ${name} could not be made: ${describeError(cause)}`, {
      hint,
      cause,
    });
  }
}

/** EC2 accepts a launch or a volume first, and finds a lack of capacity, quota or a key only afterwards. */
async function prove(client: Client, request: MachineRequest, spec: Spec): Promise<Machine> {
  request.progress("waiting for the new instance");
  const instance = await settled(client, request);
  const { machine, stateReason } = instance;
  if (machine.state !== "running")
    throw new DriverError("fatal", `${machine.id} stopped: ${stateReason?.message ?? "EC2 gave no reason"}`);
  const plan = finishPlan(spec);
  for (const volume of plan.volumes) {
    if (!volume.volume_id) await makeVolume(client, placeOf(request), instance, volume, plan);
  }
  return machine;
}

/** Removes a successor that never took over. Nothing has been attached to it, so all its volumes are new. */
async function withdraw(client: Client, request: MachineRequest, spec: Spec): Promise<void> {
  const at = placeOf(request);
  const { instance, volumes } = await belongingsOf(client, request);
  if (instance && isGone(instance)) {
    // A persistent request would try again by itself.
    const cancel = cancelWrite(instance);
    if (cancel) await ifPresent(client.ec2(at, cancel.action, cancel.params));
  } else if (instance && spec.termination_protection) {
    const params = { InstanceId: instance.instanceId, DisableApiTermination: { Value: false } };
    await client.ec2(at, "ModifyInstanceAttribute", params);
  }
  await destroy(client, request);
  for (const { id, fate } of volumes) {
    if (fate === "stays") await remove(client, at, { action: "DeleteVolume", params: { VolumeId: id } });
  }
}

/** Salt's `instance_id`: an instance that something else launched gets the name and the mark. */
async function takeOver(
  client: Client,
  at: Place,
  id: string,
  request: CreateRequest<Spec>,
): Promise<Machine> {
  const { spec, name, mark } = request;
  const instance = await findInstance(client, at, id);
  if (!instance || isGone(instance))
    throw new DriverError("not-found", `There is no instance ${id} in ${at.region}`);
  const { machine } = instance;
  if (machine.mark !== undefined && machine.mark !== mark) {
    throw new DriverError("conflict", `${id} is already the machine ${machine.name}`, {
      hint: "Remove instance_id.",
    });
  }
  client.takenOver.add(id);
  await setTags(client, at, id, { ...spec.tag, Name: name, [MARK_TAG]: mark });
  return { ...machine, name, mark, details: { ...machine.details, name } };
}
