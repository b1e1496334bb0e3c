import type { Leftover } from "@spindrift/core";
import * as z from "zod";
import { groupBy } from "../../runtime/group.ts";
import { markName, namedIn, readableMark } from "../../runtime/marks/mark.ts";
import { isLive } from "../../runtime/marks/owner.ts";
import { kindOf, nameKey } from "../../runtime/names.ts";
import type { ListQuery, ResourceApi } from "../api.ts";
import type { Lifecycle } from "../lifecycle.ts";
import type { Wanted } from "../wanted/wanted.ts";

/** The leftovers whose run is over, by the `nameKey` of the name in their mark. */
export async function abandonedLeftovers(
  api: ResourceApi,
  lifecycle: Lifecycle,
  query: ListQuery,
  wanted: readonly Wanted[],
): Promise<[string, Leftover[]][]> {
  const byName = new Map(wanted.map((one) => [nameKey(api.supports, markName(one)), one]));
  try {
    const found = await Promise.all([api.leftovers(query), lifecycle.leftovers?.(api, query.names) ?? []]);
    const byOwner = groupBy(found.flat(), (leftover) => {
      const mark = readableMark(leftover.mark);
      if (!mark || isLive(mark.lease, api.now())) return "";
      const key = nameKey(api.supports, mark.name);
      const namesake = byName.get(key);
      // What bears another kind's mark is for that kind to list, and may well be a resource in its own right.
      if (kindOf(namesake ?? namedIn(mark.name) ?? api) !== kindOf(api)) return "";
      return namesake && isElsewhere(api, leftover, namesake) ? "" : key;
    });
    byOwner.delete("");
    return [...byOwner];
  } catch (error) {
    api.operation.signal.throwIfAborted();
    api.connection.log.warn(`Leftovers of earlier runs could not be listed: ${api.session.explain(error)}`);
    return [];
  }
}

/** Whether a leftover was made for a namesake in another place. */
function isElsewhere({ connection }: ResourceApi, { place = {} }: Leftover, { values }: Wanted): boolean {
  const defaults = z.looseObject({}).safeParse(connection.settings).data;
  // "West Europe" is "westeurope".
  const plain = (value: unknown): string => String(value).toLowerCase().replaceAll(" ", "");
  return Object.entries(place).some(([key, at]) => plain(values[key] ?? defaults?.[key] ?? at) !== plain(at));
}
