import { createHash } from "node:crypto";
import { DriverError } from "../errors.ts";
import type { Resource } from "../resources.ts";

type Marked = Pick<Resource, "name" | "id" | "mark">;

/** The name of the tag that holds a mark, where a tag's value can be 256 characters of any kind. */
export const MARK_TAG = "spindrift";

/** Whether `mark` has yet to be stored. Throws if what is stored is neither that nor what the engine last saw. */
export function needsMark(
  stored: string | undefined,
  request: ({ readonly machine: Marked } | { readonly resource: Marked }) & { readonly mark: string },
): boolean {
  const { name, id, mark } = "machine" in request ? request.machine : request.resource;
  if (stored === request.mark) return false;
  if (stored === mark) return true;
  throw new DriverError("conflict", `Someone else has changed the mark of ${name} (${id})`);
}

/** The engine leaves alone whatever bears a mark that it cannot read. */
export const DAMAGED = "spindrift/damaged";

/** Stored beside a mark, since what is left of a damaged one may be valid, and no longer say `protect`. */
export const checksum = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 8);
