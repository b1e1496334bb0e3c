// Volumes and addresses are made after the launch. Their tags let any later run find them.
import { ifPresent, type Leftover, type ListRequest, type Operation, waitFor } from "@spindrift/core";
import { type Client, describeAll, type Place, VISIBILITY_MS, type Write } from "../api/client.ts";
import { filters, literally, type Tags } from "../api/params.ts";
import * as wire from "../api/wire.ts";
import { regionsOf } from "../kinds/machine/list.ts";
import { findInstance, isGone, type Observed, regionOf } from "./instances.ts";
import { DELETE_TAG, MARK_TAG, OWNER_TAG, SLOT_TAG } from "./tags.ts";

export const VOLUMES = { action: "DescribeVolumes", set: "volumeSet", pageSize: 500 };
export const ADDRESSES = { action: "DescribeAddresses", set: "addressesSet" };

export function ownerTags({ machine }: Observed, slot: string): Tags {
  const tags = { [OWNER_TAG]: machine.id, [SLOT_TAG]: slot };
  return machine.mark === undefined ? tags : { ...tags, [MARK_TAG]: machine.mark };
}

export function disownWrite(id: string): Write {
  const Tag = [MARK_TAG, OWNER_TAG, SLOT_TAG, DELETE_TAG].map((Key) => ({ Key }));
  return { action: "DeleteTags", params: { ResourceId: [id], Tag } };
}

/** Leaves a volume or address to the user: no destroy or discard will remove it after this. */
export async function disown(client: Client, at: Place, id: string): Promise<void> {
  const { action, params } = disownWrite(id);
  await client.ec2(at, action, params);
}

export async function findVolume(
  client: Client,
  at: Place,
  id: string,
  poll = false,
): Promise<wire.Volume | undefined> {
  const batch = await client.search(at, { ...VOLUMES, filter: "volume-id", poll }, [literally(id)]);
  return batch
    .map((item) => wire.parse(wire.volume, item, "A volume"))
    .find(({ volumeId }) => volumeId === id);
}

export async function findAddress(client: Client, at: Place, id: string): Promise<wire.Address | undefined> {
  const batch = await client.search(at, { ...ADDRESSES, filter: "allocation-id" }, [literally(id)]);
  return batch
    .map((item) => wire.parse(wire.address, item, "An address"))
    .find(({ allocationId }) => allocationId === id);
}

export function holdersOf({ attachmentSet }: wire.Volume): string[] {
  return attachmentSet.flatMap(({ instanceId, status }) =>
    status === "detached" ? [] : (instanceId ?? "something else"),
  );
}

/** Whether it has tags that could make a destroy or a discard remove it. */
export const isClaimed = ({ tagSet }: wire.Volume): boolean =>
  tagSet.has(OWNER_TAG) || tagSet.has(DELETE_TAG);

/** A volume that the user has picked out by hand is theirs from then on, whatever it was made for. */
export async function leaveToUser(client: Client, at: Place, id: string): Promise<void> {
  const volume = await findVolume(client, at, id);
  if (volume && isClaimed(volume)) await disown(client, at, id);
}

/** Looks until no terminated instance has the volume or address, since EC2 is slow to let go. */
export async function onceFreed<Thing>(
  client: Client,
  at: Place,
  id: string,
  find: () => Promise<Thing | undefined>,
  holders: (thing: Thing) => readonly string[],
): Promise<Thing | undefined> {
  async function look(): Promise<{ thing: Thing | undefined } | undefined> {
    const thing = await find();
    const instances = await Promise.all(
      (thing ? holders(thing) : []).map((one) => findInstance(client, at, one)),
    );
    return instances.some((instance) => instance && isGone(instance)) ? undefined : { thing };
  }
  const { clock } = client.context;
  const what = `a terminated instance to let go of ${id}`;
  return (await waitFor(look, { what, clock, signal: at.signal, timeoutMs: VISIBILITY_MS })).thing;
}

/** Those that were made for the instance and not yet attached and disowned. */
export async function volumesMadeFor(client: Client, at: Place, id: string): Promise<wire.Volume[]> {
  const batch = await client.search(at, { ...VOLUMES, filter: `tag:${OWNER_TAG}` }, [id]);
  return batch
    .map((item) => wire.parse(wire.volume, item, "A volume"))
    .filter(({ tagSet, status }) => tagSet.get(OWNER_TAG) === id && !status.startsWith("delet"));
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

/** A volume may have been attached and written to before its run died, so only one that was to go is spare. */
export const isSpareVolume = ({ status, tagSet }: wire.Volume): boolean =>
  tagSet.has(DELETE_TAG) && (status === "available" || status === "error");

export const isSpareAddress = ({ associationId }: wire.Address): boolean => !associationId;

/** The mark on something that was made for an instance that has gone. While that lives, its next `finish` will use it. */
export async function orphanMark(
  client: Client,
  at: Place,
  { tagSet }: wire.Volume | wire.Address,
): Promise<string | undefined> {
  const [mark, ownerId] = [tagSet.get(MARK_TAG), tagSet.get(OWNER_TAG)];
  if (!mark || !ownerId) return undefined;
  const owner = await findInstance(client, at, ownerId);
  return owner && !isGone(owner) ? undefined : mark;
}

async function leftoversIn(client: Client, at: Place): Promise<Leftover[]> {
  const params = { Filter: filters({ "tag-key": OWNER_TAG }) };
  const [volumes, addresses] = await Promise.all([
    describeAll(client, at, VOLUMES, params),
    describeAll(client, at, ADDRESSES, params),
  ]);
  const spare = [
    ...volumes.map((item) => wire.parse(wire.volume, item, "A volume")).filter(isSpareVolume),
    ...addresses.map((item) => wire.parse(wire.address, item, "An address")).filter(isSpareAddress),
  ];
  const { region } = at;
  const found = await Promise.all(
    spare.map(async (one): Promise<Leftover[]> => {
      const mark = await orphanMark(client, at, one);
      const [kind, id] = "volumeId" in one ? ["volume", one.volumeId] : ["address", one.allocationId];
      return mark ? [{ kind, id, mark, handle: { region }, place: { location: region } }] : [];
    }),
  );
  return found.flat();
}

/** Looks first: it may have been put to use since the plan, and in a default VPC a release takes even an address in use. */
export async function discard(
  client: Client,
  { leftover, signal }: Operation & { readonly leftover: Leftover },
): Promise<void> {
  const at = { region: regionOf(leftover), signal };
  const { kind, id } = leftover;
  if (kind === "volume") {
    const volume = await findVolume(client, at, id);
    if (volume?.tagSet.has(OWNER_TAG) && isSpareVolume(volume))
      await ifPresent(client.ec2(at, "DeleteVolume", { VolumeId: id }));
    return;
  }
  const address = await findAddress(client, at, id);
  if (address?.tagSet.has(OWNER_TAG) && isSpareAddress(address))
    await ifPresent(client.ec2(at, "ReleaseAddress", { AllocationId: id }));
}
