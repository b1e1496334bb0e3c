// Whether the pool, bridges and volumes that a guest refers to exist.

import { type Finding, suggest } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import { type Client, nodePath } from "../../../api/client.ts";
import * as wire from "../../../api/wire.ts";
import { goesWith, leadsTo, ownerOf, storageOf, volumesOf } from "../../../model/disks.ts";
import { allPrivileges } from "../../../model/permissions.ts";
import { numbered, parseProperties } from "../../../model/properties.ts";
import { disabledStorage, missingStorage, storagesOn } from "../../../model/storages.ts";
import type { Preview, Reference } from "../shared/preview.ts";
import { anyGranted } from "./permissions.ts";
import { volumeGrants } from "./requirements.ts";

export async function checkPool(client: Client, { spec: { pool }, signal }: Preview): Promise<Finding[]> {
  if (pool === undefined) return [];
  // A login can use a pool that it may not list.
  if (!Number((await allPrivileges(client, signal))?.["/pool"]?.["Pool.Audit"])) return [];
  const pools = (await client.shared("/pools", wire.pools, signal)).map(({ poolid }) => poolid);
  if (pools.includes(pool)) return [];
  return [
    error("pool", `There is no pool ${pool}`, suggest(pool, pools) ?? "Make it with `pveum pool add`."),
  ];
}

/** Proxmox finds a missing bridge only when the guest starts, which is after the old one has gone. */
export async function checkBridges(client: Client, preview: Preview): Promise<Finding[]> {
  const { node, old, source, written, signal } = preview;
  if (!node || !old) return [];
  const query = { type: "any_bridge" };
  const listed = await client.tryShared(nodePath(node, "network"), wire.bridges, signal, { query });
  if (!listed) return [];
  // The list lacks bridges that are set up outside /etc/network/interfaces, but one that is in use exists.
  const inUse =
    old.node === node ? numbered(old.config, "net").flatMap((net) => net.get("bridge") ?? []) : [];
  const known = [...listed, ...inUse];
  return Object.entries({ ...source?.config, ...written }).flatMap(([key, value]) => {
    const bridge = /^net\d/.test(key) && parseProperties(key, value).get("bridge");
    if (!bridge || known.includes(bridge)) return [];
    const hint = suggest(bridge, known) ?? "Add it to the node, or grant SDN.Use on it.";
    return error(key, `${node} has no bridge ${bridge} that this login can use`, hint);
  });
}

export async function checkReferences(client: Client, preview: Preview): Promise<Finding[]> {
  const { old } = preview;
  const found = preview.references.map(async (reference): Promise<Finding[]> => {
    const { key, id } = reference;
    const lost =
      old && volumesOf(old.config).some((volume) => goesWith(old.vmid, volume) && leadsTo(id, volume.id));
    if (!lost) return checkExists(client, preview, reference);
    const hint = "Reassign the volume to another guest first, and give its new name here.";
    return [error(key, `\`${key}\` needs ${id}, which goes with the old guest`, hint)];
  });
  return (await Promise.all(found)).flat();
}

async function checkExists(client: Client, preview: Preview, { key, id }: Reference): Promise<Finding[]> {
  const { node, replacing, signal } = preview;
  const storage = storageOf(id);
  // Another machine of the same run may yet bring a guest's volume with it.
  if (!node || !storage || (ownerOf(id) && !replacing)) return [];
  const storages = await storagesOn(client, node, signal);
  const entry = storages?.get(storage);
  if (entry?.enabled === false) return [disabledStorage(key, storage, node)];
  const isFile = /:(iso|vztmpl|import)\//.test(id);
  if (storages && !entry && isFile)
    return [missingStorage(key, storage, node, "It needs Datastore.Audit there.")];
  // A volume that the login may not use is left out of the list.
  for (const grants of isFile ? [] : volumeGrants({ id, copied: false }))
    if (!(await anyGranted(client, grants, signal))) return [];

  const path = nodePath(node, "storage", storage, "content");
  const ids = (await client.tryShared(path, wire.volumes, signal))?.map(({ volid }) => volid);
  // A disk inside an OVA is named by the archive and a path within it.
  if (!ids || ids.some((listed) => leadsTo(id, listed) || id.startsWith(`${listed}/`))) return [];
  const [what, hint] =
    key === "image" ? ["template", "Download it there with `pveam`."] : ["volume", "Put it there first."];
  return [error(key, `${node} has no ${what} ${id}`, suggest(id, ids) ?? hint)];
}
