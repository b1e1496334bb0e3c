import { type CreateRequest, ifPresent, type SpecRequest } from "@spindrift/core";
import { MARK_TAG } from "@spindrift/core/kit";
import { type Client, forRegion, type RegionClient } from "../../../api/client.ts";
import { cannotAsk } from "../../../api/errors.ts";
import { type Params, tagsOnCreation } from "../../../api/params.ts";
import { bareDevice, DELETE_KEY } from "../../../model/disks.ts";
import {
  findImage,
  resolveGroupIds,
  resolveImageId,
  resolveSubnetId,
  resolveVpcId,
} from "../../../model/lookups.ts";
import { profileParams } from "../../../model/profiles.ts";
import type { InterfaceSpec, Mapping, Spec } from "../spec.ts";
import { deletesInterface, groupsOf, requestedZone, subnetOf } from "./network.ts";

export function forSpec(client: Client, { spec, signal }: SpecRequest<Spec>): RegionClient {
  return forRegion(client, spec.location ?? client.settings.location, signal);
}

/** All but the client token. */
export async function launchParams(
  aws: RegionClient,
  request: Pick<CreateRequest<Spec>, "name" | "spec" | "mark">,
): Promise<Params> {
  const { spec, name, mark } = request;
  const { spot_config: spot } = spec;
  const image = await resolveImageId(aws, spec);
  return {
    MinCount: 1,
    MaxCount: 1,
    ImageId: image,
    InstanceType: spec.size,
    KeyName: spec.keyname,
    ...(await networkParams(aws, spec)),
    Placement: {
      AvailabilityZone: await requestedZone(aws, spec),
      GroupName: spec.placementgroup || undefined,
      Tenancy: spec.tenancy,
    },
    IamInstanceProfile: profileParams(spec.iam_profile),
    UserData: spec.userdata?.toString("base64") || undefined,
    BlockDeviceMapping: await mappingParams(aws, spec, image),
    EbsOptimized: spec.ebs_optimized,
    DisableApiTermination: spec.termination_protection,
    InstanceMarketOptions: spot && {
      MarketType: "spot",
      SpotOptions: {
        MaxPrice: spot.spot_price,
        SpotInstanceType: spot.type,
        // RunInstances takes a persistent request only for an instance that survives an interruption.
        InstanceInterruptionBehavior: spot.type === "persistent" ? "stop" : undefined,
      },
    },
    TagSpecification: [
      ...tagsOnCreation("instance", { ...spec.tag, Name: name, [MARK_TAG]: mark }),
      ...tagsOnCreation("spot-instances-request", spot?.tag),
    ],
  };
}

const isSilent = ({ params }: Mapping): boolean =>
  !(DELETE_KEY in params) && Object.keys(params).some((key) => key.startsWith("Ebs."));

async function rootDeviceOf(aws: RegionClient, image: string): Promise<string | undefined> {
  try {
    return (await ifPresent(findImage(aws, image)))?.rootDeviceName;
  } catch (error) {
    // The instance will show its root device, and `finish` then sees to the rest.
    if (cannotAsk(error)) return undefined;
    throw error;
  }
}

/** `block_device_mappings`, with a fate for each data volume that has none. */
async function mappingParams(aws: RegionClient, spec: Spec, image: string): Promise<Params[]> {
  const { block_device_mappings: mappings = [], del_all_vols_on_destroy: goes = false } = spec;
  const root = mappings.some(isSilent) ? await rootDeviceOf(aws, image) : undefined;
  return mappings.map((mapping) =>
    root && isSilent(mapping) && bareDevice(mapping.device) !== bareDevice(root)
      ? { ...mapping.params, [DELETE_KEY]: goes }
      : mapping.params,
  );
}

/** The part of RunInstances that places the instance in its network. */
export async function networkParams(aws: RegionClient, spec: Spec): Promise<Params> {
  async function placement(nic?: InterfaceSpec): Promise<Params> {
    const subnet = subnetOf(spec, nic);
    return {
      SubnetId: await resolveSubnetId(aws, subnet),
      SecurityGroupId: await resolveGroupIds(aws, groupsOf(spec, nic), () => resolveVpcId(aws, subnet)),
    };
  }

  const { network_interfaces: nics = [] } = spec;
  async function interfaceParams(nic: InterfaceSpec): Promise<Params> {
    const { DeviceIndex, NetworkInterfaceId, AssociatePublicIpAddress: publicIp } = nic;
    if (NetworkInterfaceId) return { DeviceIndex, NetworkInterfaceId };
    return {
      DeviceIndex,
      ...(await placement(nic)),
      Description: nic.Description,
      PrivateIpAddress: nic.PrivateIpAddress,
      PrivateIpAddresses: nic.PrivateIpAddresses,
      SecondaryPrivateIpAddressCount: nic.SecondaryPrivateIpAddressCount,
      // EC2 refuses this beside a second interface, even when it is false.
      AssociatePublicIpAddress: nics.length === 1 && typeof publicIp === "boolean" ? publicIp : undefined,
      DeleteOnTermination: deletesInterface(nic) ?? true,
    };
  }

  return nics.length > 0 ? { NetworkInterface: await Promise.all(nics.map(interfaceParams)) } : placement();
}
