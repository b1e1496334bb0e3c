// libvirt will delete a volume from under an overlay or another domain, so we look first. That takes a
// call for each domain and volume on the host.
import { posix } from "node:path";
import { describeError, isDriverError, type Operation } from "@spindrift/core";
import { mapperNames } from "../aliases.ts";
import type { Client } from "../client.ts";
import { readDocuments } from "../domains.ts";
import { openEnd, sourcesBelow } from "../layers.ts";
import { mapLimited } from "../limit.ts";
import { outwaitCopies, tryRefresh } from "../refresh.ts";
import { ErrorCode, type Host, hasCode, ifPresent, ListPools, type Pool, type Volume } from "../rpc/index.ts";
import { findAll, parseXml, valueAt, type XmlElement } from "../xml.ts";
import { showSource, showVolume } from "./volumes.ts";

/** A `<disk>`, and what to call whoever needs its layers. */
export interface Claim {
  readonly disk: XmlElement;
  readonly user: string;
}

/** A domain that is being destroyed. Only those of its disks that outlive it count. */
export interface Leaving {
  readonly uuid: string;
  readonly outliving: readonly Claim[];
}

export interface Users {
  /**
   * Who uses one of a machine's volumes. Its name holds part of the machine's UUID, so any path that ends in
   * that name is taken to lead to it: libvirt would not tell us about a linked directory.
   */
  of(volume: Volume): Promise<string | undefined>;
  /** Whether this disk may rest on layers that neither its document nor a pool shows. */
  isOpaque(disk: XmlElement): boolean;
}

interface Folder {
  readonly pool: Pool;
  readonly path: string | undefined;
  readonly holdsFiles: boolean;
}

interface Listed {
  readonly volume: Volume;
  readonly backing: string | undefined;
}

interface Survey {
  readonly claims: readonly Claim[];
  readonly folders: readonly Folder[];
  /** By path. */
  readonly volumes: ReadonlyMap<string, Listed>;
}

const tidy = (path: string | undefined): string | undefined => path && posix.resolve("/", path);

/** Undefined if the pool has stopped or gone since it was listed. */
async function ifRunning<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasCode(error, ErrorCode.noPool, ErrorCode.wrongState)) return undefined;
    throw error;
  }
}

async function readClaims(host: Host, leaving: Leaving | undefined, request: Operation): Promise<Claim[]> {
  const domains = await host.call("listAllDomains", {}, request);
  const others = domains.filter(({ uuid }) => uuid !== leaving?.uuid);
  const claims = await mapLimited(others, async (domain) => {
    const documents = (await ifPresent(readDocuments(host, domain, request))) ?? [];
    const disks = documents.flatMap((document) => findAll(document, "devices/disk"));
    return disks.map((disk) => ({ disk, user: `domain ${domain.name}` }));
  });
  return [...(leaving?.outliving ?? []), ...claims.flat()];
}

async function readFolders(host: Host, request: Operation): Promise<Folder[]> {
  const pools = await host.call("listAllPools", { flags: ListPools.active }, request);
  const folders = await mapLimited(pools, async (pool) => {
    const text = await ifPresent(host.call("poolGetXml", { pool }, request));
    if (!text) return [];
    const xml = parseXml(text);
    const holdsFiles = ["dir", "fs", "netfs"].includes(xml.attributes.type ?? "");
    return [{ pool, path: tidy(valueAt(xml, "target/path")), holdsFiles }];
  });
  return folders.flat();
}

async function readVolumes(
  host: Host,
  folders: readonly Folder[],
  request: Operation,
): Promise<Survey["volumes"]> {
  const lists = await mapLimited(folders, ({ pool }) =>
    ifRunning(host.call("listAllVolumes", { pool }, request)),
  );
  const found = new Map<string, Listed>();
  await mapLimited(
    lists.flatMap((list) => list ?? []),
    async (volume) => {
      try {
        const xml = parseXml(await host.call("volumeGetXml", { volume }, request));
        const backing = tidy(valueAt(xml, "backingStore/path"));
        found.set(tidy(valueAt(xml, "target/path")) ?? volume.key, { volume, backing });
      } catch (error) {
        // It has been deleted since the listing, or behind libvirt's back.
        if (!hasCode(error, ErrorCode.noVolume, ErrorCode.noPool, ErrorCode.system)) throw error;
      }
    },
  );
  return found;
}

