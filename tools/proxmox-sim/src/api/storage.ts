import { findStorage, volumesOn } from "../model/disks.ts";
import { splitList } from "../model/values.ts";
import type { Row, Storage, World } from "../model/world.ts";
import { type Call, demand, type Route, required, route } from "./route.ts";

const FORMATS: Readonly<Record<string, string>> = { iso: "iso", vztmpl: "tzst" };

export function storageStatus(world: World, node: string, storage: Storage): Row {
  const { name, type, size: total } = storage;
  const sum = volumesOn(world, node, storage).reduce((bytes, { size }) => bytes + size, 0);
  const used = world.trouble.fullStorages.has(name) ? total : Math.min(sum, total);
  const flags = { active: 1, enabled: 1, shared: Number(storage.shared) };
  return {
    ...flags,
    storage: name,
    type,
    content: storage.content.join(","),
    total,
    used,
    avail: total - used,
  };
}

function storageIn(call: Call): Storage {
  const name = required(call, "storage");
  demand(call, "Datastore.Audit", undefined, `/storage/${name}`);
  return findStorage(call.world, name);
}

export const storageRoutes: readonly Route[] = [
  route("GET /nodes/{node}/storage", ({ world, node, params, can }) =>
    [...world.storages.values()]
      .filter(({ name }) => can("Datastore.Audit") && (params.storage ?? name) === name)
      .filter(({ content }) => splitList(params.content).every((wanted) => content.includes(wanted)))
      .filter(({ shared }) => shared || (params.target ?? node) === node)
      .map((storage) => storageStatus(world, node, storage)),
  ),
  route("GET /nodes/{node}/storage/{storage}/status", (call) =>
    storageStatus(call.world, call.node, storageIn(call)),
  ),
  route("GET /nodes/{node}/storage/{storage}/content", (call) =>
    volumesOn(call.world, call.node, storageIn(call))
      .filter(({ content }) => (call.params.content ?? content) === content)
      .filter(({ vmid }) => !call.params.vmid || Number(call.params.vmid) === vmid)
      .map(({ volid, content, size, vmid }) => ({
        volid,
        content,
        size,
        vmid,
        format: FORMATS[content] ?? "raw",
      })),
  ),
];
