import {
  DriverError,
  isDriverError,
  type Machine,
  type MachineRequest,
  type Operation,
  type PowerAction,
} from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { write } from "../../api/tasks.ts";
import type { Vm } from "../../api/wire.ts";
import { powerOf } from "../../model/machine.ts";
import { describeVm, idleVm } from "../../model/vm.ts";

type Verb = "start" | "deallocate" | "powerOff" | "restart" | "reapply";

/** `stop` deallocates, as Salt's does: a VM that is merely stopped is still billed. */
const GOALS = {
  start: { verb: "start", reached: ["running"] },
  stop: { verb: "deallocate", reached: ["deallocated"] },
  poweroff: { verb: "powerOff", reached: ["stopped", "deallocated"] },
} as const;

export async function act(client: Client, vm: Vm, verb: Verb, operation: Operation): Promise<void> {
  const query = verb === "powerOff" ? { skipShutdown: true } : {};
  const post = { method: "POST", path: `${vm.id}/${verb}`, query, repeatable: verb !== "restart" } as const;
  try {
    await write(client, `the ${verb} of ${vm.name}`, post, operation);
  } catch (error) {
    // A later write, such as a renewed mark, takes over the work. The VM itself shows how it ended.
    if (!isDriverError(error) || error.code !== "OperationPreempted") throw error;
  }
}

export async function reach(
  client: Client,
  vm: Vm,
  action: keyof typeof GOALS,
  request: MachineRequest,
): Promise<Vm> {
  const { verb, reached } = GOALS[action];
  const isThere = (current: Vm): boolean => reached.some((state) => state === powerOf(current));
  if (isThere(vm)) return vm;
  await act(client, vm, verb, request);
  const after = await idleVm(client, request);
  if (isThere(after) || powerOf(after) === undefined) return after;
  throw new DriverError("fatal", `${vm.name} is ${powerOf(after)} after its ${verb}`, {
    hint: "Something else changed it meanwhile, or Azure evicted it. See the VM's activity log.",
  });
}

export async function power(
  client: Client,
  request: MachineRequest & { readonly action: PowerAction },
): Promise<Machine> {
  const vm = await idleVm(client, request);
  if (request.action !== "reboot")
    return describeVm(client, await reach(client, vm, request.action, request), request);
  await act(client, vm, "restart", request);
  return describeVm(client, await idleVm(client, request), request);
}
