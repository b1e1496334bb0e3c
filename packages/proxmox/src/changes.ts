import { unescape as decode } from "node:querystring";
import { type Change, DriverError, type MachineSpecRequest, type Operation } from "@spindrift/core";
import type { Parameters } from "./api/api.ts";
import { perform } from "./api/tasks.ts";
import type { Config, GuestType } from "./api/wire.ts";
import type { Client } from "./client.ts";
import { findSources } from "./create/source.ts";
import { diskSetting, displaces, formatSize, type Resize, resizes } from "./disks.ts";
import {
  type Guest,
  guestPath,
  haId,
  hibernatedError,
  isHibernated,
  readConfig,
  withGuest,
} from "./guests.ts";
import { isWindows, withPin } from "./machine-type.ts";
import { ownText, writeNotes } from "./notes.ts";
import { formatProperties, parseProperties, satisfies, words } from "./properties.ts";
import { declaredConfig, type Spec } from "./spec.ts";
import { isDiskSlot } from "./volumes.ts";

/** What a running guest takes at once. Anything else would be left pending until its next start. */
const LIVE: Readonly<Record<GuestType, RegExp>> = {
  qemu: /^(onboot|protection|startup|cpulimit|cpuunits|hookscript)$/,
  lxc: /^(onboot|protection|startup|cpulimit|cpuunits|hookscript|cores|memory|swap)$/,
};

/** What an absent setting means, where that is not 0. */
const DEFAULTS: Readonly<Record<GuestType, Readonly<Record<string, string>>>> = {
  qemu: {
    cores: "1",
    sockets: "1",
    memory: "512",
    acpi: "1",
    kvm: "1",
    tablet: "1",
    reboot: "1",
    ciupgrade: "1",
    bios: "seabios",
    balloon: "on",
    shares: "1000",
    smp: "1",
    "allow-ksm": "1",
    migrate_downtime: "0.1",
    localtime: "by ostype",
  },
  lxc: { memory: "512", swap: "512", console: "1", tty: "2" },
};

/** A difference, with the value to write for it. */
interface Edit extends Change {
  readonly value: string;
}

function settingValue(
  key: string,
  declared: string,
  current: string | undefined,
  { type, partial }: { readonly type: GuestType; readonly partial: boolean },
): string | undefined {
  if (isDiskSlot(key)) return diskSetting(key, declared, current);
  if (key === "sshkeys")
    return decode(declared).trim() === decode(current ?? "").trim() ? undefined : declared;
  // The commas in these do not separate properties.
  if (/^(args|entrypoint|affinity|hotplug)$/.test(key)) return declared === current ? undefined : declared;
  // 1 asks for a generated id, which is what reads back.
  if (key === "vmgenid" && declared === "1" && current) return undefined;
  if (key === "nameserver" || key === "searchdomain") {
    return words(declared).join() === words(current).join() ? undefined : declared;
  }
  const have = parseProperties(key, current ?? DEFAULTS[type][key]);
  const wanted = parseProperties(key, declared);
  const isNic = /^net\d/.test(key);
  // The guest's identity stays (its MAC addresses and its UUID), and so does what an interface needs.
  const stays = (name: string): boolean =>
    key === "smbios1" ||
    (isNic && (partial || /^(model|macaddr|hwaddr|type|name|bridge|host-managed)$/.test(name)));
  const whole = new Map([...[...have].filter(([name]) => stays(name)), ...wanted]);
  if (satisfies(have, whole) && satisfies(whole, have)) return undefined;
  if (!isNic && key !== "smbios1") return declared;
  if (wanted.get("ip") === "dhcp" && !wanted.has("gw")) whole.delete("gw");
  return formatProperties(key, whole);
}

