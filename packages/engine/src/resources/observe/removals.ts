// What goes with each resource that is to be destroyed or replaced, what stays, and what still uses it.
import type { Dependant, JsonObject, Part, Resource } from "@spindrift/core";
import pLimit from "p-limit";
import { quietly } from "../../runtime/gate.ts";
import { connect } from "../../runtime/providers/connect.ts";
import { resourceApi } from "../api.ts";
import type { ProviderRead } from "../session.ts";

interface RemovalsRequest {
  readonly args: JsonObject;
  readonly removals: readonly {
    readonly resource: Resource;
    /** In a replacement, the key of the wanted one. */
    readonly successor?: string | undefined;
  }[];
}

export interface RemovalFacts {
  readonly parts?: readonly Part[] | undefined;
  readonly overlap?: boolean | undefined;
  readonly usedBy?: readonly Dependant[] | undefined;
  /** Whatever keeps these from being known. */
  readonly refusal?: string | undefined;
}

/** It answers for each removal, in their order. */
export const observeRemovals: ProviderRead<RemovalsRequest, readonly RemovalFacts[]> = {
  name: "removals",
  unanswered: ({ reason }, { removals }) => removals.map(() => ({ refusal: reason })),
  async run(session, provider, { args, removals }, wanted, signal) {
    const connection = await connect(session, provider);
    const mask = session.masker.text;
    const specs = new Map(wanted.map(({ key, spec }) => [key, spec]));
    return pLimit(connection.limits.concurrency).map(removals, async (removal): Promise<RemovalFacts> => {
      const api = resourceApi(session, connection, removal.resource.kind, quietly(connection.log, signal));
      const successor = removal.successor === undefined ? undefined : specs.get(removal.successor);
      const { supports } = api;
      if (!supports.parts && !supports.overlaps && !supports.usedBy) return {};
      try {
        const resource = await api.reread(removal.resource);
        if (!resource) return { parts: [] };
        const parts = await api.parts(resource, args, successor);
        return {
          // An id stays whole, since the destroy may take only what has that id.
          parts: parts?.map(({ kind, id, fate, note }) => ({ kind, id, fate, note: note && mask(note) })),
          overlap: (successor !== undefined && (await api.overlaps(resource, successor))) || undefined,
          usedBy: await api.usedBy(resource),
        };
      } catch (error) {
        signal.throwIfAborted();
        return { refusal: session.explain(error) };
      }
    });
  },
};
