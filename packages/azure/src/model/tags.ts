import { same } from "../api/ids.ts";
import type { Resource } from "../api/wire.ts";

export const MARK_TAG = "spindrift";
/** Names the machine, as `group/name`, that a volume, interface or address was made for. */
export const OWNER_TAG = "spindrift-vm";
/** Lists the machines whose profiles `attach` a disk that is not their own. */
export const ATTACHED_TAG = "spindrift-attached";
export const MAX_TAGS = 50;

type Tags = Readonly<Record<string, string | null>>;

/** Azure ignores case in a tag's name, and may give it back in another. */
export function tagOf({ tags }: Pick<Resource, "tags">, name: string): string | undefined {
  return Object.entries(tags ?? {}).find(([key]) => same(key, name))?.[1] ?? undefined;
}

export const markOf = (resource: Pick<Resource, "tags">): string | undefined => tagOf(resource, MARK_TAG);

export const ownerOf = (resource: Pick<Resource, "tags">): string | undefined => tagOf(resource, OWNER_TAG);

export function withoutTags({ tags }: Pick<Resource, "tags">, names: readonly string[]): Tags {
  return Object.fromEntries(
    Object.entries(tags ?? {}).filter(([key]) => !names.some((name) => same(name, key))),
  );
}

export function withTags(resource: Pick<Resource, "tags">, wanted: Tags): Tags {
  return { ...withoutTags(resource, Object.keys(wanted)), ...wanted };
}
