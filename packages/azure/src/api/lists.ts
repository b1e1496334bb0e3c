import { describeError, type Gap, isDriverError, type Operation } from "@spindrift/core";
import { type RecordGap, readPages } from "@spindrift/core/kit";
import type * as z from "zod";
import { type Client, getAll, pagesOf } from "./client.ts";
import { lacksRights } from "./errors.ts";
import { collection, isAmong, type ResourceType } from "./ids.ts";
import { named } from "./wire.ts";

/** As much of a list as could be read. */
export interface PartialList<Item> {
  readonly items: Item[];
  readonly gaps: RecordGap[];
}

/** The gaps that are more than one unreadable record. */
export const breaksIn = (...lists: (PartialList<unknown> | undefined)[]): Gap[] =>
  lists.flatMap((list) => list?.gaps ?? []).filter(({ id }) => id === undefined);

/** Turns a list that failed altogether into a gap. */
export async function orGap<Item>(
  what: string,
  reading: Promise<PartialList<Item>>,
  { signal }: Operation,
): Promise<PartialList<Item>> {
  try {
    return await reading;
  } catch (error) {
    if (!isDriverError(error) || signal.aborted) throw error;
    return { items: [], gaps: [{ reason: `Cannot list ${what}: ${describeError(error)}` }] };
  }
}

async function visibleGroups(client: Client, operation: Operation): Promise<string[]> {
  const own = client.settings.resource_group;
  try {
    const groups = await getAll(client, `${client.subscription}/resourceGroups`, named, operation);
    const names = groups.map(({ name }) => name);
    return own === undefined || isAmong(own, names) ? names : [...names, own];
  } catch (error) {
    if (own === undefined || !lacksRights(error)) throw error;
    return [own];
  }
}

/** Every resource of a type: in one list, or group by group for a login with rights on groups only. */
export async function listAll<Item>(
  client: Client,
  type: ResourceType,
  schema: z.ZodType<Item>,
  operation: Operation,
): Promise<PartialList<Item>> {
  const listIn = (parent: string): Promise<PartialList<Item>> =>
    readPages(pagesOf(client, collection(parent, type), operation), schema, operation);
  try {
    return await listIn(client.subscription);
  } catch (error) {
    const groups = lacksRights(error) ? await visibleGroups(client, operation) : [];
    if (groups.length === 0) throw error;
    const parts = await Promise.all(
      groups.map((group) => orGap(`${type} in the group ${group}`, listIn(client.group(group)), operation)),
    );
    return { items: parts.flatMap(({ items }) => items), gaps: parts.flatMap(({ gaps }) => gaps) };
  }
}
