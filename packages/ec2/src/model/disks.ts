// The volumes that a launch makes. EC2 deletes them with the instance by default, and we keep all but the root.
import type * as wire from "../api/wire.ts";
import type { Instance } from "./instances.ts";

/** The key of a block device mapping that says whether its volume goes with the instance. */
export const DELETE_KEY = "Ebs.DeleteOnTermination";

/** A launch attaches its volumes within a moment of each other. */
const LAUNCH_SPREAD_MS = 2000;

export interface Disk extends wire.Ebs {
  readonly volumeId: string;
  readonly device: string;
  readonly root: boolean;
  /** The launch made it, and it is not the root. */
  readonly launchData: boolean;
}

export function disksOf({ blockDeviceMapping, rootDeviceName = "" }: wire.Instance): Disk[] {
  const timeOf = (ebs: wire.Ebs): number => Date.parse(ebs.attachTime ?? "");
  const launched = Math.min(...blockDeviceMapping.flatMap(({ ebs }) => (ebs ? timeOf(ebs) : [])));
  return blockDeviceMapping.flatMap(({ deviceName: device, ebs }) => {
    if (!ebs?.volumeId) return [];
    const root = bareDevice(device) === bareDevice(rootDeviceName);
    const later = timeOf(ebs) > launched + LAUNCH_SPREAD_MS;
    return { ...ebs, volumeId: ebs.volumeId, device, root, launchData: !root && !later };
  });
}

export const diskAt = (instance: wire.Instance, place: { readonly device: string }): Disk | undefined =>
  disksOf(instance).find((disk) => sameDevice(disk, place));

/**
 * Whether DeleteOnTermination may be only EC2's default. The first release left that in place, and its
 * instances are known by a client token that is the engine's alone.
 */
export function mayGoByDefault({ clientToken = "", machine }: Instance, disk: Disk): boolean {
  return disk.launchData && machine.mark !== undefined && /^[0-9a-f]{32}$/.test(clientToken);
}

/** EC2 takes a device's name with or without its directory. */
export const bareDevice = (name: string): string => name.replace(/^\/dev\//, "");

export const sameDevice = (a: { readonly device: string }, b: { readonly device: string }): boolean =>
  bareDevice(a.device) === bareDevice(b.device);