export function edits({ type, config, notes }: Pick<Guest, "type" | "config" | "notes">, spec: Spec): Edit[] {
  const wanted = { ...declaredConfig(spec, type) };
  if (wanted.machine && isWindows({ ...config, ...wanted }))
    wanted.machine = withPin(wanted.machine, config.machine);
  const found = Object.entries(wanted).flatMap(([field, declared]): Edit[] => {
    const current = config[field];
    // A clone's interface inherits the rest, and `ip_address` says nothing of the rest of `net0`.
    const partial = spec.clone !== undefined || spec.parameters[field] === undefined;
    const value = settingValue(field, declared, current, { type, partial });
    if (value === undefined) return [];
    const shown = (text: string): string | number =>
      /^\d+$/.test(text) ? Number(text) : field === "sshkeys" ? decode(text) : text;
    const fixed = field === "unprivileged" || displaces(field, current, value);
    const needs = fixed ? "replace" : LIVE[type].test(field) ? undefined : "restart";
    return [{ field, from: current === undefined ? null : shown(current), to: shown(value), needs, value }];
  });

  const tags = words(config.tags);
  const known = new Set(tags.map((tag) => tag.toLowerCase()));
  const missing = [...new Set(spec.tags)].filter((tag) => !known.has(tag.toLowerCase()));
  if (missing.length > 0) {
    const all = [...tags, ...missing];
    found.push({ field: "tags", from: tags, to: all, value: all.join(";") });
  }
  if (spec.description !== undefined && ownText(spec.description).trim() !== notes.text.trim()) {
    const text = ownText(spec.description);
    found.push({ field: "description", from: notes.text, to: text, value: writeNotes({ ...notes, text }) });
  }
  return found;
}

export function diskChanges({ type, config }: Guest, spec: Spec): Resize[] {
  return resizes(config, declaredConfig(spec, type), spec.diskSizes);
}

const sizeField = (slot: string): string => `${slot}.size`;

/** A guest's config shows what it will have at its next start. This finds declared values that it still waits for. */
async function pendingEdits(guest: Guest, spec: Spec, present: () => Promise<Config>): Promise<Edit[]> {
  const mayWait = Object.keys(declaredConfig(spec, guest.type)).some((key) => !LIVE[guest.type].test(key));
  if (guest.status === "stopped" || !mayWait) return [];
  return edits({ ...guest, config: await present() }, spec).filter(({ needs }) => needs === "restart");
}

/** A restart carries out all that is pending, whoever asked for it, and so does any write to a stopped guest. */
async function refusePendingRemoval(
  guest: Guest,
  changes: readonly Change[],
  present: () => Promise<Config>,
): Promise<void> {
  const commits = ({ field, needs }: Change): boolean =>
    guest.status === "stopped" || needs === "restart" || field.endsWith(".size");
  if (changes.some(({ needs }) => needs === "replace") || !changes.some(commits)) return;
  const [slot] =
    Object.entries(await present()).find(([key, value]) => displaces(key, value, guest.config[key])) ?? [];
  if (!slot) return;
  throw new DriverError(
    "fatal",
    `${guest.name} has a pending change that takes its disk out of ${slot}, which this update would carry out`,
    {
      hint: `Restart the guest to accept that, or undo it with the action \`reconfigure revert=${slot}\`.`,
    },
  );
}

/** The other type of guest, if that is what the files would make. */
async function otherType(
  client: Client,
  { type }: Guest,
  { spec: { technology, clone }, signal }: MachineSpecRequest<Spec>,
): Promise<GuestType | undefined> {
  if (!technology || technology === "openvz" || technology === type) return undefined;
  if (!clone?.from) return technology;
  // saltext-proxmox ignores a clone's `technology`, so it counts only if the source agrees.
  const sources = await findSources(client, clone.from, signal);
  return sources.some((source) => source.type === technology) ? technology : undefined;
}

export function diff(client: Client, request: MachineSpecRequest<Spec>): Promise<Change[]> {
  const { spec } = request;
  return withGuest(client, request, async (guest): Promise<Change[]> => {
    const other = await otherType(client, guest, request);
    // The remaining settings describe the new guest, and must not be written to this one.
    if (other) return [{ field: "technology", from: guest.type, to: other, needs: "replace" }];
    const stored = edits(guest, spec);
    let asked: Promise<Config> | undefined;
    const present = (): Promise<Config> => {
      asked ??= readConfig(client, guest, request.signal, { current: true });
      return asked;
    };
    const pending = (await pendingEdits(guest, spec, present)).filter(
      ({ field }) => !stored.some((edit) => edit.field === field),
    );
    const changes: Change[] = [...stored, ...pending].map(({ value: _, ...change }) => change);
    for (const { slot, from, to } of diskChanges(guest, spec)) {
      changes.push({
        field: sizeField(slot),
        from: from === undefined ? null : formatSize(from),
        to: formatSize(to),
        needs: from !== undefined && from > to ? "replace" : undefined,
      });
    }
    if (spec.ha !== undefined && spec.ha !== guest.haManaged)
      changes.push({ field: "ha", from: guest.haManaged, to: spec.ha });
    await refusePendingRemoval(guest, changes, present);
    return changes;
  });
}

