// Removing a domain with those of its disks that nothing else needs.
import { posix } from "node:path";
import { DriverError, type JsonObject } from "@spindrift/core";
import { namesOf } from "../../aliases.ts";
import { powerOff, readDefinition, readDocuments } from "../../domains.ts";
import { readStored, type Stored } from "../../machines/marks.ts";
import { type Domain, ifPresent, Undefine } from "../../rpc/index.ts";
import { find, findAll, type XmlElement } from "../../xml.ts";
import type { Hypervisor } from "../hypervisor.ts";
import {
  findVolumeAt,
  isFile,
  listDomainFiles,
  listPools,
  listVolumes,
  locate,
  type PoolFacts,
  poolStopped,
  usersByLocation,
  type VolumeFacts,
} from "../storage/catalogue.ts";
import { type Directories, revealLayers, withDirectories } from "../storage/directories.ts";
import { isRemovable } from "./disks.ts";

export interface Removal {
  readonly domain: Domain;
  readonly removables: boolean;
  readonly deleted: readonly string[];
  /** The reason, by location. */
  readonly kept: Readonly<Record<string, string>>;
}

/** Returns what spindrift has stored on a domain that may be removed. */
export async function refuseProtected(hypervisor: Hypervisor, domain: Domain): Promise<Stored> {
  const stored = readStored(await readDefinition(hypervisor.host, domain, hypervisor));
  if (!stored.mark?.split(" ").includes("protect=1")) return stored;
  throw new DriverError("denied", `Domain ${domain.name} is protected`, {
    hint: "Set protect: false for it in its map or profile, and apply that first.",
  });
}

export async function undefine(hypervisor: Hypervisor, domain: Domain): Promise<void> {
  const qemu = (await hypervisor.call("connectGetType", {})) === "QEMU";
  // Other drivers refuse the flags that they have no use for.
  const flags =
    Undefine.managedSave | (qemu ? Undefine.snapshots | Undefine.nvram | Undefine.checkpoints : 0);
  await hypervisor.call("domainUndefine", { domain, flags });
}

/** What must be read while the domain is as we found it: a transient one goes with its power. */
interface Holdings {
  readonly domain: Domain;
  readonly madeForIt: Stored["volumes"];
  readonly pools: readonly PoolFacts[];
  /** By location. */
  readonly drives: ReadonlyMap<string, XmlElement>;
}

async function readHoldings(hypervisor: Hypervisor, domain: Domain): Promise<Holdings> {
  const { volumes: madeForIt } = await refuseProtected(hypervisor, domain);
  const pools = await listPools(hypervisor);
  const drives = new Map<string, XmlElement>();
  for (const document of await readDocuments(hypervisor.host, domain, hypervisor)) {
    for (const drive of findAll(document, "devices/disk")) {
      const location = locate(find(drive, "source"), pools);
      if (location) drives.set(location, drive);
    }
  }
  return { domain, madeForIt, pools, drives };
}

/** Without `directories` it only reads, and so must take a file outside every pool on trust. */
async function sortDisks(
  hypervisor: Hypervisor,
  { domain, madeForIt, pools, drives }: Holdings,
  removables: boolean,
  directories?: Directories,
): Promise<Removal> {
  if (drives.size === 0) return { domain, removables, deleted: [], kept: {} };
  const domains = await listDomainFiles(hypervisor, pools);
  const own = { name: domain.name, disks: [...drives.keys()], bootFiles: [] };
  if (directories) await revealLayers(hypervisor, directories, [own, ...domains]);

  // A file that is being written looks different under each of its names, so watch for that too.
  async function readStamps(): Promise<Map<string, string | undefined>> {
    const stamps = new Map<string, string | undefined>();
    for (const path of directories ? own.disks.filter(isFile) : [])
      stamps.set(path, (await findVolumeAt(hypervisor, path))?.stamp);
    return stamps;
  }
  const before = await readStamps();
  const volumes = await listVolumes(hypervisor, directories ? await listPools(hypervisor) : pools);
  const after = await readStamps();
  const users = usersByLocation(
    domains.filter(({ name }) => name !== domain.name),
    volumes,
  );

  function reasonToKeep(
    location: string,
    drive: XmlElement,
    volume: VolumeFacts | undefined,
  ): string | undefined {
    if (isRemovable(drive.attributes.device)) {
      // A cloud-init seed is a CD too, but it is this machine's alone.
      const seed = madeForIt.some(
        ({ pool, name }) => pool === volume?.volume.pool && name === volume.volume.name,
      );
      if (!removables && !seed) return "removable media";
    } else if (find(drive, "shareable") || find(drive, "readonly")) return "shareable or read-only";
    for (const name of volume ? namesOf(volume, volumes) : [location]) {
      const alias = name === location ? "" : `, as ${name}`;
      const others = users.get(name);
      if (others) return `used by ${others.join(", ")}${alias}`;
      const overlay = volumes.find(({ backing }) => backing?.path === name);
      if (overlay) return `the backing store of ${overlay.path}${alias}`;
    }
    if (before.get(location) !== after.get(location)) return "something else is writing to it";
    if (volume) {
      const type = pools.find(({ pool }) => pool.name === volume.volume.pool)?.type ?? "";
      return ["iscsi", "iscsi-direct", "mpath", "scsi"].includes(type)
        ? `a volume of a pool of type ${type}`
        : undefined;
    }
    const stopped = pools.find(({ path, active }) => !active && path === posix.dirname(location));
    if (stopped) throw poolStopped(stopped.pool.name);
    return isFile(location) ? undefined : "not a file or a volume";
  }

  const deleted: string[] = [];
  const kept: Record<string, string> = {};
  for (const [location, drive] of drives) {
    const volume = volumes.find(({ path }) => path === location);
    const reason = reasonToKeep(location, drive, volume);
    if (reason) kept[location] = reason;
    else if (volume || !directories) deleted.push(location);
  }
  return { domain, removables, deleted, kept };
}

export async function planRemoval(
  hypervisor: Hypervisor,
  domain: Domain,
  removables: boolean,
): Promise<Removal> {
  return sortDisks(hypervisor, await readHoldings(hypervisor, domain), removables);
}

export function describeRemoval({ domain, deleted, kept }: Removal): JsonObject {
  return { [domain.name]: { stopped: domain.id >= 0, undefined: true, deleted, kept } };
}

/** The definition goes last: it is how a run that was cut short finds the remaining disks. */
export function removeDomain(
  hypervisor: Hypervisor,
  { domain, removables, deleted }: Removal,
): Promise<Removal> {
  return withDirectories(hypervisor, async (directories) => {
    const holdings = await readHoldings(hypervisor, domain);
    await powerOff(hypervisor.host, domain, hypervisor);
    const removal = await sortDisks(
      hypervisor,
      holdings,
      removables,
      deleted.length > 0 ? directories : undefined,
    );
    for (const path of removal.deleted) {
      const found = await findVolumeAt(hypervisor, path);
      if (found) await ifPresent(hypervisor.call("volumeDelete", { volume: found.volume }));
    }
    // A transient domain went with its power.
    await ifPresent(undefine(hypervisor, domain));
    return removal;
  });
}
