// Deleting a volume, or writing over one.
import { type Loss, waitFor } from "@spindrift/core";
import { fatal, type Session, type Volume } from "../../api/index.ts";
import { isPrivate } from "../disk/drives.ts";
import { tidyPath } from "../paths.ts";
import { runningPool } from "../pool/read.ts";
import { volumeLosses } from "../usage/losses.ts";
import { hasGuest } from "../usage/refs.ts";
import { chainOf, type Scan, scanHost, withDeepScan } from "../usage/scan.ts";
import { describeUses, reasonsToKeep, usesOf } from "../usage/uses.ts";
import { findVolume, showVolume, type VolumeInfo, type VolumeName } from "./read.ts";

/** A copy that a killed run began goes on in the daemon, and its volume cannot be deleted until it ends. */
const BUSY_TIMEOUT_MS = 1_800_000;

interface Named {
  readonly pool: string;
  readonly volume: string;
}

async function requireVolume(session: Session, named: Named): Promise<{ volume: Volume; path: string }> {
  const pool = await runningPool(session, named.pool);
  const volume = await session.call("volumeLookupByName", { pool, name: named.volume });
  return { volume, path: tidyPath(await session.call("volumeGetPath", { volume })) };
}

export async function namedVolumeLosses(session: Session, named: Named): Promise<Loss[]> {
  const found = await requireVolume(session, named);
  return volumeLosses(await scanHost(session), found);
}

/** Throws if `why` finds a reason, first by reading alone and then on a deep scan. Otherwise runs `work`. */
async function unless(
  session: Session,
  named: Named,
  why: (scan: Scan, path: string) => string | undefined,
  work: (scan: Scan, path: string) => Promise<void>,
): Promise<Volume> {
  const { volume, path } = await requireVolume(session, named);
  function check(scan: Scan): void {
    const reason = why(scan, path);
    if (!reason) return;
    throw fatal(
      `The volume ${named.pool}/${named.volume} is left as it is: ${reason}`,
      "Remove what needs it, or make an overlay stand alone with qemu-img rebase.",
    );
  }
  const scan = await scanHost(session);
  check(scan);
  await withDeepScan(session, scan, [path], (deep) => {
    check(deep);
    return work(deep, path);
  });
  return volume;
}

function whyBacking(scan: Scan, path: string): string | undefined {
  const { overlays, refs } = usesOf(scan, path);
  if (overlays.length === 0) return undefined;
  const users = describeUses(scan, { refs, overlays: [], alias: undefined });
  const paths = overlays.map((overlay) => overlay.path).join(", ");
  return `it is the backing store of ${paths}${users ? `, and ${users.reason}` : ""}`;
}

/** As in Salt, the disk of one domain that is off is the user's to delete by name. Anything more is not. */
export async function removeVolume(session: Session, named: Named): Promise<void> {
  function why(scan: Scan, path: string): string | undefined {
    const owner = scan.refs.find(({ top, current, record }) => top === path && current && !hasGuest(record));
    const kept = reasonsToKeep(scan, [path], owner?.record.domain.uuid).get(path);
    return kept && (whyBacking(scan, path) ?? kept.reason);
  }
  await unless(session, named, why, (scan, path) => deleteFiles(session, scan, [path]));
}

/** The volume, if writing over it would spoil no overlay and no guest's open disk. */
export function requireWritable(session: Session, named: Named): Promise<Volume> {
  function why(scan: Scan, path: string): string | undefined {
    const uses = usesOf(scan, path, {
      ref: ({ top, drive, current, record }) =>
        drive !== undefined && current && (top !== path || (hasGuest(record) && isPrivate(drive))),
    });
    return whyBacking(scan, path) ?? describeUses(scan, uses)?.reason;
  }
  return unless(session, named, why, async () => undefined);
}

/** Succeeds if it is already gone. */
export async function deleteVolume(session: Session, name: VolumeName): Promise<void> {
  const attempt = async (): Promise<true> => {
    const volume = await findVolume(session, name);
    if (volume) await session.find("volumeDelete", { volume });
    return true;
  };
  const what = `${showVolume(name)} to be free to delete`;
  const { host, signal } = session;
  await waitFor(attempt, { what, clock: host.clock, signal, timeoutMs: BUSY_TIMEOUT_MS });
}

/** Deletes each overlay before the layers below it, and through a pool that lists it, which so learns of it. */
export async function deleteFiles(
  session: Session,
  scan: Scan,
  files: readonly string[],
  onDeleted: (volume: VolumeInfo) => void = () => undefined,
): Promise<void> {
  const height = (path: string): number => chainOf(scan, [path]).length;
  for (const path of files.toSorted((a, b) => height(b) - height(a))) {
    const info = scan.volumes.get(path);
    if (!info) continue;
    const listed = await session.find("volumeLookupByPath", { path });
    await session.find("volumeDelete", { volume: listed ?? info.volume });
    onDeleted(info);
  }
}
