// What a destroy does with each disk, interface and address of a VM. The plan and the destroy both ask here.
import { DriverError, flag, type JsonObject, type Operation, type Part } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../../api/client.ts";
import { groupOf, idIn, nameOf, same } from "../../../api/ids.ts";
import type { Disk, Vm, VmDisk } from "../../../api/wire.ts";
import { type Lock, lockOn, readLocks } from "../../../model/locks.ts";
import { interfaceIdsOf, machineIdOf, type Network } from "../../../model/machine.ts";
import { ownerOf } from "../../../model/tags.ts";
import { readNetwork } from "../../../model/vm.ts";
import type { Settings } from "../../../settings.ts";
import type { Spec } from "../spec.ts";
import { ifAnswered } from "./findings.ts";
import { findDisk, holdersOf, isShared, volumesOf } from "./volumes.ts";

export const destroyArgs = z.object({ delete_vhd: flag.optional(), delete_data_disks: flag.optional() });
type DestroyArgs = z.output<typeof destroyArgs>;

export interface Terms extends Operation {
  readonly args: JsonObject;
  readonly keep?: readonly Part[] | undefined;
  readonly successor?: Spec | undefined;
}

/** Something that a VM holds, as Azure has it now. */
export interface Attachment {
  readonly kind: "disk" | "blob" | "interface" | "address";
  readonly id: string;
  /** Whether it is set to be deleted with the VM or, for an address, with its interface. */
  readonly automatic: boolean;
  readonly note: string | undefined;
  /** A disk's entry in the VM. */
  readonly entry?: VmDisk;
  /** An address's interface. */
  readonly parent?: string;
  /** For an address: Salt names those that it makes after their IP configuration, and deletes no other. */
  readonly madeBySalt?: boolean;
}

export interface Fate extends Attachment {
  readonly goes: boolean;
  readonly disk?: Disk | undefined;
}

/** A VM with all that decides its destroy. */
export interface Estate {
  readonly vm: Vm;
  readonly network: Network;
  readonly locks: readonly Lock[];
  /** Interfaces come before their addresses. */
  readonly fates: readonly Fate[];
}

const isDelete = (option: string | null | undefined): boolean => same(option, "Delete");

export function diskIdOf(client: Client, vm: Vm, { managedDisk, name }: VmDisk): string | undefined {
  // Azure gives a new VM's disk its id only once the disk has been made.
  return managedDisk?.id ?? (name ? idIn(client.group(groupOf(vm.id)), "disks", name) : undefined);
}

export function attachmentsOf(client: Client, vm: Vm, network: Network): Attachment[] {
  const { storageProfile, networkProfile } = vm.properties;
  const entries = [storageProfile?.osDisk ?? [], storageProfile?.dataDisks ?? []].flat();
  const disks = entries.flatMap((entry): Attachment[] => {
    const role = entry === storageProfile?.osDisk ? "OS disk" : "data disk";
    if (entry.vhd?.uri) return [{ kind: "blob", id: entry.vhd.uri, automatic: false, note: role }];
    const id = diskIdOf(client, vm, entry);
    const note = entry.diffDiskSettings ? `ephemeral ${role}` : role;
    const automatic = isDelete(entry.deleteOption) || Boolean(entry.diffDiskSettings);
    return id ? [{ kind: "disk", id, automatic, note, entry }] : [];
  });
  const interfaces = (networkProfile?.networkInterfaces ?? []).flatMap(({ id, properties }): Attachment[] => {
    const ips = network.interfaces.get(id.toLowerCase())?.properties.ipConfigurations ?? [];
    const addresses = ips.flatMap(({ name, properties: { publicIPAddress: address } }): Attachment[] =>
      address
        ? [
            {
              kind: "address",
              id: address.id,
              automatic: isDelete(address.properties?.deleteOption),
              note: network.addresses.get(address.id.toLowerCase())?.properties.ipAddress ?? undefined,
              parent: id,
              madeBySalt: same(name, nameOf(address.id)),
            },
          ]
        : [],
    );
    const note = ips.flatMap((ip) => ip.properties.privateIPAddress ?? []).join(", ") || undefined;
    return [{ kind: "interface", id, automatic: isDelete(properties?.deleteOption), note }, ...addresses];
  });
  return [...disks, ...interfaces];
}

/** As a plan shows it: its name, and its group too if that is not the VM's. */
export function shownId(vm: Vm, { kind, id }: Pick<Attachment, "kind" | "id">): string {
  if (kind === "blob") return id;
  return same(groupOf(id), groupOf(vm.id)) ? nameOf(id) : `${groupOf(id).toLowerCase()}/${nameOf(id)}`;
}

export const label = ({ kind, id }: Attachment): string => `${kind} ${kind === "blob" ? id : nameOf(id)}`;

