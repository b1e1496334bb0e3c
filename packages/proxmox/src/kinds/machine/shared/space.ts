// Whether the new guest's disks have storages that take them, and room there.
import { type Finding, suggest } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { ifAnswered } from "../../../api/optional.ts";
import * as wire from "../../../api/wire.ts";
import { error, unproved, warning } from "../../../create/findings.ts";
import { formatSize, parseSize } from "../../../model/disks.ts";
import type { Guest } from "../../../model/guests.ts";
import { releaseOf } from "../../../model/permissions.ts";
import { goesWith, volumesOf } from "../../../model/volumes.ts";
import { type Draft, type NewDisk, storagesOn } from "./preview.ts";

/** `old` is a guest that is destroyed first, and gives its space back. */
export async function checkStorages(client: Client, draft: Draft, old?: Guest): Promise<Finding[]> {
  const { node, source, signal } = draft;
  const found: Finding[] = [];
  for (const at of new Set([source?.node, node])) {
    // A clone's disks are made beside its source, and the others once it is on its node.
    const disks = draft.disks.filter(({ cloned }) => cloned || at === node);
    if (at === undefined || disks.length === 0) continue;
    const storages = await storagesOn(client, at, signal);
    if (!storages) return unproved(draft, `/nodes/${at}/storage`);
    for (const first of disks) {
      const { storage: name, key, slot } = first;
      const share = disks.filter((disk) => disk.storage === name);
      if (share[0] !== first) continue;
      const storage = storages.find((entry) => entry.storage === name);
      if (name === undefined)
        found.push(error(key, `\`${slot}\` names no storage`, "Write it as STORAGE:GIB."));
      else if (storage) found.push(...(await checkStorage(client, draft, { at, storage, key, share, old })));
      else {
        const hint =
          suggest(
            name,
            storages.map((entry) => entry.storage),
          ) ?? "It needs Datastore.AllocateSpace there.";
        found.push(error(key, `${at} has no storage ${name} that this login can see`, hint));
      }
    }
  }
  return found;
}

interface Use {
  readonly at: string;
  readonly storage: wire.Storage;
  readonly key: string;
  readonly share: readonly NewDisk[];
  readonly old: Guest | undefined;
}

async function checkStorage(
  client: Client,
  draft: Draft,
  { at, storage, key, share, old }: Use,
): Promise<Finding[]> {
  const { storage: name, content, total = 0, avail = 0 } = storage;
  const wanted = wire.DISK_CONTENT[draft.type];
  if (storage.enabled === false)
    return [error(key, `Storage ${name} is not available on ${at}`, "Choose another.")];
  if (
    content?.includes(wanted) === false &&
    share.some(({ cloned, use }) => use === "disk" && !(cloned && key === "clone_from"))
  )
    return [
      error(
        key,
        `Storage ${name} does not hold \`${wanted}\``,
        "Choose another, or add that to its content.",
      ),
    ];
  for (const { format } of share) {
    const fault = format && (await formatFault(client, storage, format.name, draft.signal));
    if (fault) return [error(format.key, fault, FORMAT_HINT)];
  }
  if (draft.linked && storage.type === "lvm" && share.some(({ cloned, use }) => cloned && use === "disk"))
    return [error("clone_full", `Storage ${name} cannot make linked clones`, "Set `clone_full: true`.")];

  // What follows may have changed by the time of the create, which costs nothing unless a machine goes first.
  const report = draft.replacing ? error : warning;
  if (storage.active === false)
    return [report(key, `Storage ${name} is not active on ${at}`, "Bring it back first.")];
  if (total === 0) return [];
  if (avail === 0) return [report(key, `Storage ${name} on ${at} is full`, "Make room there first.")];
  const returned =
    old && (storage.shared || old.node === at)
      ? volumesOf(old.config).filter((volume) => goesWith(old.vmid, volume))
      : [];
  const free = returned.reduce(
    (sum, volume) => sum + (volume.storage === name ? parseSize(volume.size ?? "0") : 0),
    avail,
  );
  const bytes = share.reduce((sum, disk) => sum + disk.bytes, 0);
  if (bytes <= free) return [];
  const message = `Storage ${name} on ${at} has ${Math.floor(free / 2 ** 30)}G free, and the disks need ${formatSize(bytes)}`;
  if (await reservesSpace(client, draft, storage))
    return [report(key, message, "Make room, or use another storage.")];
  return draft.replacing
    ? [warning(key, message, "It is thin, so they fit only while they stay partly empty.")]
    : [];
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
    (type === "lvm" && ((await releaseOf(client, signal)) ?? 9) < 9);
  return isRawOnly && format !== "raw" ? `Storage ${storage} cannot hold a disk as ${format}` : undefined;
}

/** The other kinds take space only as it is written. */
async function reservesSpace(
  client: Client,
  { type, signal }: Draft,
  storage: wire.Storage,
): Promise<boolean> {
  if (storage.type !== "zfspool" || type === "lxc") return storage.type === "lvm";
  const all = await ifAnswered(client, signal, client.shared("/storage", wire.storageSettings, signal));
  return all?.find((entry) => entry.storage === storage.storage)?.sparse === false;
}
