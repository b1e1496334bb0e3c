// What the checks of a plan have in common.
import { describeError, type Finding, type Operation, untilAborted } from "@spindrift/core";
import { parseData } from "@spindrift/http";
import * as z from "zod";
import { type ArmRequest, type Client, find } from "./client.ts";
import { nameOf, same } from "./ids.ts";
import { lacksRights } from "./inventory.ts";
import { findVm } from "./vm.ts";
import type { Vm } from "./wire.ts";

const FRESH_MS = 30_000;

export const error = (key: string, message: string, hint?: string): Finding => ({
  severity: "error",
  key,
  message,
  hint,
});

export const warning = (key: string, message: string, hint?: string): Finding => ({
  severity: "warning",
  key,
  message,
  hint,
});

/** A login may be allowed to use what it is not allowed to read. */
export async function ifAllowed(checking: Promise<Finding[]>, key?: string): Promise<Finding[]> {
  try {
    return await checking;
  } catch (cause) {
    if (!lacksRights(cause)) throw cause;
    const message = `${key ?? "Part of the profile"} could not be checked: ${describeError(cause)}`;
    return [{ severity: "warning", key, message }];
  }
}

/** One read serves all the machines of a plan, so it runs on the connection's signal. */
export function share(
  { recent, context }: Client,
  key: string,
  read: (operation: Operation) => Promise<unknown>,
  { signal }: Operation,
): Promise<unknown> {
  signal.throwIfAborted();
  let known = recent.get(key);
  if (!known || context.clock.now() - known.at >= FRESH_MS) {
    const value = read({ signal: context.signal, progress: () => undefined }).catch((cause: unknown) => {
      recent.delete(key);
      throw cause;
    });
    known = { at: context.clock.now(), value };
    recent.set(key, known);
  }
  return untilAborted(known.value, signal);
}

/** The VM that holds a disk or interface, if it is the one to be replaced. Its name alone counts: it may be in another group. */
export async function findOldVm(
  client: Client,
  owner: string | null | undefined,
  request: Operation & { readonly name: string },
): Promise<Vm | undefined> {
  return owner && same(nameOf(owner), request.name) ? findVm(client, owner, request) : undefined;
}

/** A shared `find`. */
export async function lookUp<Body>(
  client: Client,
  target: string | Pick<ArmRequest, "path" | "query">,
  schema: z.ZodType<Body>,
  operation: Operation,
): Promise<Body | undefined> {
  const request = typeof target === "string" ? { path: target } : target;
  const read = (shared: Operation): Promise<unknown> => find(client, request, z.unknown(), shared);
  const value = await share(client, JSON.stringify(request), read, operation);
  return value === undefined
    ? undefined
    : parseData({ request: `GET ${request.path}`, repeatable: true }, schema, value);
}
