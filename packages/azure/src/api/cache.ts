// Reads that the machines of one plan share.

import type { Machine, Operation } from "@spindrift/core";
import * as z from "zod";
import { type Client, find, getAll, parseRead, type Target } from "./client.ts";
import type { ResourceType } from "./ids.ts";
import { breaksIn, listAll } from "./lists.ts";

type Reader = Operation & { readonly name?: string; readonly predecessor?: Machine | undefined };

export function cached<Value>(
  { cache, readers }: Client,
  key: string,
  reader: Reader,
  read: (operation: Operation) => Promise<Value>,
): Promise<Value> {
  const replaced = reader.predecessor && reader.name;
  // The check just before a VM is destroyed must not be answered from the plan's own read.
  if (replaced && (readers.get(key)?.get(replaced) ?? reader) !== reader) cache.forget(key);
  const answer = cache.get(key, reader.signal, (signal) => {
    readers.set(key, new Map());
    return read({ signal, progress: () => undefined });
  });
  if (replaced) readers.get(key)?.set(replaced, reader);
  return answer;
}

/** The reply is kept unparsed, since two checks may want different fields of it. */
export async function findCached<Body>(
  client: Client,
  target: Target,
  schema: z.ZodType<Body>,
  reader: Reader,
): Promise<Body | undefined> {
  const read = (shared: Operation): Promise<unknown> => find(client, target, z.unknown(), shared);
  return parseRead(target, schema.optional(), await cached(client, JSON.stringify(target), reader, read));
}

export function getAllCached<Item>(
  client: Client,
  target: Target,
  schema: z.ZodType<Item>,
  reader: Reader,
): Promise<Item[]> {
  return cached(client, JSON.stringify(target), reader, (shared) => getAll(client, target, schema, shared));
}

/** Every resource of a type, cached under the type's name. `ifPartial` begins a warning about what was not read. */
export function listCached<Item>(
  client: Client,
  type: ResourceType,
  schema: z.ZodType<Item>,
  reader: Reader,
  ifPartial?: string,
): Promise<Item[]> {
  return cached(client, type, reader, async (shared) => {
    const list = await listAll(client, type, schema, shared);
    if (ifPartial) for (const { reason } of breaksIn(list)) client.context.log.warn(`${ifPartial} ${reason}`);
    return list.items;
  });
}
