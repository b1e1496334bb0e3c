// What a domain's document says about a disk and the backing files below it.
import { find, findAll, valueAt, type XmlElement } from "./xml.ts";

/** The `<source>` of each layer that the document names, and of a copy in progress. */
export function sourcesBelow(parent: XmlElement): XmlElement[] {
  return findAll(parent, "*").flatMap((child) => (child.name === "source" ? [child] : sourcesBelow(child)));
}

/**
 * The `<source>` of the lowest layer named, if there may be more below it. libvirt follows a chain to its
 * end only when it starts the domain, and then closes it with an empty `<backingStore/>`.
 */
export function openEnd(layer: XmlElement): XmlElement | undefined {
  const below = find(layer, "backingStore");
  if (below) return openEnd(below);
  const format = valueAt(layer, "driver/@type") ?? valueAt(layer, "format/@type");
  return format === "raw" ? undefined : find(layer, "source");
}
