// Which other guests use a volume. Proxmox keeps no such index, and deletes a volume with its owner regardless.
import { DriverError, isDriverError } from "@spindrift/core";
import type { ZodType } from "zod";
import type { Client } from "../api/client.ts";
import { hasCode } from "../api/errors.ts";
import { ifAnswered, inquire } from "../api/optional.ts";
import { nodePath, type Parameters } from "../api/transport.ts";
import * as wire from "../api/wire.ts";
import { clusterPlaces, type Guest, guestPath, type Place, toConfig } from "./guests.ts";
import { NAME_KEY } from "./parameters.ts";
import { leadsTo, storageOf, volumesOf } from "./volumes.ts";

/** With more guests than this to read, the destroys of one run share what was read in the last few seconds. */
const FEW_GUESTS = 32;

export interface Sharer extends Place {
  readonly name: string;
  readonly description: string | undefined;
  /** The volume that it uses. */
  readonly volume: string;
}

export interface Sharing {
  readonly sharers: readonly Sharer[];
  /** The guests that could reach a volume, and could not be read. */
  unread(volume: string): number[];
}

type Read = <T>(path: string, schema: ZodType<T>, query?: Parameters) => Promise<T>;

export async function findSharers(
  client: Client,
  guest: Guest,
  volumes: readonly string[],
  signal: AbortSignal,
): Promise<Sharing> {
  const [places, storages = []] = await Promise.all([
    clusterPlaces(client, signal),
    inquire(client, nodePath(guest.node, "storage"), wire.storages, signal),
  ]);
  const reaches = ({ node }: Place, volume: string): boolean =>
    node === guest.node || (storages.find(({ storage }) => storage === storageOf(volume))?.shared ?? true);
  const others = places.filter(
    (place) => place.vmid !== guest.vmid && volumes.some((volume) => reaches(place, volume)),
  );
  const get = others.length > FEW_GUESTS ? client.shared : client.api.get;
  const read: Read = (path, schema, query = {}) =>
    get(path, schema, signal, { query, bulk: true, impatient: true });
  const found = await Promise.all(
    others.map(async (place) => ({
      place,
      configs: await ifAnswered(client, signal, configsOf(client, place, read, signal)),
    })),
  );
  return {
    sharers: found.flatMap(({ place, configs = [] }) => {
      const references = configs.flatMap(volumesOf);
      const { description, [NAME_KEY[place.type]]: name = String(place.vmid) } = configs[0] ?? {};
      return volumes
        .filter((volume) => reaches(place, volume) && references.some(({ id }) => leadsTo(id, volume)))
        .map((volume) => ({ ...place, name, description, volume }));
    }),
    unread: (volume) =>
      found.flatMap(({ place, configs }) => (!configs && reaches(place, volume) ? place.vmid : [])),
  };
}

/** A guest's settings as they are, as they will be, and as each snapshot has them. None if it has just gone. */
async function configsOf(
  client: Client,
  place: Place,
  read: Read,
  signal: AbortSignal,
): Promise<wire.Config[]> {
  const config = async (query?: Parameters): Promise<wire.Config> =>
    toConfig(await read(guestPath(place, "config"), wire.record, query));
  try {
    const configs =
      (await ifAnswered(client, signal, read(guestPath(place, "pending"), wire.pending))) ??
      (await Promise.all([config({ current: true }), config()]));
    const snapshots = configs[0].parent
      ? await ifAnswered(client, signal, read(guestPath(place, "snapshot"), wire.snapshots))
      : [];
    return [
      ...configs,
      ...(await Promise.all((snapshots ?? []).map(({ name }) => config({ snapshot: name })))),
    ];
  } catch (error) {
    // Rights go with a deleted guest.
    if (!hasCode(error, "absent") && !isDriverError(error, "denied")) throw error;
    const now = (await clusterPlaces(client, signal)).find(({ vmid }) => vmid === place.vmid);
    if (now?.node === place.node && now.type === place.type) throw error;
    return now ? configsOf(client, now, read, signal) : [];
  }
}

export function refuseShared(guest: Guest, { sharers: [sharer] }: Sharing): void {
  if (!sharer) return;
  throw new DriverError(
    "fatal",
    `Volume ${sharer.volume} of ${guest.name} would be deleted, but ${sharer.name} (${sharer.vmid}) uses it`,
    { hint: `Detach it from ${sharer.name}, or reassign it to that guest.` },
  );
}
