import type { Json } from "@spindrift/core";
import { MARK_TAG } from "@spindrift/core/kit";
import type { RegionClient, Write } from "../api/client.ts";
import { describeAll } from "../api/describe.ts";
import { filterBy, type Tags, tagList } from "../api/params.ts";
import { callOnNew } from "../api/tasks.ts";
import * as wire from "../api/wire.ts";

/** On a volume or address made for an instance: that instance's id. */
export const OWNER_TAG = "spindrift:instance";

/** Beside the owner: the device or private address that it was made for. */
export const SLOT_TAG = "spindrift:slot";

/** On a volume that is to go with its instance, where DeleteOnTermination does not yet say so, or proves nothing. */
export const DELETE_TAG = "spindrift:delete";

export const OWN_TAGS = [MARK_TAG, OWNER_TAG, SLOT_TAG, DELETE_TAG];

export const isOwnTag = (key: string): boolean => OWN_TAGS.includes(key);

export function getTags(aws: RegionClient, id: string): Promise<Json[]> {
  return describeAll(aws, wire.TAGS, filterBy("resource-id", id));
}

export function tagsIn(items: readonly Json[]): Map<string, string> {
  return new Map(wire.parseAll(wire.TAGS, items).map(({ key, value = "" }) => [key, value]));
}

export function tagWrite(id: string, tags: Tags): Write {
  return { action: "CreateTags", params: { ResourceId: [id], Tag: tagList(tags) } };
}

export function untagWrite(id: string, keys: readonly string[]): Write {
  return { action: "DeleteTags", params: { ResourceId: [id], Tag: keys.map((Key) => ({ Key })) } };
}

export async function setTags(aws: RegionClient, id: string, tags: Tags): Promise<void> {
  const { action, params } = tagWrite(id, tags);
  await callOnNew(aws, action, params);
}