/** The paths of the layers that only a pool can tell us more about, from the top down. */
function layersToProbe(disk: XmlElement, { folders, volumes }: Omit<Survey, "claims">): string[] {
  const { file, dev, pool, volume } = openEnd(disk)?.attributes ?? {};
  const folder = folders.find((each) => each.pool.name === pool)?.path ?? pool;
  const top = tidy(file ?? dev ?? (volume && `${folder}/${volume}`));
  const layers = new Set(top ? [top] : []);
  // A set's loop also visits what is added during it, and visits nothing twice.
  for (const layer of layers) layers.add(volumes.get(layer)?.backing ?? layer);
  return [...layers];
}

function usersIn(host: Host, survey: Survey, request: Operation): Users {
  const users = new Map<string, string>();
  const note = (path: string | undefined, user: string): void => {
    if (path) users.set(posix.basename(path), user);
  };
  for (const { disk, user } of survey.claims) {
    for (const source of sourcesBelow(disk)) note(showSource(source), user);
  }
  for (const { volume, backing } of survey.volumes.values()) note(backing, `volume ${showVolume(volume)}`);
  return {
    async of(volume) {
      const names = [volume.name, ...mapperNames(await host.call("volumeGetPath", { volume }, request))];
      return names.map((name) => users.get(posix.basename(name))).find(Boolean);
    },
    isOpaque: (disk) => layersToProbe(disk, survey).some((layer) => !survey.volumes.has(layer)),
  };
}

/** Only reads, and so misses an overlay that no domain's document shows and that its pool has not noticed. */
export async function findUsers(host: Host, request: Operation): Promise<Users> {
  const [claims, folders] = await Promise.all([
    readClaims(host, undefined, request),
    readFolders(host, request),
  ]);
  return usersIn(host, { claims, folders, volumes: await readVolumes(host, folders, request) }, request);
}

/** False if the pool is busy. */
async function refresh(client: Client, pool: Pool, request: Operation): Promise<boolean> {
  try {
    return (await ifRunning(tryRefresh(client.host(), pool, request))) ?? true;
  } catch (error) {
    if (!isDriverError(error, "denied")) throw error;
    client.context.log.warn(
      `The pool ${pool.name} was not refreshed, so a new overlay in it may go unseen: ${describeError(error)}`,
    );
    return true;
  }
}

/**
 * For just before `doomed` are deleted. libvirt stops a pool whose refresh fails, so only those that matter
 * are refreshed: the volumes' own, and those that hold a layer of a disk. A busy one is waited for only if it
 * does not list such a layer, or every destroy would queue behind every copy.
 */
export function confirmUsers(
  client: Client,
  doomed: readonly Volume[],
  leaving: Leaving | undefined,
  request: Operation,
): Promise<Users> {
  const host = client.host();
  async function look(): Promise<Users | undefined> {
    const [claims, folders] = await Promise.all([
      readClaims(host, leaving, request),
      readFolders(host, request),
    ]);
    const untried = new Set(folders.filter(({ holdsFiles }) => holdsFiles));
    const busy = new Set<string | undefined>();
    // A refresh may reveal a layer in yet another pool.
    for (let volumes: Survey["volumes"] | undefined; ; ) {
      const known = { folders, volumes: volumes ?? new Map<string, Listed>() };
      const layers = claims.flatMap(({ disk }) => layersToProbe(disk, known));
      const homes = new Set<string | undefined>(layers.map((layer) => posix.dirname(layer)));
      const due = [...untried].filter(
        ({ pool, path }) => homes.has(path) || doomed.some((volume) => volume.pool === pool.name),
      );
      if (volumes && due.length === 0) {
        const hidden = layers.some((layer) => !known.volumes.has(layer) && busy.has(posix.dirname(layer)));
        if (!hidden) return usersIn(host, { claims, ...known }, request);
        request.progress("waiting for a busy pool, which may hold an overlay");
        return undefined;
      }
      await mapLimited(due, async (folder) => {
        untried.delete(folder);
        if (!(await refresh(client, folder.pool, request))) busy.add(folder.path);
      });
      volumes = await readVolumes(host, folders, request);
    }
  }
  return outwaitCopies(host, look, request);
}
