// What goes with an instance and what stays. A plan prints this, and a destroy acts on it.
import { describeError, type Part } from "@spindrift/core";
import type { RegionClient } from "../api/client.ts";
import { search } from "../api/describe.ts";
import { cannotAsk } from "../api/errors.ts";
import * as wire from "../api/wire.ts";
import { type Disk, disksOf, mayGoByDefault } from "./disks.ts";
import { type Instance, type MachineClient, pollInstance, readInstance } from "./instances.ts";
import { addressesMadeFor, attachedTo, findAddress, findVolume, volumesMadeFor } from "./ownership.ts";
import { DELETE_TAG } from "./tags.ts";

interface VolumePart extends Part {
  /** Unset if it is not attached. */
  readonly disk?: Disk | undefined;
  /** It still has the tags that say that it was made for this instance. */
  readonly tagged: boolean;
}

export interface InterfacePart extends Part {
  readonly attachment: wire.NetworkInterface["attachment"];
}

interface AddressPart extends Part {
  /** Unset if EC2 assigned the address automatically. */
  readonly elastic?: wire.Address | undefined;
  readonly tagged: boolean;
}

export interface InstanceParts {
  /** Unset once EC2 has forgotten it. */
  readonly instance: Instance | undefined;
  readonly volumes: readonly VolumePart[];
  readonly interfaces: readonly InterfacePart[];
  readonly addresses: readonly AddressPart[];
}

const fate = (goes: boolean): Part["fate"] => (goes ? "goes" : "stays");
export const notes = (...words: readonly (string | false | undefined)[]): string =>
  words.filter(Boolean).join(", ");

export async function readParts(aws: MachineClient): Promise<InstanceParts> {
  const { id } = aws.machine;
  const instance = await withDisks(aws);
  // Only a machine with a mark has been through `finish`.
  const marked = (instance?.machine.mark ?? aws.machine.mark) !== undefined;
  const [volumes, addresses] = await Promise.all([
    marked ? volumesMadeFor(aws, id) : [],
    marked ? addressesMadeFor(aws, id) : [],
  ]);
  const disks = instance ? disksOf(instance) : [];
  const [attached, foreign] = await Promise.all([
    Promise.all(instance ? disks.map((disk) => diskPart(aws, instance, disk, volumes)) : []),
    instance ? foreignAddresses(aws, instance, addresses) : [],
  ]);
  const loose = volumes.filter(({ volumeId }) => !disks.some((disk) => disk.volumeId === volumeId));
  const nics = instance?.networkInterfaceSet ?? [];
  return {
    instance,
    volumes: [...attached, ...loose.map((volume) => looseVolumePart(volume, id))],
    interfaces: nics.map(({ networkInterfaceId, attachment, privateIpAddress }) => ({
      kind: "interface",
      id: networkInterfaceId,
      fate: fate(attachment?.deleteOnTermination ?? false),
      note: privateIpAddress,
      attachment,
    })),
    addresses: [...foreign, ...addresses.map((address) => ownAddressPart(address, nics))],
  };
}

/** In its first seconds, an instance shows none of its volumes. */
async function withDisks(aws: MachineClient): Promise<Instance | undefined> {
  const shown = (seen: Instance | undefined): boolean =>
    seen?.machine.status !== "pending" || seen.rootDeviceType !== "ebs" || seen.blockDeviceMapping.length > 0;
  const instance = await readInstance(aws);
  return shown(instance) ? instance : pollInstance(aws, "to show its volumes", shown);
}

async function diskPart(
  aws: RegionClient,
  instance: Instance,
  disk: Disk,
  made: readonly wire.Volume[],
): Promise<VolumePart> {
  const { volumeId: id, device, root, deleteOnTermination: deletes } = disk;
  const tagged = made.find(({ volumeId }) => volumeId === id);
  const volume = tagged ?? (deletes && !root ? await findVolume(aws, id) : undefined);
  const others = volume ? attachedTo(volume).filter((one) => one !== instance.instanceId) : [];
  const asked = volume?.tagSet.has(DELETE_TAG) ?? false;
  const goes = deletes ? asked || !mayGoByDefault(instance, disk) : asked;
  const note = notes(device, root && "root", others.length > 0 && `used by ${others.join(" and ")}`);
  return { kind: "volume", id, fate: fate(goes && others.length === 0), note, disk, tagged: Boolean(tagged) };
}

/** Nothing proves that it was never attached and written to, so it goes only if it was meant to. */
function looseVolumePart(volume: wire.Volume, instanceId: string): VolumePart {
  const others = attachedTo(volume).filter((one) => one !== instanceId);
  return {
    kind: "volume",
    id: volume.volumeId,
    fate: fate(volume.tagSet.has(DELETE_TAG) && others.length === 0),
    note: others.length > 0 ? `used by ${others.join(" and ")}` : "not attached",
    tagged: true,
  };
}

function ownAddressPart(elastic: wire.Address, nics: readonly wire.NetworkInterface[]): AddressPart {
  const { publicIp: id, associationId, instanceId, networkInterfaceId } = elastic;
  const moved = Boolean(associationId) && !nics.some((nic) => nic.networkInterfaceId === networkInterfaceId);
  const note = moved ? `used by ${instanceId || networkInterfaceId}` : "elastic";
  return { kind: "address", id, fate: fate(!moved), note, elastic, tagged: true };
}

/** Looks again at the addresses that were to go: a standby may have taken one over as the instance shut down. */
export function addressesNow(
  aws: RegionClient,
  { instance, addresses }: InstanceParts,
): Promise<AddressPart[]> {
  return Promise.all(
    addresses.map(async (part) => {
      const now = part.fate === "goes" && part.elastic && (await findAddress(aws, part.elastic.allocationId));
      return now ? ownAddressPart(now, instance?.networkInterfaceSet ?? []) : part;
    }),
  );
}

/** The public addresses that we did not allocate. An elastic one stays, and is billed. */
async function foreignAddresses(
  aws: RegionClient,
  { machine }: Instance,
  ours: readonly wire.Address[],
): Promise<AddressPart[]> {
  const ips = machine.publicIps.filter((ip) => !ours.some(({ publicIp }) => publicIp === ip));
  if (ips.length === 0) return [];
  const found = await search(aws, { ...wire.ADDRESSES, filter: "public-ip" }, ips).catch((error: unknown) => {
    if (!cannotAsk(error)) throw error;
    aws.client.context.log.warn(
      `Whether ${ips.join(" or ")} is an elastic address that outlives ${machine.name} is not known: ${describeError(error)}`,
    );
    return undefined;
  });
  return ips.map((id) => {
    const elastic = found?.find(({ publicIp }) => publicIp === id);
    const note = elastic ? "elastic" : found ? "not elastic" : "unless it is elastic";
    return { kind: "address", id, fate: fate(!elastic), note, elastic, tagged: false };
  });
}
