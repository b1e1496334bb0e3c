import type { Change, Json, MachineRequest } from "@spindrift/core";
import type { Client, Place } from "../../../../api/client.ts";
import type { Tags } from "../../../../api/params.ts";
import type { Observed } from "../../../../model/instances.ts";
import { setTags } from "../../../../model/tags.ts";

/** An instance that is being compared with its settings. */
export interface Subject {
  readonly client: Client;
  readonly request: MachineRequest;
  readonly at: Place;
  readonly instance: Observed;
}

/** Given the fields that are being mended. Differences that share one function are mended by one call. */
export type Mend = (fields: ReadonlySet<string>) => Promise<unknown>;

export interface Remedy {
  readonly needs?: Change["needs"];
  /** Throws, without writing, if the change is bound to fail. */
  readonly verify?: () => Promise<unknown>;
  readonly mend?: Mend;
}

export type Difference = Change & Remedy;

export const REPLACE: Remedy = { needs: "replace" };

/** Nothing, if `to` was not declared or is so already. */
export function differ(
  field: string,
  from: Json | undefined,
  to: Json | undefined,
  remedy: Remedy,
): Difference[] {
  return to === undefined || to === from ? [] : [{ field, from: from ?? null, to, ...remedy }];
}

/** Tags that are not declared stay. */
export function tagDifferences(
  { client, at }: Subject,
  prefix: string,
  { id, tagSet }: { readonly id: string; readonly tagSet: ReadonlyMap<string, string> },
  wanted: Tags = {},
): Difference[] {
  const tags = Object.entries(wanted);
  const mend: Mend = (fields) =>
    setTags(client, at, id, Object.fromEntries(tags.filter(([key]) => fields.has(`${prefix}.${key}`))));
  return tags.flatMap(([key, value]) => differ(`${prefix}.${key}`, tagSet.get(key), value, { mend }));
}
