import { DriverError, type MachineRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { setTags } from "../../model/patch-vm.ts";
import { MARK_TAG, markOf } from "../../model/tags.ts";

export function mark(client: Client, request: MachineRequest & { readonly mark: string }): Promise<void> {
  return setTags(client, request, { [MARK_TAG]: request.mark }, (vm) => {
    if (markOf(vm) !== request.machine.mark)
      throw new DriverError("conflict", `Another run has marked ${vm.name}`);
  });
}
