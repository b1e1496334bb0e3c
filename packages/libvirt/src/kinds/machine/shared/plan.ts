// Works out, by reading alone, what a create will make. Whatever would refuse it is found here.

import { DriverError, type SpecRequest } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { DomainState, type Host, ifPresent, type Volume } from "../../../api/rpc/index.ts";
import { find, findAll, remove, valueAt, type XmlElement } from "../../../api/xml.ts";
import { findDomain, isHibernated, readDefinition, stateOf } from "../../../model/domain/power.ts";
import { resize } from "../../../model/hardware/size.ts";
import { capabilities } from "../../../model/host.ts";
import { isPrivate } from "../../../model/usage/refs.ts";
import {
  describeSource,
  diskSource,
  findVolume,
  openStorage,
  type Source,
  type Storage,
} from "../../../model/volume/create.ts";
import { type ImageFile, inspectImageFile } from "../../../model/volume/image-file.ts";
import type { Spec } from "../spec.ts";
import { connectInterface, forgetIdentity, hasEfi, imageDefinition, setHypervisor } from "./definition.ts";
import { addSeedDisk, isSeedDisk, publicKeys } from "./seed.ts";

type Request = SpecRequest<Spec>;

export interface PlannedDisk {
  /** Its element in the definition. */
  readonly disk: XmlElement;
  readonly from: Source | ImageFile;
  readonly storage: Storage;
  readonly overlay: boolean;
  readonly format: string;
  readonly capacity: number;
}

export interface Plan {
  readonly definition: XmlElement;
  readonly disks: readonly PlannedDisk[];
  readonly seed:
    | { readonly disk: XmlElement; readonly storage: Storage; readonly keys: readonly string[] }
    | undefined;
}

interface Origin {
  readonly definition: XmlElement;
  readonly disks: readonly Pick<PlannedDisk, "disk" | "from">[];
  readonly needsSeed: boolean;
}

const REFRESH = "If it was copied into a pool's folder, run virsh pool-refresh.";

function findDiskVolume(
  host: Host,
  disk: XmlElement,
  request: Request,
): Promise<Volume | undefined> | undefined {
  const { pool, volume, file, dev } = find(disk, "source")?.attributes ?? {};
  if (pool && volume) return findVolume(host, { pool, name: volume }, request);
  const path = file ?? dev;
  return path ? ifPresent(host.call("volumeLookupByPath", { path }, request)) : undefined;
}

async function baseDisk(host: Host, base: string, disk: XmlElement, request: Request): Promise<Source> {
  const refuse = (why: string, hint: string): DriverError =>
    new DriverError("unsupported", `Cannot clone the disk ${diskSource(disk)} of ${base}: ${why}`, { hint });
  if (find(disk, "encryption") ?? find(disk, "source/encryption"))
    throw refuse("it is encrypted", "Use a base with plain disks.");
  const volume = await findDiskVolume(host, disk, request);
  if (!volume) throw refuse("it is not a file or block volume in any running pool", REFRESH);
  const source = await describeSource(host, volume, request);
  const declared = valueAt(disk, "driver/@type") ?? source.format;
  // libvirt would convert by what the bytes look like, and a guest can make a raw disk look like anything.
  if (declared !== source.format) {
    throw refuse(
      `the domain calls it ${declared} and its pool calls it ${source.format}`,
      "Correct the domain, or run virsh pool-refresh.",
    );
  }
  return source;
}

async function fromBase(host: Host, name: string, request: Request): Promise<Origin> {
  const base = await findDomain(host, name, request);
  if (!base) throw new DriverError("not-found", `The base_domain ${name} does not exist on ${host.label}`);
  const definition = await readDefinition(host, base, request);
  const own = findAll(definition, "devices/disk").filter((disk) => isPrivate(disk) && diskSource(disk));
  if (own.length > 0 && (await stateOf(host, base, request)) !== DomainState.off) {
    const hint = "Shut it down: a copy of a disk in use is corrupt.";
    throw new DriverError("fatal", `The base_domain ${name} is running`, { hint });
  }
  if (own.length > 0 && (await isHibernated(host, base, request))) {
    const hint = "Start it and shut it down: its disks are as it left them, in mid-write.";
    throw new DriverError("fatal", `The base_domain ${name} is hibernated`, { hint });
  }
  const disks = await Promise.all(
    own.map(async (disk) => ({ disk, from: await baseDisk(host, name, disk, request) })),
  );
  // With its base's seed a clone would take its base's name.
  const needsSeed = findAll(definition, "devices/disk").some(isSeedDisk);
  remove(definition, "devices/disk", isSeedDisk);
  forgetIdentity(definition);
  const { efi, vm_type } = request.spec;
  if (efi !== undefined && efi !== hasEfi(definition)) {
    throw new DriverError(
      "fatal",
      `efi is ${efi}, but a clone boots as ${name} does, ${efi ? "without" : "with"} UEFI`,
      {
        hint: "Leave efi out, or use another base_domain.",
      },
    );
  }
  setHypervisor(definition, vm_type);
  return { definition, disks, needsSeed };
}

