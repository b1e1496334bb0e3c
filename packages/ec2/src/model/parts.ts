// What goes with an instance and what stays. A plan prints this, and a destroy acts on it.
import { describeError, type MachineRequest, type Part, type PartsRequest } from "@spindrift/core";
import type { Client, Place } from "../api/client.ts";
import { isUnanswerable } from "../api/errors.ts";
import type * as wire from "../api/wire.ts";
import { membershipsOf } from "../kinds/machine/parts/memberships.ts";
import { givenAddress } from "../kinds/machine/shared/network.ts";
import type { Spec } from "../kinds/machine/spec.ts";
import { type Disk, disksOf, mayBeUnasked } from "./disks.ts";
import { isGone, lookAt, type Observed, placeOf, pollInstance } from "./instances.ts";
import {
  addressesMadeFor,
  elasticAmong,
  findAddress,
  findVolume,
  holdersOf,
  volumesMadeFor,
} from "./ownership.ts";
import { mayHaveInstanceStore } from "./power.ts";
import { requireTerminable } from "./protection.ts";
import { DELETE_TAG } from "./tags.ts";

export interface VolumePart extends Part {
  /** Unset if it is not attached. */
  readonly disk?: Disk | undefined;
  /** It still has the tags that say that it was made for this instance. */
  readonly tagged: boolean;
}

export interface InterfacePart extends Part {
  readonly attachment: wire.NetworkInterface["attachment"];
}

export interface AddressPart extends Part {
  /** Unset if EC2 only lent the address. */
  readonly elastic?: wire.Address | undefined;
  readonly tagged: boolean;
}

export interface Belongings {
  /** Unset once EC2 has forgotten it. */
  readonly instance: Observed | undefined;
  readonly volumes: readonly VolumePart[];
  readonly interfaces: readonly InterfacePart[];
  readonly addresses: readonly AddressPart[];
}

const fate = (goes: boolean): Part["fate"] => (goes ? "goes" : "stays");
const notes = (...words: readonly (string | false | undefined)[]): string => words.filter(Boolean).join(", ");

export async function belongingsOf(client: Client, request: MachineRequest): Promise<Belongings> {
  const { id } = request.machine;
  const at = placeOf(request);
  const instance = await withDisks(client, request);
  // Only a machine with a mark has been through `finish`.
  const marked = (instance?.machine.mark ?? request.machine.mark) !== undefined;
  const [volumes, addresses] = await Promise.all([
    marked ? volumesMadeFor(client, at, id) : [],
    marked ? addressesMadeFor(client, at, id) : [],
  ]);
  const disks = instance ? disksOf(instance) : [];
  const [attached, foreign] = await Promise.all([
    Promise.all(instance ? disks.map((disk) => diskPart(client, at, instance, disk, volumes)) : []),
    instance ? foreignAddresses(client, at, instance, addresses) : [],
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
async function withDisks(client: Client, request: MachineRequest): Promise<Observed | undefined> {
  const shown = (seen: Observed | undefined): boolean =>
    seen?.machine.status !== "pending" || seen.rootDeviceType !== "ebs" || seen.blockDeviceMapping.length > 0;
  const instance = await lookAt(client, request);
  return shown(instance) ? instance : pollInstance(client, request, "to show its volumes", shown);
}

async function diskPart(
  client: Client,
  at: Place,
  instance: Observed,
  disk: Disk,
  made: readonly wire.Volume[],
): Promise<VolumePart> {
  const { volumeId: id, device, root, deleteOnTermination: armed } = disk;
  const tagged = made.find(({ volumeId }) => volumeId === id);
  const volume = tagged ?? (armed && !root ? await findVolume(client, at, id) : undefined);
  const others = volume ? holdersOf(volume).filter((holder) => holder !== instance.instanceId) : [];
  const asked = volume?.tagSet.has(DELETE_TAG) ?? false;
  const goes = armed ? asked || !mayBeUnasked(instance, disk) : asked;
  const note = notes(device, root && "root", others.length > 0 && `used by ${others.join(" and ")}`);
  return { kind: "volume", id, fate: fate(goes && others.length === 0), note, disk, tagged: Boolean(tagged) };
}

/** Nothing proves that it was never attached and written to, so it goes only if it was meant to. */
function looseVolumePart(volume: wire.Volume, instanceId: string): VolumePart {
  const others = holdersOf(volume).filter((holder) => holder !== instanceId);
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
  client: Client,
  at: Place,
  { instance, addresses }: Belongings,
): Promise<AddressPart[]> {
  return Promise.all(
    addresses.map(async (part) => {
      const now =
        part.fate === "goes" && part.elastic && (await findAddress(client, at, part.elastic.allocationId));
      return now ? ownAddressPart(now, instance?.networkInterfaceSet ?? []) : part;
    }),
  );
}

/** The public addresses that we did not allocate. An elastic one stays, and is billed. */
async function foreignAddresses(
  client: Client,
  at: Place,
  { machine }: Observed,
  ours: readonly wire.Address[],
): Promise<AddressPart[]> {
  const ips = machine.publicIps.filter((ip) => !ours.some(({ publicIp }) => publicIp === ip));
  if (ips.length === 0) return [];
  const found = await elasticAmong(client, at, ips).catch((error: unknown) => {
    if (!isUnanswerable(error)) throw error;
    client.context.log.warn(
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

async function instanceStore(client: Client, at: Place, instance: Observed): Promise<Part[]> {
  const has = await mayHaveInstanceStore(client, at, instance);
  const note = notes(instance.instanceType, has === "unknown" && "if that type has any");
  return has ? [{ kind: "disk", id: "instance store", fate: "goes", note }] : [];
}

/** The ids of the existing volumes, interfaces and addresses that a spec names. */
function namedBy({ volumes = [], network_interfaces: nics = [] }: Spec): (string | undefined)[] {
  return [
    ...volumes.map(({ volume_id }) => volume_id),
    ...nics.flatMap((nic) => [nic.NetworkInterfaceId, givenAddress(nic)]),
  ];
}

export async function parts(client: Client, request: PartsRequest<Spec>): Promise<Part[]> {
  const { successor } = request;
  const at = placeOf(request);
  const { instance, volumes, interfaces, addresses } = await belongingsOf(client, request);
  const named = successor && namedBy(successor);
  function plain({ kind, id, fate, note }: Part, ec2Id: string = id): Part {
    if (!named || fate === "goes") return { kind, id, fate, note };
    const future = named.includes(ec2Id) ? "moves to the new machine" : "not attached to the new machine";
    return { kind, id, fate, note: notes(note, future) };
  }
  const listed = [
    ...[...volumes, ...interfaces].map((part) => plain(part)),
    ...addresses.map((part) => plain(part, part.elastic?.allocationId)),
  ];
  if (!instance || isGone(instance)) return listed;
  const [store] = await Promise.all([
    instanceStore(client, at, instance),
    requireTerminable(client, at, instance),
  ]);
  client.takenOver.delete(instance.instanceId);
  return [...store, ...listed, ...membershipsOf(instance, successor)];
}
