import { describeError, type Gap, isDriverError, type Operation } from "@spindrift/core";
import * as z from "zod";
import { type ArmRequest, type Client, getAll, pages } from "./client.ts";
import { collection, type ResourceType, same } from "./ids.ts";
import { named } from "./wire.ts";

export interface Inventory<Item> {
  readonly items: Item[];
  /** Records that did not fit the schema. `id` is lower-cased, and empty if the record has none. */
  readonly unreadable: { readonly id: string; readonly reason: string }[];
  /** Where the list broke off. */
  readonly gaps: Gap[];
}

const identified = z.object({ id: z.string() });

/** Keeps the pages that arrived before a failure. Throws if there were none. */
export async function readList<Item>(
  client: Client,
  request: ArmRequest,
  schema: z.ZodType<Item>,
  operation: Operation,
): Promise<Inventory<Item>> {
  const inventory: Inventory<Item> = { items: [], unreadable: [], gaps: [] };
  let started = false;
  try {
    for await (const page of pages(client, request, operation)) {
      started = true;
      for (const record of page) {
        const result = schema.safeParse(record);
        if (result.success) {
          inventory.items.push(result.data);
          continue;
        }
        const id = identified.safeParse(record).data?.id ?? "";
        const faults = result.error.issues
          .slice(0, 3)
          .map(({ path, message }) => `${path.join(".")}: ${message}`);
        const reason = `Cannot read ${id || `a record of ${request.path}`} (${faults.join("; ")})`;
        inventory.unreadable.push({ id: id.toLowerCase(), reason });
      }
    }
  } catch (error) {
    if (!started || !isDriverError(error) || operation.signal.aborted) throw error;
    inventory.gaps.push({ reason: `The list broke off: ${describeError(error)}` });
  }
  return inventory;
}

/** Turns a list that failed altogether into a gap. */
export async function orGap<Item>(
  what: string,
  reading: Promise<Inventory<Item>>,
  { signal }: Operation,
): Promise<Inventory<Item>> {
  try {
    return await reading;
  } catch (error) {
    if (!isDriverError(error) || signal.aborted) throw error;
    return { items: [], unreadable: [], gaps: [{ reason: `Cannot list ${what}: ${describeError(error)}` }] };
  }
}

export const lacksRights = (error: unknown): boolean =>
  isDriverError(error, "denied") && error.code === "AuthorizationFailed";

async function visibleGroups(client: Client, operation: Operation): Promise<string[]> {
  const own = client.settings.resource_group;
  try {
    const groups = await getAll(client, `${client.subscription}/resourceGroups`, named, operation);
    const names = groups.map(({ name }) => name);
    return own === undefined || names.some((name) => same(name, own)) ? names : [...names, own];
  } catch (error) {
    if (own === undefined || !lacksRights(error)) throw error;
    return [own];
  }
}

/** Every resource of a type: in one list, or group by group for a login with rights on groups only. */
export async function readAll<Item>(
  client: Client,
  type: ResourceType,
  schema: z.ZodType<Item>,
  operation: Operation,
): Promise<Inventory<Item>> {
  const listIn = (parent: string): Promise<Inventory<Item>> =>
    readList(client, { path: collection(parent, type) }, schema, operation);
  try {
    return await listIn(client.subscription);
  } catch (error) {
    const groups = lacksRights(error) ? await visibleGroups(client, operation) : [];
    if (groups.length === 0) throw error;
    const parts = await Promise.all(
      groups.map((group) => orGap(`${type} in the group ${group}`, listIn(client.group(group)), operation)),
    );
    return {
      items: parts.flatMap(({ items }) => items),
      unreadable: parts.flatMap(({ unreadable }) => unreadable),
      gaps: parts.flatMap(({ gaps }) => gaps),
    };
  }
}
