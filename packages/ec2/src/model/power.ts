// What stopping an instance costs, beyond the pause.
import type { Loss, MachineRequest } from "@spindrift/core";
import type { Client, Place } from "../api/client.ts";
import { hasCode, isUnanswerable } from "../api/errors.ts";
import type { Instance } from "../api/wire.ts";
import { scalersOf } from "../kinds/machine/parts/memberships.ts";
import { current, placeOf } from "./instances.ts";
import { findInstanceType } from "./lookups.ts";

export const isStopped = ({ instanceState }: Instance): boolean => instanceState.name === "stopped";

/** The disks of the host, which a stop or a termination wipes. Only the instance's type tells of them. */
export async function hasInstanceStore(client: Client, at: Place, instance: Instance): Promise<boolean> {
  const { rootDeviceType, instanceType = "" } = instance;
  if (rootDeviceType === "instance-store") return true;
  return (await findInstanceType(client, at, instanceType))?.instanceStorageSupported ?? false;
}

/** For naming a loss: a type that cannot be looked up may have one. */
export async function mayHaveInstanceStore(
  client: Client,
  at: Place,
  instance: Instance,
): Promise<boolean | "unknown"> {
  try {
    return await hasInstanceStore(client, at, instance);
  } catch (error) {
    if (isUnanswerable(error) || hasCode(error, "InvalidInstanceType")) return "unknown";
    throw error;
  }
}

/** A stop is no loss, unless it wipes an instance store or a group answers it with a termination. */
export async function lostByStop(client: Client, request: MachineRequest): Promise<Loss[]> {
  const instance = await current(client, request);
  const { machine } = instance;
  if (isStopped(instance)) return [];
  if (scalersOf(instance).length > 0) return [{ what: `instance ${machine.name}`, machine }];
  const wiped = await mayHaveInstanceStore(client, placeOf(request), instance);
  return wiped ? [{ what: `the instance store of ${machine.name}`, machine }] : [];
}
