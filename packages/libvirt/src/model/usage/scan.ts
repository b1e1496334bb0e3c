// What a host stores and which domains claim it. A survey only reads; `lookCloser` also sees what no pool lists.
import { randomInt, randomUUID } from "node:crypto";
import { posix } from "node:path";
import { describeError, isDriverError, retry } from "@spindrift/core";
import { mapLimited } from "../../api/limit.ts";
import { ErrorCode, hasCode, ifPresent, type Pool, type Volume } from "../../api/rpc/index.ts";
import type { Session } from "../../api/session.ts";
import {
  closePool,
  directoryPoolXml,
  findPool,
  holdsFiles,
  isFile,
  listPools,
  type PoolFacts,
  readVolume,
  tidyPath,
  VIEW_PREFIX,
  type VolumeFacts,
} from "../pool/read.ts";
import { tryRefresh } from "../pool/refresh.ts";
import { type Claim, claimsOf, type DomainRecord, readRecords } from "./refs.ts";

const VIEW_SPELLINGS = 64;
const VIEW_ATTEMPTS = 8;

export interface Survey {
  readonly pools: readonly PoolFacts[];
  readonly records: readonly DomainRecord[];
  readonly claims: readonly Claim[];
  /** By path. */
  readonly volumes: ReadonlyMap<string, VolumeFacts>;
  /** Why a file or a directory could not be read, by its path. */
  readonly unreadable: ReadonlyMap<string, string>;
  /** The directories whose files are all in `volumes`. Only a closer look has any. */
  readonly complete: ReadonlySet<string>;
  /** The files in question that changed during a closer look. */
  readonly changing: ReadonlySet<string>;
}

interface Shelf {
  readonly volumes: Map<string, VolumeFacts>;
  readonly unreadable: Map<string, string>;
}

/** The pool has stopped or gone since it was listed. */
const isGone = (error: unknown): boolean => hasCode(error, ErrorCode.noPool, ErrorCode.wrongState);

async function readInto(session: Session, shelf: Shelf, volumes: readonly Volume[]): Promise<void> {
  await mapLimited(volumes, async (volume) => {
    try {
      const facts = await readVolume(session, volume);
      shelf.volumes.set(facts.path, facts);
    } catch (error) {
      if (hasCode(error, ErrorCode.system)) shelf.unreadable.set(tidyPath(volume.key), describeError(error));
      else if (!hasCode(error, ErrorCode.noVolume)) throw error;
    }
  });
}

export async function surveyHost(session: Session): Promise<Survey> {
  const [pools, records] = await Promise.all([listPools(session), readRecords(session)]);
  const shelf: Shelf = { volumes: new Map(), unreadable: new Map() };
  for (const { pool } of pools.filter(({ active }) => active)) {
    try {
      await readInto(session, shelf, await session.call("listAllVolumes", { pool }));
    } catch (error) {
      if (!isGone(error)) throw error;
    }
  }
  const claims = records.flatMap((record) => claimsOf(record, pools));
  return { pools, records, claims, ...shelf, complete: new Set(), changing: new Set() };
}

/** These layers and those below them, as far as the survey shows. */
export function chainOf({ volumes }: Pick<Survey, "volumes">, layers: readonly string[]): string[] {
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
  return retry(open, {
    clock: session.host.clock,
    signal: session.signal,
    timeoutMs: Infinity,
    maxAttempts: VIEW_ATTEMPTS,
    // The second is a file that went while libvirt was listing it.
    shouldRetry: ({ message }) =>
      /source conflict/.test(message) || /^(?!cannot open directory).*No such file/.test(message),
  });
}

/** Every directory in which a layer, or a link to one, may lie. */
function directoriesOf(survey: Pick<Survey, "pools" | "claims" | "volumes">): string[] {
  const files = [
    ...survey.claims.flatMap(({ drive, layers }) => (drive ? layers : [])),
    ...[...survey.volumes.values()].flatMap(({ backing }) => backing?.path ?? []),
  ];
  const pools = survey.pools.filter((pool) => holdsFiles(pool) && (pool.active || pool.type === "dir"));
  return [...pools.flatMap(({ path }) => path ?? []), ...files.filter(isFile).map(posix.dirname)];
}

/**
 * Runs `work` with a survey for which those directories were read afresh. It is for just before `files` are deleted
 * or written to, and its volumes can be used until `work` ends.
 */
export async function lookCloser<Result>(
  session: Session,
  survey: Survey,
  files: readonly string[],
  work: (closer: Survey) => Promise<Result>,
): Promise<Result> {
  const shelf: Shelf = { volumes: new Map(survey.volumes), unreadable: new Map(survey.unreadable) };
  const homes = new Set(files.filter(isFile).map(posix.dirname));
  const complete = new Set<string>();
  const views: Pool[] = [];

  /** libvirt stops a pool whose refresh fails, so only those of `files` are refreshed. A busy one cannot be. */
  async function list(directory: string): Promise<readonly Volume[]> {
    const own = homes.has(directory) && survey.pools.find(({ path, active }) => active && path === directory);
    try {
      if (own && (await tryRefresh(session.host, own.pool, session)))
        return await session.call("listAllVolumes", { pool: own.pool });
    } catch (error) {
      if (!isGone(error)) throw error;
    }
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
        shelf.unreadable.set(directory, describeError(error));
        session.context.log.warn(`Could not look for overlays in ${directory}: ${describeError(error)}`);
        return [];
      }
    }
    complete.add(directory);
    for (const path of shelf.volumes.keys())
      if (posix.dirname(path) === directory) shelf.volumes.delete(path);
    return volumes;
  }

  try {
    const entered = new Set<string>();
    for (let due = [...homes]; ; due = []) {
      due = [...new Set([...due, ...directoriesOf({ ...survey, ...shelf })])].filter(
        (one) => !entered.has(one),
      );
      if (due.length === 0) break;
      const volumes: Volume[] = [];
      for (const directory of due) {
        entered.add(directory);
        volumes.push(...(await enter(directory)));
      }
      // A file that is being written looks different under each of its names, so `files` are read first and last.
      const inQuestion = volumes.filter(({ key }) => files.includes(tidyPath(key)));
      await readInto(session, shelf, inQuestion);
      await readInto(
        session,
        shelf,
        volumes.filter((volume) => !inQuestion.includes(volume)),
      );
    }
    const changing = new Set<string>();
    for (const { volume, path, stamp } of files.flatMap((file) => shelf.volumes.get(file) ?? [])) {
      const now = await ifPresent(readVolume(session, volume));
      if (now && now.stamp !== stamp) changing.add(path);
    }
    return await work({ ...survey, ...shelf, complete, changing });
  } finally {
    for (const pool of views) await closePool(session, pool);
  }
}

/** Whether a closer look has shown that there is no such file. */
export function isMissing({ volumes, complete, unreadable }: Survey, location: string): boolean {
  return !volumes.has(location) && !unreadable.has(location) && complete.has(posix.dirname(location));
}

/** Deletes each overlay before the layers below it, and through a pool that lists it, which so learns of it. */
export async function deleteFiles(
  session: Session,
  survey: Survey,
  files: readonly string[],
  onDeleted: (volume: VolumeFacts) => void = () => undefined,
): Promise<void> {
  const height = (path: string): number => chainOf(survey, [path]).length;
  for (const path of files.toSorted((a, b) => height(b) - height(a))) {
    const facts = survey.volumes.get(path);
    if (!facts) continue;
    const listed = await ifPresent(session.call("volumeLookupByPath", { path }));
    await ifPresent(session.call("volumeDelete", { volume: listed ?? facts.volume }));
    onDeleted(facts);
  }
}
