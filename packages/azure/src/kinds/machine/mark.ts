import type { MachineRequest } from "@spindrift/core";
import { MARK_TAG, needsMark } from "@spindrift/core/kit";
import type { Client } from "../../api/client.ts";
import { setTags } from "../../model/modify-vm.ts";
import { markOf } from "../../model/tags.ts";

export function mark(client: Client, request: MachineRequest & { readonly mark: string }): Promise<void> {
  return setTags(client, request, { [MARK_TAG]: request.mark }, (vm) => needsMark(markOf(vm), request));
}
