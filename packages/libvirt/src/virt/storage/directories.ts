// libvirt touches a file only through a pool. A directory that has none gets a transient one for a moment.
import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { describeError } from "@spindrift/core";
import { outwaitCopies, tryRefresh } from "../../refresh.ts";
import { ErrorCode, hasCode, type Pool } from "../../rpc/index.ts";
import { element, serializeXml } from "../../xml.ts";
import type { Hypervisor } from "../hypervisor.ts";
import { type DomainFiles, findVolumeAt, isFile, listPools, poolStopped, tidyPath } from "./catalogue.ts";

/** A flag for starting a pool: make its directory first. */
export const WITH_BUILD = 1;

export interface Directories {
  /** Brings a directory's files into view. Undefined if it does not exist, or its pool is stopped. */
  open(directory: string): Promise<Pool | undefined>;
  /** The same, for a directory to write in: it is made if need be. */
  make(directory: string): Promise<Pool>;
}

function poolXml(path: string): string {
  const name = element("name", {}, `spindrift-${randomUUID()}`);
  return serializeXml(
    element("pool", { type: "dir" }, name, element("target", {}, element("path", {}, path))),
  );
}

/** Makes libvirt notice files that it did not make. It cannot while a volume is being copied. */
export async function refresh(hypervisor: Hypervisor, pool: Pool): Promise<void> {
  if (await tryRefresh(hypervisor.host, pool, hypervisor)) return;
  hypervisor.context.log.warn(`The pool ${pool.name} was not refreshed: libvirt is building a volume in it`);
}

export async function withDirectories<Result>(
  hypervisor: Hypervisor,
  work: (directories: Directories) => Promise<Result>,
): Promise<Result> {
  const { host, context } = hypervisor;
  const known = await listPools(hypervisor);
  const opened = new Map<string, Pool>();
  const transient: Pool[] = [];
  const poolAt = (directory: string) => known.find(({ path }) => path === tidyPath(directory));

  async function enter(directory: string, flags: number): Promise<Pool> {
    const path = tidyPath(directory);
    const existing = poolAt(path);
    if (existing && !existing.active) throw poolStopped(existing.pool.name);
    let pool = opened.get(path);
    if (pool) return pool;
    pool = existing?.pool ?? (await hypervisor.call("poolCreateXml", { xml: poolXml(path), flags }));
    opened.set(path, pool);
    if (existing) await refresh(hypervisor, pool);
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
    for (const pool of transient) {
      // On the connection's signal, so that an interrupted run tidies up too.
      await host.call("poolDestroy", { pool }, { signal: context.signal }).catch((error: unknown) => {
        context.log.warn(`The temporary pool ${pool.name} is left on ${host.label}: ${describeError(error)}`);
      });
    }
  }
}

/** Opens the directory of every disk and of every layer below one, so that no overlay or link goes unseen. */
export async function revealLayers(
  hypervisor: Hypervisor,
  directories: Directories,
  domains: readonly DomainFiles[],
): Promise<void> {
  const files = new Set(domains.flatMap(({ disks }) => disks).filter(isFile));
  for (const file of files) {
    const pool = await directories.open(posix.dirname(file));
    let volume = await findVolumeAt(hypervisor, file);
    if (pool && !volume) {
      // The pool may have been too busy to refresh, and this may be an overlay that it has yet to see.
      const { host } = hypervisor;
      await outwaitCopies(
        host,
        async () => (await tryRefresh(host, pool, hypervisor)) || undefined,
        hypervisor,
      );
      volume = await findVolumeAt(hypervisor, file);
    }
    const below = volume?.backing?.path;
    if (below && isFile(below)) files.add(below);
  }
}

/** Removes a directory if it is empty and is no pool's. */
export async function removeDirectory(hypervisor: Hypervisor, directory: string): Promise<void> {
  if ((await listPools(hypervisor)).some(({ path }) => path === directory)) return;
  const pool = await hypervisor.call("poolDefineXml", { xml: poolXml(directory) });
  try {
    await hypervisor.call("poolDelete", { pool });
  } catch (error) {
    if (!hasCode(error, ErrorCode.system)) throw error;
    hypervisor.context.log.warn(`${directory} is kept: ${describeError(error)}`);
  } finally {
    await hypervisor.call("poolUndefine", { pool });
  }
}
