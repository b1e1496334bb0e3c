import type { JsonObject, Operation } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { fatal } from "../api/errors.ts";
import type { ResourceType } from "../api/ids.ts";
import { resourceName } from "../settings.ts";
import { findMachine } from "./vm.ts";

/** An argument, or else the provider's setting of the same name. */
export function orSetting(
  client: Client,
  key: "location" | "resource_group" | "network",
  given: string | undefined,
): string {
  const value = given ?? client.settings[key];
  if (value === undefined) throw fatal(`No ${key} is known`, `Pass ${key}=…, or set it on the provider.`);
  return value;
}

export const inGroup = { resource_group: resourceName.optional() };

type InGroup = Operation & { readonly args: { readonly resource_group?: string | undefined } };

/** The id of a resource in the call's group, or else in the provider's. */
export function idInGroup(
  client: Client,
  { args }: Pick<InGroup, "args">,
  type: ResourceType,
  name: string,
): string {
  return client.idIn(orSetting(client, "resource_group", args.resource_group), type, name);
}

/** Salt's record of the VM, which is empty if there is none. */
export async function showVm(client: Client, name: string, request: InGroup): Promise<JsonObject> {
  const machine = await findMachine(client, idInGroup(client, request, "virtualMachines", name), request);
  return machine?.details ?? {};
}
