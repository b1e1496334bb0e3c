// libvirt touches a file only through a pool. A directory that has none gets a transient one for a moment.
import { randomUUID } from "node:crypto";
import { describeError } from "@spindrift/core";
import { ErrorCode, hasCode, type Pool } from "../../api/rpc/index.ts";
import type { Session } from "../../api/session.ts";
import { closePool, directoryPoolXml, listPools, poolStopped, tidyPath } from "./read.ts";
import { tryRefresh } from "./refresh.ts";

/** A flag for starting a pool: make its directory first. */
export const WITH_BUILD = 1;

export interface Directories {
  /** Brings a directory's files into view. Undefined if it does not exist, or its pool is stopped. */
  open(directory: string): Promise<Pool | undefined>;
  /** The same, for a directory to write in: it is made if need be. */
  make(directory: string): Promise<Pool>;
}

const poolXml = (path: string): string => directoryPoolXml(`spindrift-${randomUUID()}`, path);

/** Makes libvirt notice files that it did not make. It cannot while a volume is being copied. */
export async function refresh(session: Session, pool: Pool): Promise<void> {
  if (await tryRefresh(session.host, pool, session)) return;
  session.context.log.warn(`The pool ${pool.name} was not refreshed: libvirt is building a volume in it`);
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

  async function open(directory: string): Promise<Pool | undefined> {
    if (poolAt(directory)?.active === false) return undefined;
    try {
      return await enter(directory, 0);
    } catch (error) {
      if (hasCode(error, ErrorCode.system) && error.message.includes("No such file")) return undefined;
      throw error;
    }
  }

  try {
    return await work({ open, make: (directory) => enter(directory, WITH_BUILD) });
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
    session.context.log.warn(`${directory} is kept: ${describeError(error)}`);
  } finally {
    await session.call("poolUndefine", { pool });
  }
}
