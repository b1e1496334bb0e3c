import { type CreateRequest, DriverError, isDriverError, type Machine } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { Define, type Domain, type Host, ifPresent, type Volume } from "../../api/rpc/index.ts";
import {
  append,
  element,
  ensure,
  remove,
  serializeXml,
  setAttributes,
  setText,
  valueAt,
  type XmlElement,
} from "../../api/xml.ts";
import { embedStored } from "../../model/domain/metadata.ts";
import { findDomain } from "../../model/domain/power.ts";
import {
  deleteVolume,
  findVolume,
  type Storage,
  showVolume,
  type VolumeName,
  volumeXml,
} from "../../model/volume/create.ts";
import { ensureUploaded, imageDigest } from "../../model/volume/image-file.ts";
import { withEntry } from "../../model/volume/journal.ts";
import { readExisting } from "./list.ts";
import { uuidFor } from "./shared/identity.ts";
import { checkName, type Plan, type PlannedDisk, planMachine } from "./shared/plan.ts";
import { buildSeed } from "./shared/seed.ts";
import { type Spec, sourceOf } from "./spec.ts";

type Request = CreateRequest<Spec>;

/** A volume to make, and the disk that will use it. */
interface Job {
  readonly name: string;
  readonly storage: Storage;
  readonly format: string;
  readonly disk: XmlElement;
  make(name: string): Promise<Volume>;
}

async function makeDisk(
  client: Client,
  planned: PlannedDisk,
  name: string,
  request: Request,
): Promise<Volume> {
  const host = client.host();
  const { from, storage, format, capacity } = planned;
  const { pool } = storage;
  const source = "volume" in from ? from : await ensureUploaded(client, storage, from, request);
  const wanted = { name, format, capacity, owner: source.owner };
  if (planned.overlay) {
    return host.call(
      "volumeCreateXml",
      { pool, xml: volumeXml(storage, { ...wanted, backing: source }) },
      request,
    );
  }
  request.progress(`copying ${source.volume.name}`);
  // A block volume can be made at its full size. A copied file comes out as large as its source.
  const xml = volumeXml(
    storage,
    storage.holds === "block" ? wanted : { ...wanted, capacity: source.capacity },
  );
  const volume = await host.slowCall("volumeCreateXmlFrom", { pool, xml, source: source.volume }, request);
  if (storage.holds === "file" && capacity > source.capacity)
    await host.call("volumeResize", { volume, capacity }, request);
  return volume;
}

function jobsFor(client: Client, { disks, seed }: Plan, uuid: string, request: Request): Job[] {
  // The UUID makes the names ours alone, so whatever holds one is from an earlier attempt at this create.
  const stem = `${request.name.replace(/^\W|[^\w.-]/g, "_").slice(0, 64)}-${uuid.replaceAll("-", "").slice(0, 12)}`;
  const jobs = disks.map(
    (planned): Job => ({
      ...planned,
      name: `${stem}-${valueAt(planned.disk, "target/@dev")}.${planned.format}`,
      make: (name) => makeDisk(client, planned, name, request),
    }),
  );
  if (!seed) return jobs;
  const make = async (name: string): Promise<Volume> => {
    const host = client.host();
    const data = buildSeed({ uuid, name: request.name, keys: seed.keys, userdata: request.spec.userdata });
    const from = disks[0]?.from;
    const owner = from && "volume" in from ? from.owner : undefined;
    const xml = volumeXml(seed.storage, { name, format: "raw", capacity: data.length, owner });
    const volume = await host.call("volumeCreateXml", { pool: seed.storage.pool, xml }, request);
    await host.upload(volume, [data], request);
    return volume;
  };
  return [...jobs, { ...seed, name: `${stem}-seed.iso`, format: "raw", make }];
}

/** By path and not by pool and name, because AppArmor grants QEMU only the paths in a definition. */
function pointDisk({ disk, storage, format }: Job, path: string): void {
  setAttributes(disk, { type: storage.holds });
  for (const child of ["source", "backingStore", "auth"]) remove(disk, child);
  setAttributes(ensure(disk, "driver"), { name: "qemu", type: format });
  append(disk, element("source", storage.holds === "file" ? { file: path } : { dev: path }));
}

function findByUuid(host: Host, uuid: string, request: Request): Promise<Domain | undefined> {
  return ifPresent(host.call("domainLookupByUuid", { uuid }, request));
}

/** The journal's lease is never renewed, so during a long copy another run may take our volumes for leftovers. */
async function requireVolumes(host: Host, volumes: readonly VolumeName[], request: Request): Promise<void> {
  for (const volume of volumes) {
    if (await findVolume(host, volume, request)) continue;
    throw new DriverError(
      "passing",
      `The new volume ${showVolume(volume)} was removed before it was put to use`,
    );
  }
}

/** libvirt refuses a name that belongs to another UUID, so of two runs at once only one gets through. */
async function define(host: Host, definition: XmlElement, uuid: string, request: Request): Promise<Domain> {
  const flags = request.spec.validate_xml ? Define.validate : 0;
  try {
    return await host.call("domainDefineXml", { xml: serializeXml(definition), flags }, request);
  } catch (error) {
    if (!isDriverError(error, "outcome-unknown")) throw error;
    // If this look fails too the outcome is still unknown, and the first error is the one that says so.
    const [look] = await Promise.allSettled([findByUuid(host, uuid, request)]);
    if (look.status === "fulfilled" && look.value) return look.value;
    throw error;
  }
}

export async function create(client: Client, request: Request): Promise<Machine> {
  const host = client.host();
  const { name, mark } = request;
  const uuid = uuidFor(request.token);
  checkName(name);
  const [earlier, namesake] = await Promise.all([
    findByUuid(host, uuid, request),
    findDomain(host, name, request),
  ]);
  if (earlier) return readExisting(client, earlier, request);
  if (namesake) throw new DriverError("conflict", `A domain named ${name} already exists on ${host.label}`);

  const plan = await planMachine(client, request);
  const { definition } = plan;
  const jobs = jobsFor(client, plan, uuid, request);
  const volumes = jobs.map((job) => ({ pool: job.storage.pool.name, name: job.name }));
  setText(ensure(definition, "name"), name);
  setText(ensure(definition, "uuid"), uuid);
  const from = plan.disks[0]?.from;
  const content =
    from && "version" in from
      ? { digest: await imageDigest(client, from, request.signal), version: from.version }
      : undefined;
  embedStored(definition, { mark, source: sourceOf(request.spec).value, content, volumes });

  const domain = await withEntry(client, { uuid, mark, volumes }, request, async () => {
    for (const volume of volumes) await deleteVolume(host, volume, request);
    for (const job of jobs) {
      const volume = await job.make(job.name);
      pointDisk(job, await host.call("volumeGetPath", { volume }, request));
    }
    await requireVolumes(host, volumes, request);
    return define(host, definition, uuid, request);
  });
  return readExisting(client, domain, request);
}
