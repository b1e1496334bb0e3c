import type { Change, MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { forMachine } from "../../model/instances.ts";
import { reconcile } from "./shared/compare/difference.ts";
import { differences } from "./shared/compare/instance.ts";
import type { Spec } from "./spec.ts";

export async function update(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly changes: readonly Change[] },
): Promise<void> {
  const { spec, changes } = request;
  // The settings of a disk or interface that is added come with it.
  const wholes = changes.filter(({ field }) =>
    /^(volumes|block_device_mappings|network_interfaces)\.[^.]+$/.test(field),
  );
  const isAgreed = (field: string): boolean =>
    changes.some((change) => change.field === field) ||
    wholes.some((whole) => field.startsWith(`${whole.field}.`));
  await reconcile(forMachine(client, request), async (context) =>
    (await differences(context, spec, changes)).filter(({ field, apply }) => apply && isAgreed(field)),
  );
}
