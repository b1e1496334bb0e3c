type Param = string | number | boolean | null | undefined | readonly Param[] | Params;

export interface Params {
  readonly [name: string]: Param;
}

export type Tags = Readonly<Record<string, string>>;

/** The Query API's spelling: `Filter.1.Value.2`. Undefined values are left out. */
export function flatten(value: Param, path = ""): [string, string][] {
  if (value === undefined || value === null) return [];
  if (typeof value !== "object") return [[path, String(value)]];
  const children = Array.isArray(value)
    ? value.map((item, index) => [index + 1, item])
    : Object.entries(value);
  return children.flatMap(([name, item]) => flatten(item, path ? `${path}.${name}` : name));
}

export function filters(byName: Readonly<Record<string, readonly string[] | string | undefined>>): Params[] {
  return Object.entries(byName).flatMap(([Name, value]) =>
    value === undefined ? [] : { Name, Value: [value].flat() },
  );
}

/** A filter value that matches this text whatever it holds. It may match more: compare afterwards. */
export function literally(text: string): string {
  return text.replace(/[*?\\[\]]/g, "?");
}

/** The parameters that ask for the records with this one value. */
export function filterBy(name: string, value: string): Params {
  return { Filter: filters({ [name]: literally(value) }) };
}

export function tagList(tags: Tags): Params[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

export function tagsOnCreation(ResourceType: string, tags: Tags = {}): Params[] {
  return Object.keys(tags).length === 0 ? [] : [{ ResourceType, Tag: tagList(tags) }];
}
