// What a node's storages can take.

import type { Finding } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import { type Client, nodePath } from "../api/client.ts";
import * as wire from "../api/wire.ts";
import { pveVersion } from "./permissions.ts";

/** By name. A disk may name no storage, which finds none. */
export type Storages = ReadonlyMap<string | undefined, wire.Storage>;

export async function storagesOn(
  client: Client,
  node: string,
  signal: AbortSignal,
): Promise<Storages | undefined> {
  const list = await client.tryShared(nodePath(node, "storage"), wire.storages, signal);
  return list && new Map(list.map((entry) => [entry.storage, entry]));
}

export const FORMAT_HINT = "Leave the format out, or use a storage that holds files.";

/** Proxmox would copy the disk as raw, and report success. */
export async function formatFault(
  client: Client,
  { storage, type = "" }: wire.Storage,
  format: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const isRawOnly =
    /^(lvmthin|zfs|zfspool|rbd|btrfs|iscsi|iscsidirect)$/.test(type) ||
    (type === "lvm" && ((await pveVersion(client, signal)) ?? 9) < 9);
  return isRawOnly && format !== "raw" ? `Storage ${storage} cannot hold a disk as ${format}` : undefined;
}

export function missingStorage(key: string, storage: string, node: string, hint: string): Finding {
  return error(key, `${node} has no storage ${storage} that this login can see`, hint);
}

export function disabledStorage(key: string, storage: string, node: string): Finding {
  return error(key, `Storage ${storage} is not available on ${node}`, "Choose another.");
}
