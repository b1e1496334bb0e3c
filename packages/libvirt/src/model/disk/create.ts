// Making the volumes of disks that a domain does not have yet. One that exists is used as it is.
import { posix } from "node:path";
import { DriverError } from "@spindrift/core";
import { ifPresent, type Pool } from "../../api/rpc/index.ts";
import type { Hypervisor } from "../../functions/define.ts";
import { volumeXml } from "../../functions/volumes.ts";
import type { DomainArgs } from "../domain/declaration.ts";
import { type Directories, refresh, withDirectories } from "../pool/directories.ts";
import { findVolumeAt, runningPool, type VolumeFacts } from "../pool/read.ts";
import { MIB } from "../values.ts";
import type { Home, PlacedDisk } from "./declaration.ts";

export type NewDisk = PlacedDisk & { readonly home: Home };

/** Refuses, before anything is written, a disk that cannot be made as declared. */
export function checkNewDisk({ declared, home, volume, format }: NewDisk, args: DomainArgs): void {
  if (volume) return;
  const { image, backing_store_path: backing, overlay_image: overlay } = declared;
  const refuse = (problem: string, hint: string): never => {
    throw new DriverError("unsupported", `Disk ${declared.name ?? home.name}: ${problem}`, { hint });
  };
  const seeding = {
    seed: args.seed ?? true,
    install: args.install,
    pub_key: args.pub_key,
    priv_key: args.priv_key,
  };
  const asked = Object.entries(seeding).flatMap(([key, value]) => (value ? [key] : []));
  if (image && asked.length > 0) {
    refuse(
      `${asked.join(", ")} would put a Salt minion into the image, which is not supported`,
      "Set seed: False (it defaults to True) and leave out install and the keys to use the image as it is, or create the machine from a cloud profile, which installs a minion over SSH.",
    );
  }
  if (image && !image.startsWith("/")) {
    refuse(
      "image must be an absolute path on the hypervisor",
      "Copy it there first, with virt.volume_define and virt.volume_upload.",
    );
  }
  if (image && backing) refuse("image and backing_store_path cannot both be given", "Choose one.");
  if (overlay && !image) refuse("overlay_image needs an image", "Give one, or leave overlay_image out.");
  if (overlay && format !== "qcow2") refuse(`an overlay cannot have the format ${format}`, "Use qcow2.");
  if ("pool" in home && !image && !backing && !declared.size) {
    refuse(`the pool ${home.pool} has no volume ${home.name}`, "Give a size or an image to make it.");
  }
}

async function findImage(
  hypervisor: Hypervisor,
  directories: Directories,
  path: string,
): Promise<VolumeFacts> {
  if (!(await findVolumeAt(hypervisor, path))) await directories.open(posix.dirname(path));
  const image = await findVolumeAt(hypervisor, path);
  if (!image) throw new DriverError("not-found", `There is no image ${path} on ${hypervisor.host.label}`);
  return image;
}

async function fill(
  hypervisor: Hypervisor,
  directories: Directories,
  pool: Pool,
  disk: NewDisk,
): Promise<void> {
  const { host } = hypervisor;
  const { declared, format } = disk;
  const { name } = disk.home;
  const path = declared.image ?? declared.backing_store_path;
  const base = path ? await findImage(hypervisor, directories, path) : undefined;
  const capacity = Math.max((declared.size ?? 0) * MIB, base?.capacity ?? 0);
  if (capacity === 0) {
    throw new DriverError("fatal", `Disk ${declared.name ?? name}: ${disk.location} does not exist`, {
      hint: "Give a size or an image to make it.",
    });
  }
  hypervisor.progress(`making ${name}`);
  if (base && declared.image && !declared.overlay_image) {
    const xml = volumeXml({ name, format, capacity: base.capacity });
    const volume = await host.slowCall("volumeCreateXmlFrom", { pool, xml, source: base.volume }, hypervisor);
    if (capacity > base.capacity) await hypervisor.call("volumeResize", { volume, capacity });
    return;
  }
  const backing = base && { path: base.path, format: declared.backing_store_format ?? base.format };
  await hypervisor.call("volumeCreateXml", { pool, xml: volumeXml({ name, format, capacity, backing }) });
}

async function make(hypervisor: Hypervisor, directories: Directories, disk: NewDisk): Promise<void> {
  const { home } = disk;
  const pool =
    "pool" in home ? await runningPool(hypervisor, home.pool) : await directories.make(home.directory);
  if ("pool" in home) await refresh(hypervisor, pool);
  const existing = await ifPresent(hypervisor.call("volumeLookupByName", { pool, name: home.name }));
  if (!existing) await fill(hypervisor, directories, pool, disk);
}

export async function makeDisks(hypervisor: Hypervisor, disks: readonly NewDisk[]): Promise<void> {
  if (disks.length === 0) return;
  await withDirectories(hypervisor, async (directories) => {
    for (const disk of disks) await make(hypervisor, directories, disk);
  });
}