async function poolImage(host: Host, image: string, request: Request): Promise<Source> {
  const cut = image.indexOf("/");
  const pool = cut > 0 ? image.slice(0, cut) : (request.spec.pool ?? "default");
  const name = image.slice(cut + 1);
  const volume = await (cut === 0
    ? ifPresent(host.call("volumeLookupByPath", { path: image }, request))
    : findVolume(host, { pool, name }, request));
  if (!volume) {
    const where = cut === 0 ? "any pool" : `the pool ${pool}`;
    const hint = `${REFRESH} For a file on this machine, set image_file instead.`;
    throw new DriverError("not-found", `The image ${image} is not in ${where} on ${host.label}`, { hint });
  }
  return { ...(await describeSource(host, volume, request)), owner: undefined };
}

async function fromImage(client: Client, request: Request): Promise<Origin> {
  const { image, image_file = "" } = request.spec;
  const from = await (image
    ? poolImage(client.host(), image, request)
    : inspectImageFile(client.context.resolvePath(image_file)));
  const definition = imageDefinition(request.spec, await capabilities(client, request));
  return {
    definition,
    disks: findAll(definition, "devices/disk").map((disk) => ({ disk, from })),
    needsSeed: true,
  };
}

async function planDisk(
  host: Host,
  { disk, from }: Origin["disks"][number],
  gibibytes: number | undefined,
  request: Request,
): Promise<PlannedDisk> {
  const { pool, base_domain, clone_strategy = base_domain ? "full" : "quick" } = request.spec;
  const storage = await openStorage(host, pool ?? ("volume" in from ? from.volume.pool : "default"), request);
  if (storage.holds === "block" && !("volume" in from)) {
    throw new DriverError("unsupported", `Cannot upload image_file to the block pool ${storage.pool.name}`, {
      hint: "Put the image in a directory pool, and name it with image.",
    });
  }
  const capacity = gibibytes === undefined ? from.capacity : gibibytes * 2 ** 30;
  if (capacity < from.capacity) {
    const least = Math.ceil(from.capacity / 2 ** 30);
    throw new DriverError("fatal", `A disk_size of ${gibibytes} GiB would cut the disk short`, {
      hint: `Set it to ${least} or more.`,
    });
  }
  // As in Salt, a base's raw disk is always copied.
  const overlay =
    clone_strategy === "quick" && storage.holds === "file" && !(base_domain && from.format === "raw");
  const format = overlay || (storage.holds === "file" && from.format !== "raw") ? "qcow2" : "raw";
  return { disk, from, storage, overlay, format, capacity };
}

export async function planMachine(client: Client, request: Request): Promise<Plan> {
  const host = client.host();
  const { spec } = request;
  const origin = await (spec.base_domain
    ? fromBase(host, spec.base_domain, request)
    : fromImage(client, request));
  const { definition } = origin;
  resize(definition, spec);
  connectInterface(definition, spec);
  const networks = findAll(definition, "devices/interface/source").flatMap(
    ({ attributes }) => attributes.network ?? [],
  );
  await Promise.all(networks.map((name) => host.call("networkLookupByName", { name }, request)));
  if (spec.disk_size !== undefined && origin.disks.length === 0) {
    throw new DriverError("fatal", `disk_size is set, but ${spec.base_domain} has no disk to grow`);
  }
  const disks = await Promise.all(
    origin.disks.map((disk, index) =>
      planDisk(host, disk, index === 0 ? spec.disk_size : undefined, request),
    ),
  );

  const keys = publicKeys(spec, client.context);
  if (!origin.needsSeed && keys.length === 0 && !spec.userdata?.length)
    return { definition, disks, seed: undefined };
  const storage = disks[0]?.storage ?? (await openStorage(host, spec.pool ?? "default", request));
  return { definition, disks, seed: { disk: addSeedDisk(definition), storage, keys } };
}

export function checkName(name: string): void {
  if (name === "" || /[/\p{Cc}]/u.test(name)) {
    throw new DriverError("fatal", `libvirt does not allow the name ${JSON.stringify(name)}`, {
      hint: "Leave out slashes and control characters.",
    });
  }
}
