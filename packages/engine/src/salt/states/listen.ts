// `listen` and `listen_in`: a state's `mod_watch`, run once at the end if another state has changed.
import type { Chunk } from "@spindrift/config";
import type { Diagnostic } from "@spindrift/core";
import type { StateResult } from "../job/job.ts";
import { type Finder, type RequisiteTarget, referencesOf } from "./requisites.ts";
import { reportsChanges } from "./results.ts";

/** One item of a `listen` or `listen_in`. */
export interface Listening {
  readonly holder: Chunk;
  readonly reference: RequisiteTarget;
  /** Either is empty if the reference matches nothing. */
  readonly listeners: readonly Chunk[];
  readonly heard: readonly Chunk[];
}

export function linkListeners(
  chunks: readonly Chunk[],
  find: Finder,
  diagnostics: Diagnostic[],
): Listening[] {
  return chunks.flatMap((holder) => [
    ...referencesOf(holder, "listen", diagnostics).flatMap((reference) => {
      const heard = find(reference);
      if (heard.length > 0 || reference.module !== "id")
        return { holder, reference, listeners: [holder], heard };
      // Salt fails a reference that has a module, and passes over this one.
      const message = `listen of "${holder.id}" names "${reference.pattern}", which is not in this run`;
      diagnostics.push({ severity: "warning", message, at: holder.place("listen") });
      return [];
    }),
    ...referencesOf(holder, "listen_in", diagnostics).map((reference) => ({
      holder,
      reference,
      listeners: find(reference),
      heard: [holder],
    })),
  ]);
}

/** The states whose `mod_watch` is due, and the items that name no state. */
export function dueListeners(
  listenings: readonly Listening[],
  ended: ReadonlyMap<Chunk, StateResult>,
): { due: Set<Chunk>; lost: Listening[] } {
  const fires = ({ heard }: Listening): boolean => heard.some((chunk) => reportsChanges(ended.get(chunk)));
  return {
    due: new Set(listenings.filter(fires).flatMap(({ listeners }) => listeners)),
    lost: listenings.filter(
      (each) => each.heard.length === 0 || (each.listeners.length === 0 && fires(each)),
    ),
  };
}
