import { flag, text } from "@spindrift/core";
import * as z from "zod";
import { valueAt, type XmlElement } from "../../api/xml.ts";
import {
  type Declared,
  fromEntries,
  ifDeclared,
  item,
  put,
  putAttribute,
  putItems,
  putRows,
  putSwitch,
  putText,
} from "../edit.ts";
import { fields, idSet, memorySize, positive, shorthand } from "../values.ts";

export const mem = shorthand(
  (size) => ({ boot: size, current: size }),
  fields({
    boot: memorySize,
    current: memorySize,
    max: memorySize,
    slots: positive,
    hard_limit: memorySize,
    soft_limit: memorySize,
    swap_hard_limit: memorySize,
    min_guarantee: memorySize,
    hugepages: z.array(z.strictObject({ size: memorySize, nodeset: idSet.nullish() })),
    nosharepages: flag,
    locked: flag,
    source: text,
    access: text,
    allocation: text,
    discard: flag,
  }),
);

const placement = fields({ mode: text, nodeset: idSet });
export const numatune = fields({ memory: placement, memnodes: z.record(z.string(), placement.nullable()) });

/** QEMU rounds memory up to a whole MiB, and Salt rounded decimal sizes down where libvirt rounds up. */
function putSize(domain: XmlElement, path: string, kib: Declared<number>): void {
  if (kib && Math.ceil(Number(valueAt(domain, path)) / 1024) === Math.ceil(kib / 1024)) return;
  putText(domain, path, kib);
  if (kib) put(domain, path, { unit: "KiB" });
}

export function editMemory(domain: XmlElement, wanted: z.output<typeof mem>, live: boolean): void {
  putSize(domain, "memory", wanted.boot ?? undefined);
  // What a running guest holds at the moment is up to its balloon driver.
  if (!live) putSize(domain, "currentMemory", wanted.current ?? undefined);
  putSize(domain, "maxMemory", wanted.max);
  put(domain, "maxMemory", { slots: wanted.slots });
  for (const limit of ["hard_limit", "soft_limit", "swap_hard_limit", "min_guarantee"] as const) {
    putSize(domain, `memtune/${limit}`, wanted[limit]);
  }
  const pages = ifDeclared(wanted.hugepages, (all) => all.map((page) => ({ ...page, unit: "KiB" })));
  if (pages === null || pages?.length === 0) put(domain, "memoryBacking/hugepages", null);
  else putRows(domain, "memoryBacking/hugepages/page", pages);
  for (const key of ["nosharepages", "locked", "discard"] as const) {
    putSwitch(domain, `memoryBacking/${key}`, wanted[key]);
  }
  putAttribute(domain, "memoryBacking/source", "type", wanted.source);
  putAttribute(domain, "memoryBacking/access", "mode", wanted.access);
  putAttribute(domain, "memoryBacking/allocation", "mode", wanted.allocation);
}

export function editNumatune(domain: XmlElement, { memory, memnodes }: z.output<typeof numatune>): void {
  put(domain, "numatune/memory", memory);
  const nodes = fromEntries(memnodes, (cellid, node) => item({ cellid }, node));
  putItems(domain, "numatune/memnode", nodes);
}
