// libvirt touches a file only through a pool. A directory that has none gets a transient one for a moment.
import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { describeError } from "@spindrift/core";
import { ErrorCode, hasCode, type Pool, repeat, type Session } from "../../api/index.ts";
import { element, serializeXml } from "../../api/xml.ts";
import { tidyPath } from "../paths.ts";
import { findVolumeAt, type VolumeInfo } from "../volume/read.ts";
import { listPools, poolStopped } from "./read.ts";

/** A flag for starting a pool: make its directory first. */
export const WITH_BUILD = 1;

export interface Directories {
  /** Brings a file into view. Undefined if it does not exist, or its pool is stopped. */
  find(path: string): Promise<VolumeInfo | undefined>;
  /** A pool on a directory to write in, which is made if need be. */
  make(directory: string): Promise<Pool>;
}

export function directoryPoolXml(name: string, path: string): string {
  const target = element("target", {}, element("path", {}, path));
  return serializeXml(element("pool", { type: "dir" }, element("name", {}, name), target));
}

/** Stops a transient pool of ours. On the connection's signal, so that an interrupted run tidies up too. */
export async function closePool({ host, context }: Session, pool: Pool): Promise<void> {
  await host.call("poolDestroy", { pool }, { signal: context.signal }).catch((error: unknown) => {
    context.log.warn(`The temporary pool ${pool.name} is left on ${host.label}: ${describeError(error)}`);
  });
}

const poolXml = (path: string): string => directoryPoolXml(`spindrift-${randomUUID()}`, path);

/** libvirt lists a pool as it last saw it. False if it will not look again, as it is building a volume there. */
export async function tryRefresh(session: Session, pool: Pool): Promise<boolean> {
  try {
    // Unlike other writes, this one is safe to send twice.
    const send = () => session.call("poolRefresh", { pool });
    await repeat(session, send, 3, ({ kind }) => kind === "outcome-unknown");
    return true;
  } catch (error) {
    // A lost connection is passing too, but has no number from the daemon.
    if (hasCode(error, ErrorCode.internal) && error.kind === "passing") return false;
    throw error;
  }
}

/** Makes libvirt notice files that it did not make. It cannot while a volume is being copied. */
export async function refresh(session: Session, pool: Pool): Promise<void> {
  if (await tryRefresh(session, pool)) return;
  session.warn(`The pool ${pool.name} was not refreshed: libvirt is building a volume in it`);
}

export async function withDirectories<Result>(
  session: Session,
  work: (directories: Directories) => Promise<Result>,
): Promise<Result> {
  const known = await listPools(session);
  const opened = new Map<string, Pool>();
  const transient: Pool[] = [];
  const poolAt = (directory: string) => known.find(({ path }) => path === tidyPath(directory));

  async function enter(directory: string, flags: number): Promise<Pool> {
    const path = tidyPath(directory);
    const existing = poolAt(path);
    if (existing && !existing.active) throw poolStopped(existing.pool.name);
    let pool = opened.get(path);
    if (pool) return pool;
    pool = existing?.pool ?? (await session.call("poolCreateXml", { xml: poolXml(path), flags }));
    opened.set(path, pool);
    if (existing) await refresh(session, pool);
    else transient.push(pool);
    return pool;
  }

  async function find(path: string): Promise<VolumeInfo | undefined> {
    const directory = posix.dirname(path);
    try {
      if (poolAt(directory)?.active !== false) await enter(directory, 0);
    } catch (error) {
      if (!hasCode(error, ErrorCode.system) || !error.message.includes("No such file")) throw error;
    }
    return findVolumeAt(session, path);
  }

  try {
    return await work({ find, make: (directory) => enter(directory, WITH_BUILD) });
  } finally {
    for (const pool of transient) await closePool(session, pool);
  }
}

/** Removes a directory if it is empty and is no pool's. */
export async function removeDirectory(session: Session, directory: string): Promise<void> {
  if ((await listPools(session)).some(({ path }) => path === directory)) return;
  const pool = await session.call("poolDefineXml", { xml: poolXml(directory) });
  try {
    await session.call("poolDelete", { pool });
  } catch (error) {
    if (!hasCode(error, ErrorCode.system)) throw error;
    session.warn(`${directory} is kept: ${describeError(error)}`);
  } finally {
    await session.call("poolUndefine", { pool });
  }
}
