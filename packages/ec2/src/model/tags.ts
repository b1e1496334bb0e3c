import type { Json } from "@spindrift/core";
import { type Client, callOnNew, describeAll, type Place } from "../api/client.ts";
import { filters, literally, type Tags, tagList } from "../api/params.ts";
import * as wire from "../api/wire.ts";

export const MARK_TAG = "spindrift";

/** On a volume or address made for an instance: that instance's id. */
export const OWNER_TAG = "spindrift:instance";

/** Beside the owner: the device or private address that it was made for. */
export const SLOT_TAG = "spindrift:slot";

/** On a volume that is to go with its instance, where DeleteOnTermination does not yet say so, or proves nothing. */
export const DELETE_TAG = "spindrift:delete";

export function isOwnTag(key: string): boolean {
  return [MARK_TAG, OWNER_TAG, SLOT_TAG, DELETE_TAG].includes(key);
}

export const TAGS = { action: "DescribeTags", set: "tagSet", pageSize: 1000 };

export function getTags(client: Client, at: Place, id: string): Promise<Json[]> {
  return describeAll(client, at, TAGS, { Filter: filters({ "resource-id": literally(id) }) });
}

export function tagsIn(items: readonly Json[]): Map<string, string> {
  return new Map(
    items.map((item) => wire.parse(wire.tag, item, "A tag")).map(({ key, value = "" }) => [key, value]),
  );
}

export async function setTags(client: Client, at: Place, id: string, tags: Tags): Promise<void> {
  await callOnNew(client, at, "CreateTags", { ResourceId: [id], Tag: tagList(tags) });
}

export async function deleteTags(
  client: Client,
  at: Place,
  id: string,
  keys: readonly string[],
): Promise<void> {
  // With no keys named, EC2 deletes every tag.
  if (keys.length > 0)
    await client.ec2(at, "DeleteTags", { ResourceId: [id], Tag: keys.map((Key) => ({ Key })) });
}
