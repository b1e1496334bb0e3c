// What Proxmox asks of the login that makes a guest, after qemu-server's and pve-container's own checks.
import type { Config } from "../../../api/wire.ts";
import { parseProperties, words } from "../../../model/properties.ts";
import { isDiskSlot, ownerOf, storageOf, volumeIn } from "../../../model/volumes.ts";
import type { Draft, Reference } from "../shared/preview.ts";
import { creationParameters } from "../spec.ts";

/** Stands for the new guest, on which rights come from `/vms` or from its pool. */
export const GUEST = "guest";
/** Stands for a bridge's SDN zone in a path. */
export const ZONE = "{zone}";

export type Right = readonly [privilege: string, path: string];

export interface Need {
  readonly key: string | undefined;
  /** Any one of them will do. With none, only root@pam may. */
  readonly anyOf: readonly Right[];
}

/** Every one of these needs is to be met. */
type Rights = readonly (readonly Right[])[];

const ROOT_ONLY: Rights = [[]];
const right = (privilege: string, path = GUEST): Rights => [[[privilege, path]]];

const VM_SETTINGS: readonly (readonly [RegExp, Rights])[] = [
  [/^(cores|cpu|cpulimit|cpuunits|numa\d*|smp|sockets|vcpus)$/, right("VM.Config.CPU")],
  [/^(memory|balloon|shares|allow-ksm)$/, right("VM.Config.Memory")],
  [
    /^(acpi|hotplug|kvm|machine|scsihw|smbios1|tablet|vga|watchdog|(audio|rng|serial|usb|hostpci)\d+)$/,
    right("VM.Config.HWType"),
  ],
  [/^(boot|bootdisk|vmstatestorage|virtiofs\d+)$/, right("VM.Config.Disk")],
  [/^net\d+$/, right("VM.Config.Network")],
  [/^freeze$/, right("VM.PowerMgmt")],
  [/^startup$/, right("Sys.Modify", "/")],
  [
    /^(ci(custom|password|type|user|upgrade)|nameserver|searchdomain|sshkeys|ipconfig\d+)$/,
    [
      [
        ["VM.Config.Cloudinit", GUEST],
        ["VM.Config.Network", GUEST],
      ],
    ],
  ],
  [
    /^(args|affinity|arch|hookscript|hugepages|keephugepages|ivshmem|parallel\d|spice_enhancements|vmgenid|amd-sev|intel-tdx|lock)$/,
    ROOT_ONLY,
  ],
];
const CONTAINER_SETTINGS: readonly (readonly [RegExp, Rights])[] = [
  [/^(cores|cpulimit|cpuunits)$/, right("VM.Config.CPU")],
  [/^(memory|swap)$/, right("VM.Config.Memory")],
  [/^(rootfs|mp\d+)$/, right("VM.Config.Disk")],
  [/^(net\d+|nameserver|searchdomain|hostname)$/, right("VM.Config.Network")],
  [/^(dev\d+|hookscript)$/, ROOT_ONLY],
];

/** `release` is such as 8.4. Without it, the rules that differ between versions are left out. */
export function needsOf(draft: Draft, release: number | undefined): Need[] {
  const { spec, type, source, written, disks } = draft;
  const needs: Need[] = [];
  const add = (key: string | undefined, rights: Rights): void =>
    void needs.push(...rights.map((anyOf) => ({ key, anyOf })));
  const space = (storage: string | undefined): Rights =>
    storage ? right("Datastore.AllocateSpace", `/storage/${storage}`) : [];

  // The mark is kept in the guest's notes, which are among its options.
  for (const privilege of ["VM.Allocate", "VM.Audit", "VM.Config.Options"]) add(undefined, right(privilege));
  if (spec.ha) add("ha", right("Sys.Console", "/"));
  // No later plan could compare the group without it.
  if (spec.ha && spec.haGroup !== undefined) add("ha_group", right("Sys.Audit", "/"));
  if (source) {
    add("clone_from", right("VM.Clone", `/vms/${source.vmid}`));
    for (const [key, value] of Object.entries(source.config))
      if ((release ?? 0) >= 8) add("clone_from", [...bridgeRights(key, value), ...deviceRights(key, value)]);
    if ((release ?? 0) >= 9.2) add("clone_from", cpuRights(source.config.cpu, release));
  } else if (type === "qemu") add("storage", space(spec.storage));
  else {
    add(undefined, right("VM.Config.Network"));
    const restoring = creationParameters(spec, type).restore === "1";
    if ((release ?? 0) >= 9 && !restoring && isPrivileged(draft, release))
      add("unprivileged", right("Sys.Modify", "/"));
  }
  if (draft.migrates) add("host", right("VM.Migrate"));
  for (const slot of draft.reworked)
    add(slot in spec.parameters ? slot : "disk_size", right("VM.Config.Disk"));
  for (const { key, storage, use } of disks) if (use === "disk") add(key, space(storage));
  add("vmstatestorage", space(written.vmstatestorage ?? source?.config.vmstatestorage));
  for (const reference of draft.references)
    if (!/^(cicustom|hookscript)$/.test(reference.key))
      add(reference.key, volumeRights(reference, spec.vmid));

  const settings: Config = {
    ...(!source && spec.unknown),
    ...written,
    ...(type === "qemu" && spec.cipassword && { cipassword: "" }),
  };
  for (const [key, value] of Object.entries(settings)) {
    add(
      key,
      (type === "qemu" ? VM_SETTINGS : CONTAINER_SETTINGS).find(([keys]) => keys.test(key))?.[1] ?? [],
    );
    if ((release ?? 0) >= 8) add(key, bridgeRights(key, value));
    if (type === "qemu") add(key, vmValueRights(key, value, source?.config, release));
    else if (key === "features") add(key, featureRights(draft, release));
  }
  return needs;
}