export async function update(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly changes: readonly Change[] },
): Promise<void> {
  const { spec } = request;
  const fields = new Set(request.changes.map(({ field }) => field));
  const agreed = (guest: Guest): Config => {
    const list = edits(guest, spec).filter(({ field }) => fields.has(field));
    const fixed = list.find(({ needs }) => needs === "replace");
    if (!fixed) return valuesOf(list);
    throw new DriverError("fatal", `${fixed.field} of ${guest.name} cannot be changed in place`, {
      hint: "Plan again.",
    });
  };
  if (fields.has("machine") && fields.has("ostype"))
    await withGuest(client, request, (guest) =>
      writeSettings(client, request, guest, boardFirst(agreed(guest))),
    );
  await withGuest(client, request, (guest) => writeSettings(client, request, guest, agreed(guest)));
  await withGuest(client, request, async (guest) => {
    await grow(
      client,
      request,
      guest,
      diskChanges(guest, spec).filter(({ slot }) => fields.has(sizeField(slot))),
    );
    if (fields.has("ha")) await setHa(client, request, guest, spec);
  });
}

export function valuesOf(list: readonly Edit[]): Record<string, string> {
  return Object.fromEntries(list.map(({ field, value }) => [field, value]));
}

/** Proxmox pins the machine version when a guest becomes a Windows one, but not if the same write has `machine`. */
export function boardFirst(values: Config): Config {
  return values.machine && isWindows(values) ? { machine: values.machine } : {};
}

export async function writeSettings(
  client: Client,
  operation: Operation,
  guest: Guest,
  values: Config,
): Promise<void> {
  if (isHibernated(guest) && Object.keys(values).length > 0) throw hibernatedError(guest);
  await writeConfig(client, operation, guest, values);
}

/** Writes only if the config is still the one that was read. */
export async function writeConfig(
  client: Client,
  operation: Operation,
  guest: Guest,
  values: Parameters,
): Promise<void> {
  const keys = Object.keys(values);
  if (keys.length === 0) return;
  await perform(client, operation, {
    what: `configuring ${guest.name}`,
    // Making a disk can outlast a request, and only POST does it in a task.
    method: guest.type === "qemu" && keys.some(isDiskSlot) ? "POST" : "PUT",
    path: guestPath(guest, "config"),
    parameters: { digest: guest.config.digest, ...values },
  });
}

export async function grow(
  client: Client,
  operation: Operation,
  guest: Guest,
  disks: readonly Resize[],
): Promise<void> {
  for (const { slot, from, to } of disks) {
    if (isHibernated(guest)) throw hibernatedError(guest);
    if (from === undefined) {
      throw new DriverError("fatal", `${guest.name} has no ${slot} disk to grow`, {
        hint: "Name one of its disks under `disk_size`.",
      });
    }
    await perform(client, operation, {
      what: `growing ${slot} of ${guest.name} to ${formatSize(to)}`,
      method: "PUT",
      path: guestPath(guest, "resize"),
      parameters: { disk: slot, size: formatSize(to) },
    });
  }
}

/** The manager is asked to keep the guest as it is now, running or stopped. */
export async function setHa(
  client: Client,
  operation: Operation,
  guest: Guest,
  { ha, haGroup }: Pick<Spec, "ha" | "haGroup">,
): Promise<void> {
  if (ha === undefined || ha === guest.haManaged) return;
  const sid = haId(guest);
  const path = "/cluster/ha/resources";
  const state = guest.status === "stopped" ? "stopped" : "started";
  await perform(
    client,
    operation,
    ha
      ? { what: `putting ${guest.name} under HA`, path, parameters: { sid, state, group: haGroup } }
      : { what: `taking ${guest.name} out of HA`, method: "DELETE", path: `${path}/${sid}` },
  );
}
