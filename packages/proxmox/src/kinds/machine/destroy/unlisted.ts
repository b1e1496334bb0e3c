import type { Part } from "@spindrift/core";

export const ANY = "(any)";

/** Stands for all the parts of a kind that could not be listed, so that the plan still says that they go. */
export function unlisted(kind: string, needed?: string): Part {
  const note = `the list cannot be read${needed ? `; it needs ${needed}` : ""}`;
  return { kind, id: ANY, fate: "goes", note };
}