function isPrivileged({ source, written }: Draft, release: number | undefined): boolean {
  const unprivileged = source ? (source.config.unprivileged ?? "0") : written.unprivileged;
  return unprivileged === undefined ? (release ?? 9) < 9 : unprivileged === "0";
}

function featureRights(draft: Draft, release: number | undefined): Rights {
  const from = parseProperties("features", draft.source?.config.features);
  const to = parseProperties("features", draft.written.features);
  const changed = [...from.keys(), ...to.keys()].filter((name) => from.get(name) !== to.get(name));
  return isPrivileged(draft, release) || changed.some((name) => name !== "nesting") ? ROOT_ONLY : [];
}

/** `inherited` is a clone's configuration, which is changed rather than created. */
function vmValueRights(
  key: string,
  value: string,
  inherited: Config | undefined,
  release: number | undefined,
): Rights {
  const old = inherited?.[key];
  if (key === "cpu") return cpuModel(value) === cpuModel(old) ? [] : cpuRights(value, release);
  if (key === "rng0" && (release ?? 9) < 8.3) return ROOT_ONLY;
  if (/^serial\d/.test(key)) return value === "socket" && (old ?? value) === value ? [] : ROOT_ONLY;
  if (/^hostpci\d/.test(key) && parseProperties(key, value).has("romfile")) return ROOT_ONLY;
  if (!isDiskSlot(key)) return deviceRights(key, value);
  const physical = parseProperties(key, value).get("volume") === "cdrom" ? right("Sys.Console", "/") : [];
  const drives = inherited ? [old, value].filter((drive) => drive !== undefined) : [];
  return [
    ...physical,
    ...drives.flatMap((drive) => {
      if (volumeIn(key, drive)?.use === "cloud-init")
        return [...right("VM.Config.Cloudinit"), ...right("VM.Config.CDROM")];
      return right(
        parseProperties(key, drive).get("media") === "cdrom" ? "VM.Config.CDROM" : "VM.Config.Disk",
      );
    }),
  ];
}

function deviceRights(key: string, value: string): Rights {
  const properties = parseProperties(key, value);
  const [host, mapping] = [properties.get("host"), properties.get("mapping")];
  const use = (path: string): Rights => right("Mapping.Use", `/mapping/${path}`);
  if (/^(usb|hostpci)\d/.test(key)) {
    if (host) return /^spice$/i.test(host) ? [] : ROOT_ONLY;
    return mapping ? use(`${key.startsWith("usb") ? "usb" : "pci"}/${mapping}`) : [];
  }
  if (/^virtiofs\d/.test(key)) return use(`dir/${properties.get("dirid")}`);
  return key === "rng0" && properties.get("source") === "/dev/hwrng" ? use("hwrng") : [];
}

const cpuModel = (value: string | undefined): string | undefined =>
  /^custom-(.+)/.exec(parseProperties("cpu", value).get("cputype") ?? "")?.[1];

function cpuRights(value: string | undefined, release: number | undefined): Rights {
  const model = cpuModel(value);
  if (!model) return [];
  const [earlier, later] = [
    ["Sys.Audit", "/nodes"],
    ["Mapping.Use", `/mapping/cpu/${model}`],
  ] as const;
  // The rule changed in an update to 9.1.
  return [(release ?? 9.1) === 9.1 ? [earlier, later] : [(release ?? 0) > 9.1 ? later : earlier]];
}

function bridgeRights(key: string, value: string): Rights {
  const net = parseProperties(key, value);
  if (!/^net\d/.test(key) || !net.has("bridge")) return [];
  const path = `/sdn/zones/${ZONE}/${net.get("bridge")}`;
  // Of a range such as 10-20, the ends are tried.
  const vlans = words(`${net.get("tag") ?? ""};${net.get("trunks") ?? ""}`.replaceAll("-", ";"));
  return vlans.length > 0
    ? vlans.flatMap((vlan) => right("SDN.Use", `${path}/${vlan}`))
    : right("SDN.Use", path);
}

/** What it takes to use a volume that exists. Without `vmid`, that is also what it takes to see it listed. */
export function volumeRights({ id, copied }: Omit<Reference, "key">, vmid?: number): Rights {
  const storage = storageOf(id);
  if (!storage) return ROOT_ONLY;
  const path = `/storage/${storage}`;
  const owner = ownerOf(id);
  const orAllocate = (...rights: Right[]): Right[] => [...rights, ["Datastore.Allocate", path]];
  if (owner && copied) return right("VM.Clone", `/vms/${owner}`);
  if (owner === vmid && owner) return [];
  if (owner) return [orAllocate(["Datastore.Audit", path]), orAllocate(["VM.Config.Disk", `/vms/${owner}`])];
  const saved = /:backup\/(?:vzdump-\w+-|vm\/|ct\/)(\d+)/.exec(id)?.[1];
  if (saved)
    return [orAllocate(["Datastore.AllocateSpace", path]), orAllocate(["VM.Backup", `/vms/${saved}`])];
  const open = /:(iso|vztmpl|import)\//.test(id);
  return [open ? orAllocate(["Datastore.Audit", path], ["Datastore.AllocateSpace", path]) : orAllocate()];
}