export const keepsOsDisk = ({ cleanup_disks, cleanup_vhds }: Settings): boolean =>
  cleanup_disks === false || cleanup_vhds === false;

export const deletesDataDisks = ({ cleanup_disks, cleanup_data_disks }: Settings): boolean =>
  cleanup_disks === true && cleanup_data_disks === true;

function diskGoes(
  settings: Settings,
  args: DestroyArgs,
  vm: Vm,
  one: Attachment,
  disk: Disk | undefined,
): boolean {
  const { cleanup_disks, cleanup_vhds } = settings;
  const { entry, automatic } = one;
  if (cleanup_disks === false) return false;
  if (entry === vm.properties.storageProfile?.osDisk)
    return (
      args.delete_vhd ?? (!keepsOsDisk(settings) && (automatic || Boolean(cleanup_disks && cleanup_vhds)))
    );
  // A data disk's own option is no request to delete it, since spindrift once set that on every volume.
  if (!(args.delete_data_disks ?? deletesDataDisks(settings))) return false;
  const own = !same(entry?.createOption, "Attach") || same(disk && ownerOf(disk), machineIdOf(vm));
  return own || automatic || Boolean(cleanup_disks && args.delete_data_disks);
}

/** What keeps a part whatever the settings say. */
function reasonToKeep(
  client: Client,
  { vm, locks }: Pick<Estate, "vm" | "locks">,
  one: Attachment,
  disk: Disk | undefined,
  { keep, successor }: Terms,
): string | undefined {
  const others = disk ? holdersOf(disk).filter((id) => !same(id, vm.id)) : [];
  if (others.length > 0) return `used by ${others.map(nameOf).join(", ")}`;
  if (disk && isShared(disk)) return "shared";
  // A disk that was there first can keep the VM from making its own of that name.
  if (disk && !disk.managedBy && !one.entry?.managedDisk?.id) return "never attached";
  const lock = lockOn(locks, one.id);
  if (lock) return `locked by ${lock.name}`;
  const volumes = successor ? volumesOf(client, vm.name, successor) : [];
  if (volumes.some(({ attach, id }) => attach && same(id, one.id))) return "the new VM attaches it";
  return keep?.some(({ kind, id }) => kind === one.kind && same(id, shownId(vm, one)))
    ? "as planned"
    : undefined;
}

export async function readEstate(client: Client, vm: Vm, terms: Terms): Promise<Estate> {
  const { settings } = client;
  const { data: args } = destroyArgs.safeParse(terms.args);
  if (!args) throw new DriverError("fatal", "delete_vhd and delete_data_disks are true or false");
  const network = await readNetwork(client, interfaceIdsOf(vm), terms);
  const attachments = attachmentsOf(client, vm, network);
  const ids = [vm.id, ...attachments.flatMap(({ kind, id }) => (kind === "blob" ? [] : id))];
  const [locks = [], disks] = await Promise.all([
    ifAnswered(client, `the locks on ${vm.name}`, readLocks(client, ids, terms)),
    Promise.all(
      attachments.map(({ id, entry }) =>
        entry && !entry.diffDiskSettings
          ? ifAnswered(client, `the disk ${nameOf(id)}`, findDisk(client, id, terms))
          : undefined,
      ),
    ),
  ]);

  const fates: Fate[] = [];
  function isWanted(one: Attachment, disk: Disk | undefined, given: DestroyArgs): boolean {
    if (one.kind === "disk") return diskGoes(settings, given, vm, one, disk);
    if (one.kind === "interface") return one.automatic || settings.cleanup_interfaces;
    const freed = fates.some(({ id, goes }) => goes && id === one.parent);
    return freed && (one.automatic || (settings.cleanup_interfaces && one.madeBySalt === true));
  }
  for (const [index, one] of attachments.entries()) {
    const disk = disks[index];
    // An ephemeral disk lives on the host, and ends with the VM.
    const doomed = Boolean(one.entry?.diffDiskSettings);
    const wanted = isWanted(one, disk, args);
    const reason = wanted && !doomed ? reasonToKeep(client, { vm, locks }, one, disk, terms) : undefined;
    const note = [one.note, reason].filter(Boolean).join(", ") || undefined;
    fates.push({ ...one, disk, note, goes: doomed || (wanted && reason === undefined) });
  }
  return { vm, network, locks, fates };
}

export const goes = (fates: readonly Fate[], id: string | undefined): boolean =>
  fates.some((fate) => fate.goes && same(fate.id, id));

/** Those of `attachments` that Azure would delete with the VM, although they are not meant to go. */
export function atRisk(attachments: readonly Attachment[], fates: readonly Fate[]): Attachment[] {
  return attachments.filter(
    ({ id, automatic, parent }) =>
      automatic && !goes(fates, id) && (parent === undefined || goes(fates, parent)),
  );
}
