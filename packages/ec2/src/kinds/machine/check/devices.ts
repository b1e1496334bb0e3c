// Whether the devices that `volumes` names will be free after the launch.
import { type Finding, ifPresent } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import type { RegionClient } from "../../../api/client.ts";
import { bareDevice } from "../../../model/disks.ts";
import { findImage, resolveImageId } from "../../../model/lookups.ts";
import type { Spec } from "../spec.ts";
import { ifAllowed } from "./findings.ts";

const KEY = "volumes";

function clashes({ volumes = [] }: Spec, taken: readonly string[], by: string, hint: string): Finding[] {
  return volumes
    .filter(({ device }) => taken.map(bareDevice).includes(bareDevice(device)))
    .map(({ device }) => error(KEY, `The device ${device} in volumes is taken by ${by}`, hint));
}

async function checkImage(aws: RegionClient, spec: Spec, overridden: readonly string[]): Promise<Finding[]> {
  const id = await resolveImageId(aws, spec);
  // A missing image is for the launch, or a replacement's own check, to report.
  const image = await ifPresent(findImage(aws, id));
  const taken = (image?.blockDeviceMapping ?? []).flatMap(({ deviceName, ebs }) =>
    ebs && !overridden.includes(bareDevice(deviceName)) ? deviceName : [],
  );
  const hint = "Choose another device, or change the image's disk with block_device_mappings instead.";
  return clashes(spec, taken, `a disk of the image ${id}`, hint);
}

/** Only EBS mappings count: EC2 ignores one for instance storage that the size does not have. */
export async function checkDevices(aws: RegionClient, spec: Spec): Promise<Finding[]> {
  if (!spec.volumes?.length) return [];
  const mappedWith = (pattern: RegExp): string[] =>
    (spec.block_device_mappings ?? [])
      .filter(({ params }) => Object.keys(params).some((key) => pattern.test(key)))
      .map(({ device }) => bareDevice(device));
  const overridden = mappedWith(/^(Ebs\.|NoDevice$|VirtualName$)/);
  return [
    ...clashes(spec, mappedWith(/^Ebs\./), "block_device_mappings", "Remove one, or choose another device."),
    ...(await ifAllowed(
      KEY,
      "the image leaves the devices in volumes free",
      checkImage(aws, spec, overridden),
    )),
  ];
}
