// What a host stores and which domains refer to it. A scan only reads; a deep scan also sees what no pool lists.
import { randomInt, randomUUID } from "node:crypto";
import { posix } from "node:path";
import { describeError, isDriverError } from "@spindrift/core";
import {
  ErrorCode,
  excusing,
  hasCode,
  ifPresent,
  mapLimited,
  type Pool,
  repeat,
  type Session,
  type Volume,
} from "../../api/index.ts";
import { isFile, tidyPath } from "../paths.ts";
import { closePool, directoryPoolXml, tryRefresh } from "../pool/directories.ts";
import { findPool, isFilePool, listPools, type PoolInfo, VIEW_PREFIX } from "../pool/read.ts";
import { readVolume, type VolumeInfo, type VolumeName } from "../volume/read.ts";
import { type DomainRecord, type FileRef, readRecords, refsOf } from "./refs.ts";

const VIEW_SPELLINGS = 64;
const VIEW_ATTEMPTS = 8;

export interface Scan {
  readonly pools: readonly PoolInfo[];
  readonly records: readonly DomainRecord[];
  readonly refs: readonly FileRef[];
  /** By path. */
  readonly volumes: ReadonlyMap<string, VolumeInfo>;
  /** Why a file or a directory could not be read, by its path. */
  readonly unreadable: ReadonlyMap<string, string>;
  /** The directories whose files are all in `volumes`. Only a deep scan has any. */
  readonly complete: ReadonlySet<string>;
  /** The files in question that changed during a deep scan. */
  readonly changing: ReadonlySet<string>;
}

interface Found {
  readonly volumes: Map<string, VolumeInfo>;
  readonly unreadable: Map<string, string>;
}

/** The pool has stopped or gone since it was listed. */
const GONE = [ErrorCode.noPool, ErrorCode.wrongState];

async function readInto(session: Session, found: Found, volumes: readonly Volume[]): Promise<void> {
  await mapLimited(volumes, async (volume) => {
    try {
      const info = await readVolume(session, volume);
      found.volumes.set(info.path, info);
    } catch (error) {
      if (hasCode(error, ErrorCode.system)) found.unreadable.set(tidyPath(volume.key), describeError(error));
      else if (!hasCode(error, ErrorCode.noVolume)) throw error;
    }
  });
}

export async function scanHost(session: Session): Promise<Scan> {
  const [pools, records] = await Promise.all([listPools(session), readRecords(session)]);
  const found: Found = { volumes: new Map(), unreadable: new Map() };
  for (const { pool } of pools.filter(({ active }) => active)) {
    const reading = session.call("listAllVolumes", { pool }).then((all) => readInto(session, found, all));
    await excusing(GONE, reading);
  }
  const refs = records.flatMap((record) => refsOf(record, pools));
  return { pools, records, refs, ...found, complete: new Set(), changing: new Set() };
}

/** These layers and those below them, as far as the scan shows. */
export function chainOf({ volumes }: Pick<Scan, "volumes">, layers: readonly string[]): string[] {
  const chain = new Set(layers);
  // A set's loop also visits what is added during it, and visits nothing twice.
  for (const layer of chain) chain.add(volumes.get(layer)?.backing?.path ?? layer);
  return [...chain];
}

/**
 * libvirt shows a file only through a pool, so a view is a transient pool on the file's directory. It allows one
 * pool for each spelling of a path, and a spelling of our own keeps the view clear of other pools and other runs.
 */
function openView(session: Session, directory: string): Promise<Pool> {
  async function open(): Promise<Pool> {
    const name = VIEW_PREFIX + randomUUID();
    const path = directory + "/.".repeat(randomInt(1, VIEW_SPELLINGS));
    try {
      return await session.call("poolCreateXml", { xml: directoryPoolXml(name, path) });
    } catch (error) {
      // If only the reply was lost, the view is there, and nothing else would ever close it.
      const made = isDriverError(error, "outcome-unknown") && (await findPool(session, name));
      if (made) return made;
      throw error;
    }
  }
  // The second is a file that went while libvirt was listing it.
  const mayPass = ({ message }: Error): boolean =>
    /source conflict/.test(message) || /^(?!cannot open directory).*No such file/.test(message);
  return repeat(session, open, VIEW_ATTEMPTS, mayPass);
}

