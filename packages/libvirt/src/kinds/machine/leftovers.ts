import type { Leftover, Operation } from "@spindrift/core";
import { type Client, conflict, openSession } from "../../api/index.ts";
import { type Scan, scanHost, volumeNamed, withDeepScan } from "../../model/usage/scan.ts";
import { type KeepReason, reasonsToKeep } from "../../model/usage/uses.ts";
import { closeEntry, orphanedEntries, volumeName } from "../../model/volume/journal.ts";
import { showVolume, type VolumeInfo, type VolumeName } from "../../model/volume/read.ts";
import { deleteVolume } from "../../model/volume/removal.ts";

/** The volume, if it exists, and why it must stay. */
function inspect(
  scan: Scan,
  { pool, name }: VolumeName,
): { found?: VolumeInfo; kept?: KeepReason | undefined } {
  if (scan.pools.some((each) => each.pool.name === pool && !each.active))
    return { kept: { reason: `the pool ${pool} is not running` } };
  const found = volumeNamed(scan, { pool, name });
  return found ? { found, kept: reasonsToKeep(scan, [found.path]).get(found.path) } : {};
}

export async function leftovers(client: Client, request: Operation): Promise<Leftover[]> {
  const session = openSession(client, request);
  const entries = await orphanedEntries(session);
  if (entries.length === 0) return [];
  const scan = await scanHost(session);
  const found: Leftover[] = [];
  for (const { uuid, mark, volumes } of entries) {
    let unproved = false;
    for (const name of volumes) {
      const { found: volume, kept } = inspect(scan, name);
      if (kept) session.warn(`The leftover volume ${showVolume(name)} is kept: ${kept.reason}`);
      else if (volume) found.push({ kind: "volume", id: showVolume(name), mark, handle: { ...name } });
      unproved ||= kept !== undefined && kept.user === undefined;
    }
    // The entry stays for a later run while a volume of its can be neither cleared nor shown to be in use.
    if (!unproved) found.push({ kind: "journal entry", id: uuid, mark });
  }
  return found;
}

export async function discard(
  client: Client,
  request: Operation & { readonly leftover: Leftover },
): Promise<void> {
  const session = openSession(client, request);
  const { kind, id, handle } = request.leftover;
  if (kind !== "volume") return closeEntry(session, id);
  const name = volumeName.parse(handle);
  const scan = await scanHost(session);
  let { found, kept } = inspect(scan, name);
  if (found && !kept) {
    const { path } = found;
    // A copy that a killed run began may still be writing to it, and the delete waits for that.
    kept = await withDeepScan(session, scan, [path], async (deep) =>
      reasonsToKeep({ ...deep, changing: new Set() }, [path]).get(path),
    );
  }
  if (kept) {
    const why = kept.user ? `is now used by ${kept.user}` : `is kept: ${kept.reason}`;
    throw conflict(`The volume ${id} ${why}`);
  }
  await deleteVolume(session, name);
}
