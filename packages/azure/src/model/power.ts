import type { MachineRequest, Operation } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { fatal, isPreempted } from "../api/errors.ts";
import { write } from "../api/tasks.ts";
import type { Vm } from "../api/wire.ts";
import { powerOf } from "./machine.ts";
import { idleVm } from "./vm.ts";

type Verb = "start" | "deallocate" | "powerOff" | "restart" | "reapply";

/** `stop` deallocates, as Salt's does: a VM that is merely stopped is still billed. */
const GOALS = {
  start: { verb: "start", reached: ["running"] },
  stop: { verb: "deallocate", reached: ["deallocated"] },
  poweroff: { verb: "powerOff", reached: ["stopped", "deallocated"] },
} as const;

export async function postAction(client: Client, vm: Vm, verb: Verb, operation: Operation): Promise<void> {
  const query = verb === "powerOff" ? { skipShutdown: true } : {};
  const post = { method: "POST", path: `${vm.id}/${verb}`, query, repeatable: verb !== "restart" } as const;
  try {
    await write(client, `the ${verb} of ${vm.name}`, post, operation);
  } catch (error) {
    if (!isPreempted(error)) throw error;
  }
}

export async function ensurePower(
  client: Client,
  vm: Vm,
  action: keyof typeof GOALS,
  request: MachineRequest,
): Promise<Vm> {
  const { verb, reached } = GOALS[action];
  const isThere = (current: Vm): boolean => reached.some((state) => state === powerOf(current));
  if (isThere(vm)) return vm;
  await postAction(client, vm, verb, request);
  const after = await idleVm(client, request);
  if (isThere(after) || powerOf(after) === undefined) return after;
  throw fatal(
    `${vm.name} is ${powerOf(after)} after its ${verb}`,
    "Something else changed it meanwhile, or Azure evicted it. See the VM's activity log.",
  );
}
