import type { Machine, MachineRequest, PowerAction } from "@spindrift/core";
import { DriverError } from "@spindrift/core";
import { type Client, callOnNew } from "../../api/client.ts";
import { type Observed, placeOf, watchInstance } from "../../model/instances.ts";

/** EC2 refuses most changes to an instance that is starting or stopping. */
export function settled(client: Client, request: MachineRequest): Promise<Observed> {
  return watchInstance(
    client,
    request,
    "to finish starting or stopping",
    ({ machine }) => machine.state !== "pending",
  );
}

export async function start(client: Client, request: MachineRequest): Promise<Observed> {
  const instance = await settled(client, request);
  if (instance.machine.state === "running") return instance;
  await callOnNew(client, placeOf(request), "StartInstances", { InstanceId: [instance.instanceId] });
  let began = false;
  return watchInstance(client, request, "to run", ({ machine, stateReason }) => {
    if (began && machine.state === "stopped") {
      throw new DriverError(
        "fatal",
        `${machine.name} stopped again: ${stateReason?.message ?? "EC2 gave no reason"}`,
      );
    }
    began ||= machine.state === "pending";
    return machine.state === "running";
  });
}

async function stop(client: Client, request: MachineRequest, force: boolean): Promise<Observed> {
  // Forcing is the way out for an instance that is stuck in `stopping`.
  const instance = await watchInstance(
    client,
    request,
    "to finish starting",
    ({ machine }) => machine.status !== "pending",
  );
  if (instance.machine.state === "stopped") return instance;
  const params = { InstanceId: [instance.instanceId], Force: force || undefined };
  await callOnNew(client, placeOf(request), "StopInstances", params);
  return watchInstance(client, request, "to stop", ({ machine }) => machine.state === "stopped");
}

export async function power(
  client: Client,
  request: MachineRequest & { readonly action: PowerAction },
): Promise<Machine> {
  if (request.action === "start") return (await start(client, request)).machine;
  if (request.action !== "reboot")
    return (await stop(client, request, request.action === "poweroff")).machine;
  const { machine } = await settled(client, request);
  await client.ec2(placeOf(request), "RebootInstances", { InstanceId: [machine.id] });
  return machine;
}
