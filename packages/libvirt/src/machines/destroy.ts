import {
  type Destroyed,
  DriverError,
  describeError,
  isDriverError,
  type MachineRequest,
  retry,
} from "@spindrift/core";
import type { Client } from "../client.ts";
import { powerOff, readDefinition } from "../domains.ts";
import { ifPresent, Undefine, type Volume } from "../rpc/index.ts";
import { findAll, parseXml, type XmlElement } from "../xml.ts";
import { domainOf } from "./identity.ts";
import { closeEntry, openEntry } from "./journal.ts";
import { readStored } from "./marks.ts";
import { confirmUsers } from "./users.ts";
import { deleteVolume, diskSource, findVolume, showVolume, type VolumeName } from "./volumes.ts";

function undefineFlags({ attributes: { type } }: XmlElement): number {
  // Other hypervisors refuse these two.
  const qemuOnly = type === "kvm" || type === "qemu" ? Undefine.nvram | Undefine.checkpoints : 0;
  return Undefine.managedSave | Undefine.snapshots | qemuOnly;
}

/** For steps that are safe to repeat, and that no caller could repeat once the domain is gone. */
function insist(client: Client, { signal }: MachineRequest, step: () => Promise<unknown>): Promise<unknown> {
  return retry(step, {
    clock: client.context.clock,
    signal,
    timeoutMs: Infinity,
    maxAttempts: 4,
    shouldRetry: ({ kind }) => kind === "passing" || kind === "outcome-unknown",
  });
}

/** Which of the volumes made for a domain can go, and what stays of those and of its other disks. */
async function sortStorage(
  client: Client,
  uuid: string,
  names: readonly VolumeName[],
  disks: readonly XmlElement[],
  request: MachineRequest,
): Promise<{ doomed: VolumeName[]; kept: string[] }> {
  const isAt = (disk: XmlElement, { name }: VolumeName): boolean =>
    diskSource(disk)?.endsWith(`/${name}`) ?? false;
  const outliving = disks
    .filter((disk) => diskSource(disk) && !names.some((name) => isAt(disk, name)))
    .map((disk) => ({ disk, user: `disk ${diskSource(disk)}` }));
  const named = outliving.filter(({ disk }) => disk.attributes.device !== "cdrom");
  const kept = [...new Set(named.map(({ user }) => user))];
  const doomed: VolumeName[] = [];

  const findVolumes = async (): Promise<Volume[]> => {
    const found = await Promise.all(names.map((name) => findVolume(client.host(), name, request)));
    return found.filter((volume) => volume !== undefined);
  };
  const listed = await findVolumes();
  if (listed.length === 0) return { doomed, kept };
  const users = await confirmUsers(client, listed, { uuid, outliving }, request);
  const opaque = outliving.find(({ disk }) => users.isOpaque(disk));
  // The refresh drops a volume whose file was deleted by hand.
  for (const volume of await findVolumes()) {
    const user = await users.of(volume);
    if (user) kept.push(`volume ${showVolume(volume)}, which ${user} uses`);
    // The disk that took this volume's place is likely to be an overlay of it.
    else if (opaque && !disks.some((disk) => isAt(disk, volume)))
      kept.push(`volume ${showVolume(volume)}, which ${opaque.user} may use`);
    else doomed.push({ pool: volume.pool, name: volume.name });
  }
  return { doomed, kept };
}

/** However it is interrupted, the volumes are listed somewhere: in the definition, or in the journal. */
export async function destroy(client: Client, request: MachineRequest): Promise<Destroyed> {
  const host = client.host();
  const domain = domainOf(request.machine);
  const definition = await ifPresent(readDefinition(host, domain, request));
  if (!definition) return {};
  const { mark, volumes: names } = readStored(definition);
  // Only a running domain's document shows whole backing chains, so it is read before the power goes.
  const live = await ifPresent(host.call("domainGetXml", { domain }, request));
  const disks = [definition, ...(live ? [parseXml(live)] : [])].flatMap((document) =>
    findAll(document, "devices/disk"),
  );
  await powerOff(host, domain, request);
  const { doomed, kept } = await sortStorage(client, domain.uuid, names, disks, request);

  const undefine = (): Promise<unknown> =>
    ifPresent(host.call("domainUndefine", { domain, flags: undefineFlags(definition) }, request));
  async function clear(): Promise<void> {
    for (const volume of doomed) await deleteVolume(host, volume, request);
    await closeEntry(host, domain.uuid, request);
  }

  if (
    !mark ||
    doomed.length === 0 ||
    !(await openEntry(client, { uuid: domain.uuid, mark, volumes: doomed }, request))
  ) {
    await clear();
    await undefine();
    return { kept };
  }
  // The domain goes first, or a kill would leave one without its disks that passes for finished.
  await insist(client, request, undefine);
  await insist(client, request, clear).catch((cause: unknown) => {
    if (!isDriverError(cause)) throw cause;
    const message = `${domain.name} is gone, but its volumes may stay: ${describeError(cause)}`;
    throw new DriverError("fatal", message, { hint: "Run the destroy again to remove them.", cause });
  });
  return { kept };
}
