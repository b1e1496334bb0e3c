import type { Machine, MachineRequest, PowerAction } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { ensurePower, postAction } from "../../model/modify-vm.ts";
import { describeVm, idleVm } from "../../model/vm.ts";

export async function power(
  client: Client,
  request: MachineRequest & { readonly action: PowerAction },
): Promise<Machine> {
  const vm = await idleVm(client, request);
  if (request.action !== "reboot")
    return describeVm(client, await ensurePower(client, vm, request.action, request), request);
  await postAction(client, vm, "restart", request);
  return describeVm(client, await idleVm(client, request), request);
}
