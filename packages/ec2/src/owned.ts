// Volumes and addresses are made after the launch. Their tags let any later run find them.
import { ifPresent, type Leftover, type ListRequest, type Operation } from "@spindrift/core";
import { filters, type Tags } from "./aws/params.ts";
import { type Client, describeAll, type Place } from "./client.ts";
import { findInstance, isGone, type Observed, regionOf } from "./instances.ts";
import { regionsOf } from "./list.ts";
import { DELETE_TAG, deleteTags, MARK_TAG, OWNER_TAG, SLOT_TAG } from "./tags.ts";
import * as wire from "./wire.ts";

export const VOLUMES = { action: "DescribeVolumes", set: "volumeSet", pageSize: 500 };
export const ADDRESSES = { action: "DescribeAddresses", set: "addressesSet" };

export function ownerTags({ machine }: Observed, slot: string): Tags {
  const tags = { [OWNER_TAG]: machine.id, [SLOT_TAG]: slot };
  return machine.mark === undefined ? tags : { ...tags, [MARK_TAG]: machine.mark };
}

/** Leaves a volume or address to the user: no destroy or discard will remove it after this. */
export function disown(client: Client, at: Place, id: string): Promise<void> {
  return deleteTags(client, at, id, [MARK_TAG, OWNER_TAG, SLOT_TAG, DELETE_TAG]);
}

/** Those that were made for the instance and not yet attached and disowned. */
export async function volumesMadeFor(client: Client, at: Place, id: string): Promise<wire.Volume[]> {
  const batch = await client.search(at, { ...VOLUMES, filter: `tag:${OWNER_TAG}` }, [id]);
  return batch
    .map((item) => wire.parse(wire.volume, item, "A volume"))
    .filter(({ tagSet, status }) => tagSet.get(OWNER_TAG) === id && !status.startsWith("delet"));
}

/** Whether a destroy removes this unfinished volume: it was never attached, or was to go with the instance. */
export function goesWith({ attachmentSet, tagSet }: wire.Volume, id: string): boolean {
  return (
    tagSet.get(OWNER_TAG) === id &&
    attachmentSet.every(({ instanceId }) => instanceId === id && tagSet.has(DELETE_TAG))
  );
}

export async function addressesMadeFor(client: Client, at: Place, id: string): Promise<wire.Address[]> {
  const batch = await client.search(at, { ...ADDRESSES, filter: `tag:${OWNER_TAG}` }, [id]);
  return batch
    .map((item) => wire.parse(wire.address, item, "An address"))
    .filter(({ tagSet }) => tagSet.get(OWNER_TAG) === id);
}

export async function elasticAmong(
  client: Client,
  at: Place,
  ips: readonly string[],
): Promise<wire.Address[]> {
  const batch = await client.search(at, { ...ADDRESSES, filter: "public-ip" }, ips);
  return batch
    .map((item) => wire.parse(wire.address, item, "An address"))
    .filter(({ publicIp }) => ips.includes(publicIp));
}

export async function leftovers(client: Client, request: ListRequest): Promise<Leftover[]> {
  const { signal } = request;
  return (
    await Promise.all(regionsOf(client, request).map((region) => leftoversIn(client, { region, signal })))
  ).flat();
}

async function leftoversIn(client: Client, at: Place): Promise<Leftover[]> {
  const params = { Filter: filters({ "tag-key": OWNER_TAG }) };
  const [volumes, addresses] = await Promise.all([
    describeAll(client, at, VOLUMES, params),
    describeAll(client, at, ADDRESSES, params),
  ]);
  const unused = [
    ...volumes
      .map((item) => wire.parse(wire.volume, item, "A volume"))
      .filter(({ status }) => status === "available" || status === "error")
      .map(({ volumeId, tagSet }) => ({ kind: "volume", id: volumeId, tagSet })),
    ...addresses
      .map((item) => wire.parse(wire.address, item, "An address"))
      .filter(({ associationId }) => !associationId)
      .map(({ allocationId, tagSet }) => ({ kind: "address", id: allocationId, tagSet })),
  ];
  const found = await Promise.all(
    unused.map(async ({ kind, id, tagSet }): Promise<Leftover[]> => {
      const [mark, ownerId] = [tagSet.get(MARK_TAG), tagSet.get(OWNER_TAG)];
      if (!mark || !ownerId) return [];
      // While the owner lives, its next `finish` will use this.
      const owner = await findInstance(client, at, ownerId);
      return owner && !isGone(owner) ? [] : [{ kind, id, mark, handle: { region: at.region } }];
    }),
  );
  return found.flat();
}

export async function discard(
  client: Client,
  { leftover, signal }: Operation & { readonly leftover: Leftover },
): Promise<void> {
  const at = { region: regionOf(leftover), signal };
  if (leftover.kind === "volume") await ifPresent(client.ec2(at, "DeleteVolume", { VolumeId: leftover.id }));
  else await ifPresent(client.ec2(at, "ReleaseAddress", { AllocationId: leftover.id }));
}
