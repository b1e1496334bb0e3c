import { DriverError, suggest } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { nodePath } from "../api/transport.ts";
import * as wire from "../api/wire.ts";
import { storagesOf } from "./disks.ts";
import { clusterPlaces, guestPath, type Place, placesIn, toConfig } from "./guests.ts";
import { survey } from "./listing.ts";

/** A guest to clone. */
export interface Source extends Place {
  readonly config: wire.Config;
}

/** The guest with this id, or every template with this name: clusters often keep one on each node. */
export async function findSources(
  client: Client,
  from: string,
  signal: AbortSignal,
): Promise<[Source, ...Source[]]> {
  const places = /^\d+$/.test(from)
    ? await byId(client, Number(from), signal)
    : await byName(client, from, signal);
  const [first, ...others] = await Promise.all(
    places.map(async ({ node, type, vmid }): Promise<Source> => {
      const config = await client.shared(guestPath({ node, type, vmid }, "config"), wire.record, signal);
      return { node, type, vmid, config: toConfig(config) };
    }),
  );
  if (first) return [first, ...others];
  throw new DriverError("not-found", `There is no guest ${from} to clone`, {
    hint: "Check its id, and that this login has VM.Audit and VM.Clone on it.",
  });
}

async function byId(client: Client, id: number, signal: AbortSignal): Promise<Place[]> {
  const matching = (places: Place[]): Place[] => places.filter(({ vmid }) => vmid === id);
  const known = matching(placesIn(await client.shared("/cluster/resources", wire.rows, signal)));
  return known.length > 0 ? known : matching(await clusterPlaces(client, signal));
}

async function byName(client: Client, name: string, signal: AbortSignal): Promise<Place[]> {
  const { guests, gaps } = await survey(client, signal, { full: false });
  const found = guests.filter((guest) => guest.template && guest.name === name);
  if (found.length === 0) {
    const names = guests.flatMap((guest) => (guest.template && guest.name) || []);
    throw new DriverError("not-found", `There is no template named ${name}`, {
      hint: suggest(name, names) ?? gaps[0]?.reason,
    });
  }
  if (new Set(found.map(({ node }) => node)).size === found.length) return found;
  throw new DriverError(
    "fatal",
    `Templates ${found.map(({ vmid }) => vmid).join(", ")} are all named ${name}`,
    {
      hint: "Give the id of the one that you mean.",
    },
  );
}

/** Whether a disk of the source is known to be on storage that only its own node has. */
export async function isLocal(client: Client, source: Source, signal: AbortSignal): Promise<boolean> {
  const storages = await client.shared(nodePath(source.node, "storage"), wire.storages, signal);
  const used = storagesOf(source.config);
  return storages.some(({ storage, shared }) => !shared && used.includes(storage));
}