/** Every directory in which a layer, or a link to one, may lie. */
function directoriesOf(scan: Pick<Scan, "pools" | "refs" | "volumes">): string[] {
  const files = [
    ...scan.refs.flatMap(({ drive, layers }) => (drive ? layers : [])),
    ...[...scan.volumes.values()].flatMap(({ backing }) => backing?.path ?? []),
  ];
  const pools = scan.pools.filter((pool) => isFilePool(pool) && (pool.active || pool.type === "dir"));
  return [...pools.flatMap(({ path }) => path ?? []), ...files.filter(isFile).map(posix.dirname)];
}

/**
 * Runs `work` with a scan for which those directories were read afresh. It is for just before `files` are deleted
 * or written to, and its volumes can be used until `work` ends.
 */
export async function withDeepScan<Result>(
  session: Session,
  scan: Scan,
  files: readonly string[],
  work: (deep: Scan) => Promise<Result>,
): Promise<Result> {
  const found: Found = { volumes: new Map(scan.volumes), unreadable: new Map(scan.unreadable) };
  const ownDirectories = new Set(files.filter(isFile).map(posix.dirname));
  const complete = new Set<string>();
  const views: Pool[] = [];

  /** libvirt stops a pool whose refresh fails, so only those of `files` are refreshed. A busy one cannot be. */
  async function list(directory: string): Promise<readonly Volume[]> {
    const own =
      ownDirectories.has(directory) && scan.pools.find(({ path, active }) => active && path === directory);
    const fresh = own && (await excusing(GONE, tryRefresh(session, own.pool)));
    const listed = fresh && (await excusing(GONE, session.call("listAllVolumes", { pool: own.pool })));
    if (listed) return listed;
    const pool = await openView(session, directory);
    views.push(pool);
    return session.call("listAllVolumes", { pool });
  }

  async function enter(directory: string): Promise<readonly Volume[]> {
    let volumes: readonly Volume[] = [];
    try {
      volumes = await list(directory);
    } catch (error) {
      if (!isDriverError(error, "fatal", "denied", "unsupported")) throw error;
      if (!/^cannot open directory.*(No such file|Not a directory)/.test(error.message)) {
        found.unreadable.set(directory, describeError(error));
        session.warn(`Could not look for overlays in ${directory}: ${describeError(error)}`);
        return [];
      }
    }
    complete.add(directory);
    for (const path of found.volumes.keys())
      if (posix.dirname(path) === directory) found.volumes.delete(path);
    return volumes;
  }

  try {
    const entered = new Set<string>();
    for (;;) {
      const wanted = new Set([...ownDirectories, ...directoriesOf({ ...scan, ...found })]);
      const due = [...wanted].filter((directory) => !entered.has(directory));
      if (due.length === 0) break;
      const volumes: Volume[] = [];
      for (const directory of due) {
        entered.add(directory);
        volumes.push(...(await enter(directory)));
      }
      // A file that is being written looks different under each of its names, so `files` are read first and last.
      const inQuestion = volumes.filter(({ key }) => files.includes(tidyPath(key)));
      const others = volumes.filter((volume) => !inQuestion.includes(volume));
      await readInto(session, found, inQuestion);
      await readInto(session, found, others);
    }
    const changing = new Set<string>();
    for (const { volume, path, fingerprint } of files.flatMap((file) => found.volumes.get(file) ?? [])) {
      const now = await ifPresent(readVolume(session, volume));
      if (now && now.fingerprint !== fingerprint) changing.add(path);
    }
    return await work({ ...scan, ...found, complete, changing });
  } finally {
    for (const pool of views) await closePool(session, pool);
  }
}

/** Whether a deep scan has shown that there is no such file. */
export function isMissing({ volumes, complete, unreadable }: Scan, location: string): boolean {
  return !volumes.has(location) && !unreadable.has(location) && complete.has(posix.dirname(location));
}

export function volumeNamed({ volumes }: Scan, { pool, name }: VolumeName): VolumeInfo | undefined {
  return [...volumes.values()].find(({ volume }) => volume.pool === pool && volume.name === name);
}
