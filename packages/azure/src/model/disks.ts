// The subscription's disks, read once for all the machines of a listing that need them.
import type { Operation } from "@spindrift/core";
import * as z from "zod";
import { share } from "../api/cache.ts";
import { type Client, find } from "../api/client.ts";
import { byId } from "../api/ids.ts";
import { readAll } from "../api/lists.ts";
import { type Disk, diskRecord } from "../api/wire.ts";

const KEY = "disks";
const diskList = z.custom<Map<string, Disk>>((value) => value instanceof Map);

/** One that the list lacks is read by itself. */
export async function listedDisk(
  client: Client,
  id: string,
  operation: Operation,
): Promise<Disk | undefined> {
  const read = async (shared: Operation): Promise<Map<string, Disk>> =>
    byId((await readAll(client, "disks", diskRecord, shared)).items);
  const listed = await share(client, KEY, read, diskList, operation);
  return listed.get(id.toLowerCase()) ?? find(client, { path: id }, diskRecord, operation);
}

/** For a disk that has been written to. */
export async function forgetDisk({ recent }: Client, id: string): Promise<void> {
  const [listed] = await Promise.allSettled([recent.get(KEY)?.value]);
  if (listed.status === "fulfilled") diskList.safeParse(listed.value).data?.delete(id.toLowerCase());
}

export function forgetDisks({ recent }: Client): void {
  recent.delete(KEY);
}
