// What stopping an instance costs, beyond the pause.
import { hasCode, isUnanswerable } from "./aws/errors.ts";
import type { Client, Place } from "./client.ts";
import { findInstanceType } from "./lookups.ts";
import type { Instance } from "./wire.ts";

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
