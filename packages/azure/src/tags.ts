import { same } from "./ids.ts";
import type { Resource } from "./wire.ts";

export const MARK_TAG = "spindrift";

type Tags = Readonly<Record<string, string | null>>;

/** Azure ignores case in a tag's name, and may give it back in another. */
export function tagOf({ tags }: Pick<Resource, "tags">, name: string): string | undefined {
  return Object.entries(tags ?? {}).find(([key]) => same(key, name))?.[1] ?? undefined;
}

export const markOf = (resource: Pick<Resource, "tags">): string | undefined => tagOf(resource, MARK_TAG);

export function withTags({ tags }: Pick<Resource, "tags">, wanted: Tags): Tags {
  const names = Object.keys(wanted);
  const others = Object.entries(tags ?? {}).filter(([key]) => !names.some((name) => same(name, key)));
  return { ...Object.fromEntries(others), ...wanted };
}
