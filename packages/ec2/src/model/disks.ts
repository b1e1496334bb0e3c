// The volumes that a launch makes. EC2 deletes them with the instance by default, and we keep all but the root.
import { ifPresent } from "@spindrift/core";
import type { Client, Place } from "../api/client.ts";
import { isUnanswerable } from "../api/errors.ts";
import type { Params } from "../api/params.ts";
import type * as wire from "../api/wire.ts";
import { bareDevice, type Mapping, type Spec } from "../kinds/machine/spec.ts";
import type { Observed } from "./instances.ts";
import { findImage } from "./lookups.ts";

const DELETE = "Ebs.DeleteOnTermination";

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

/**
 * Whether DeleteOnTermination may be only EC2's default. The first release left that in place, and its
 * instances are known by a client token that is the engine's alone.
 */
export function mayBeUnasked({ clientToken = "", machine }: Observed, disk: Disk): boolean {
  return disk.launchData && machine.mark !== undefined && /^[0-9a-f]{32}$/.test(clientToken);
}

const isSilent = ({ params }: Mapping): boolean =>
  !(DELETE in params) && Object.keys(params).some((key) => key.startsWith("Ebs."));

async function rootDeviceOf(client: Client, at: Place, image: string): Promise<string | undefined> {
  try {
    return (await ifPresent(findImage(client, at, image)))?.rootDeviceName;
  } catch (error) {
    // The instance will show its root device, and `finish` then sees to the rest.
    if (isUnanswerable(error)) return undefined;
    throw error;
  }
}

/** `block_device_mappings`, with a fate for each data volume that has none. */
export async function mappingParams(client: Client, at: Place, spec: Spec, image: string): Promise<Params[]> {
  const { block_device_mappings: mappings = [], del_all_vols_on_destroy: goes = false } = spec;
  const root = mappings.some(isSilent) ? await rootDeviceOf(client, at, image) : undefined;
  return mappings.map((mapping) =>
    root && isSilent(mapping) && bareDevice(mapping.device) !== bareDevice(root)
      ? { ...mapping.params, [DELETE]: goes }
      : mapping.params,
  );
}

/** The devices whose data would go with a new instance though the settings do not ask for that, as an image's may. */
export function unaskedDevices(instance: wire.Instance, spec: Spec): string[] {
  if (spec.del_all_vols_on_destroy || spec.instance_id) return [];
  const decided = (spec.block_device_mappings ?? [])
    .filter(({ params }) => DELETE in params)
    .map(({ device }) => bareDevice(device));
  return disksOf(instance)
    .filter(
      (disk) => disk.launchData && disk.deleteOnTermination && !decided.includes(bareDevice(disk.device)),
    )
    .map(({ device }) => device);
}
