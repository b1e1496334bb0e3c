import type { Chunk } from "@spindrift/config";
import { type JsonObject, overlay } from "@spindrift/core";
import { REQUISITE_KINDS, type Requisite } from "./requisites.ts";

/** A state in Salt's "low" form. */
export function lowOf({ module, fun, id, name, sls, env, args }: Chunk): JsonObject {
  return overlay(args, { state: module, fun, name, __id__: id, __sls__: sls, __env__: env });
}

/** Salt's `__reqs__`: the states that one depends on, by the kind of requisite. */
export function lowRequisites(requisites: readonly Requisite[]): JsonObject {
  return Object.fromEntries(
    REQUISITE_KINDS.map((kind) => [
      kind,
      requisites.flatMap((each) => (each.kind === kind ? each.on.map(lowOf) : [])),
    ]),
  );
}
