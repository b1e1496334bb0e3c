// Reads that the machines of one plan share.
import { type Machine, type Operation, untilAborted } from "@spindrift/core";
import { parseData } from "@spindrift/http";
import * as z from "zod";
import { type ArmRequest, type Client, find, getAll, type Recent } from "./client.ts";

const FRESH_MS = 30_000;

type Asker = Operation & { readonly name?: string; readonly predecessor?: Machine | undefined };
type Target = string | Pick<ArmRequest, "path" | "query">;

export function remember({ recent, context }: Client, key: string, value: Promise<unknown>): Recent {
  const entry = { at: context.clock.now(), value, checks: new Map() };
  recent.set(key, entry);
  return entry;
}

/** One read serves many machines, so it runs on the connection's signal. */
export async function share<Value>(
  client: Client,
  key: string,
  read: (operation: Operation) => Promise<unknown>,
  schema: z.ZodType<Value>,
  asker: Asker,
): Promise<Value> {
  const { recent, context } = client;
  asker.signal.throwIfAborted();
  let known = recent.get(key);
  const replaced = asker.predecessor && asker.name;
  // The check just before a VM is destroyed must not be answered from the plan's own read.
  const again = replaced !== undefined && (known?.checks.get(replaced) ?? asker) !== asker;
  const isNew = !known || again || context.clock.now() - known.at >= FRESH_MS;
  if (!known || isNew) {
    const value = read({ signal: context.signal, progress: () => undefined }).catch((cause: unknown) => {
      recent.delete(key);
      throw cause;
    });
    known = remember(client, key, value);
  }
  if (replaced !== undefined) known.checks.set(replaced, asker);
  const value = await untilAborted(known.value, asker.signal);
  // A long list would otherwise be stale as it arrived, and be read again for each machine.
  if (isNew) known.at = context.clock.now();
  return parseData({ request: `GET ${key}`, repeatable: true }, schema, value);
}

function keyOf(target: Target): string {
  return typeof target === "string" ? target : `${target.path} ${JSON.stringify(target.query)}`;
}

/** A shared `find`. */
export function lookUp<Body>(
  client: Client,
  target: Target,
  schema: z.ZodType<Body>,
  asker: Asker,
): Promise<Body | undefined> {
  const request = typeof target === "string" ? { path: target } : target;
  return share(
    client,
    keyOf(target),
    (shared) => find(client, request, z.unknown(), shared),
    schema.optional(),
    asker,
  );
}

/** A shared `getAll`. */
export function lookUpAll<Item>(
  client: Client,
  target: Target,
  schema: z.ZodType<Item>,
  asker: Asker,
): Promise<Item[]> {
  return share(
    client,
    keyOf(target),
    (shared) => getAll(client, target, z.unknown(), shared),
    z.array(schema),
    asker,
  );
}
