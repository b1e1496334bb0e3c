import type { Part, PartsRequest } from "@spindrift/core";
import type { Guest } from "../../../model/guests.ts";
import type { Spec } from "../spec.ts";

/** A destroy, with its guest as it was just read. */
export type Removal = PartsRequest<Spec> & { readonly guest: Guest };

export const ANY = "(any)";

/** Stands for all the parts of a kind that could not be listed, so that the plan still says that they go. */
export function unlisted(kind: string, needed?: string): Part {
  const note = `the list cannot be read${needed ? `; it needs ${needed}` : ""}`;
  return { kind, id: ANY, fate: "goes", note };
}
