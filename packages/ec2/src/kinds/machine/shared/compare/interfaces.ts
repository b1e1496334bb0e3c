// Which interfaces an instance has, where they are and how they are set.

import { callOnNew } from "../../../../api/client.ts";
import type { Params } from "../../../../api/params.ts";
import { subnetsFor } from "../../../../model/lookups.ts";
import { setTags, tagsIn } from "../../../../model/tags.ts";
import { wasLaunchedBy } from "../../elsewhere.ts";
import type { InterfaceSpec, Spec } from "../../spec.ts";
import { addInterface, checkAddition, requireAsDeclared } from "../interfaces.ts";
import { interfaceAt, interfacesOf, privateAddressesOf, subnetOf } from "../network.ts";
import { addressDifferences, type Pair } from "./addresses.ts";
import { type Difference, differ, REPLACE, type Remedy, type Subject } from "./difference.ts";
import { interfaceTags } from "./related.ts";

export async function subnetDifferences(
  { client, at, instance }: Subject,
  spec: Spec,
): Promise<Difference[]> {
  const found = interfacesOf(spec).map(async (nic): Promise<Difference[]> => {
    const index = nic?.DeviceIndex ?? 0;
    const actual = index === 0 ? instance : interfaceAt(instance, index);
    if (!actual || nic?.NetworkInterfaceId) return [];
    const { id, name } = subnetOf(spec, nic);
    const prefix = index === 0 ? "" : `network_interfaces.${index}.`;
    const moved = differ(`${prefix}subnetid`, actual.subnetId, id, REPLACE);
    if (moved.length > 0 || name === undefined || (index === 0 && wasLaunchedBy(instance, spec)))
      return moved;
    const named = (await subnetsFor(client, at, { name })).some(
      ({ subnetId }) => subnetId === actual.subnetId,
    );
    return named ? [] : differ(`${prefix}subnetname`, actual.subnetId, name, REPLACE);
  });
  return (await Promise.all(found)).flat();
}

function privateDifferences({ client, at }: Subject, { field, nic, actual }: Pair): Difference[] {
  const { PrivateIpAddresses: listed = [], SecondaryPrivateIpAddressCount: count } = nic;
  const [primary, ...held] = privateAddressesOf(actual);
  const first = listed.find(({ Primary }) => Primary)?.PrivateIpAddress;
  const moved = [
    ...differ(`${field}.PrivateIpAddress`, primary, nic.PrivateIpAddress, REPLACE),
    ...differ(`${field}.PrivateIpAddresses`, primary, first, REPLACE),
  ];
  if (moved.length > 0) return moved;

  const NetworkInterfaceId = actual.networkInterfaceId;
  const assign = (params: Params): Promise<unknown> =>
    callOnNew(client, at, "AssignPrivateIpAddresses", { NetworkInterfaceId, ...params });
  const unassign = (PrivateIpAddress: readonly string[]): Promise<unknown> =>
    client.ec2(at, "UnassignPrivateIpAddresses", { NetworkInterfaceId, PrivateIpAddress });
  const wanted = listed.flatMap(({ PrivateIpAddress: one }) => (one && one !== primary ? one : []));
  const [missing, spare] = [
    wanted.filter((one) => !held.includes(one)),
    held.filter((one) => !wanted.includes(one)),
  ];
  if (count !== undefined) {
    return differ(`${field}.SecondaryPrivateIpAddressCount`, held.length, count, {
      mend: () =>
        count > held.length
          ? assign({ SecondaryPrivateIpAddressCount: count - held.length })
          : unassign(held.slice(count)),
    });
  }
  if (listed.length === 0 || missing.length + spare.length === 0) return [];
  return differ(`${field}.PrivateIpAddresses`, held, wanted, {
    async mend() {
      if (spare.length > 0) await unassign(spare);
      if (missing.length > 0) await assign({ PrivateIpAddress: missing });
    },
  });
}

async function attributeDifferences(subject: Subject, { field, nic, actual }: Pair): Promise<Difference[]> {
  const { client, at } = subject;
  const { networkInterfaceId: NetworkInterfaceId, attachment } = actual;
  const { Name, Description, SourceDestCheck } = nic;
  const modify = (params: Params): Remedy => ({
    mend: () => callOnNew(client, at, "ModifyNetworkInterfaceAttribute", { NetworkInterfaceId, ...params }),
  });
  const goes = nic.DeleteOnTermination ?? nic.delete_interface_on_terminate;
  const fate = modify({ Attachment: { AttachmentId: attachment?.attachmentId, DeleteOnTermination: goes } });
  return [
    ...(Name === undefined
      ? []
      : differ(`${field}.Name`, tagsIn(await interfaceTags(subject, NetworkInterfaceId)).get("Name"), Name, {
          mend: () => setTags(client, at, NetworkInterfaceId, { Name }),
        })),
    ...differ(
      `${field}.Description`,
      actual.description ?? "",
      Description,
      modify({ Description: { Value: Description } }),
    ),
    ...differ(
      `${field}.SourceDestCheck`,
      actual.sourceDestCheck,
      SourceDestCheck,
      modify({ SourceDestCheck: { Value: SourceDestCheck } }),
    ),
    ...differ(`${field}.DeleteOnTermination`, attachment?.deleteOnTermination, goes, fate),
  ];
}

async function declaredDifferences(subject: Subject, spec: Spec, nic: InterfaceSpec): Promise<Difference[]> {
  const { client, at, instance } = subject;
  const { DeviceIndex, NetworkInterfaceId: given } = nic;
  const field = `network_interfaces.${DeviceIndex}`;
  const actual = interfaceAt(instance, DeviceIndex);
  if (!actual) {
    const moves = instance.networkInterfaceSet.some(({ networkInterfaceId }) => networkInterfaceId === given);
    const remedy: Remedy = {
      verify: () => checkAddition(client, at, instance, spec, nic),
      mend: () => addInterface(client, at, instance, spec, nic),
    };
    return differ(field, null, given ?? "a new interface", moves ? REPLACE : remedy);
  }
  if (given && given !== actual.networkInterfaceId)
    return differ(`${field}.NetworkInterfaceId`, actual.networkInterfaceId, given, REPLACE);
  if (given) await requireAsDeclared(client, at, nic, actual);
  const pair = { field, nic, actual };
  return [
    ...privateDifferences(subject, pair),
    ...(await attributeDifferences(subject, pair)),
    ...(await addressDifferences(subject, pair)),
  ];
}

/** An interface that nothing declares stays attached. */
export async function interfaceDifferences(subject: Subject, spec: Spec): Promise<Difference[]> {
  const found = (spec.network_interfaces ?? []).map((nic) => declaredDifferences(subject, spec, nic));
  return (await Promise.all(found)).flat();
}
