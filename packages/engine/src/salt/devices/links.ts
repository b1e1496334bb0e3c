import { isDeepStrictEqual } from "node:util";
import type { Device } from "@spindrift/config";
import type { Diagnostic } from "@spindrift/core";
import { closeClient, openClient } from "../../runtime/providers/connect.ts";
import type { Session } from "../../runtime/session.ts";
import { stopOnErrors } from "../../runtime/settings/diagnostics.ts";
import type { Link } from "../job/endpoint.ts";
import { checkDevice } from "./settings.ts";

export interface DeviceLink extends Link {
  readonly warnings: readonly Diagnostic[];
}

interface Slot {
  readonly id: string;
  readonly settings: Device["settings"]["values"];
  readonly link: Promise<DeviceLink>;
  /** The calls that have used it and not yet ended. */
  readonly users: Set<object>;
}

/** One connection for each device, which lasts for as long as the device's settings stay the same. */
export interface DeviceLinks {
  open(device: Device, user: object): Promise<DeviceLink>;
  /** A call has ended. */
  leave(user: object): Promise<void>;
  /** Connections that fit none of these devices are closed, once no call uses them. */
  keepOnly(devices: ReadonlyMap<string, Device>): Promise<void>;
  /** The devices that have one. */
  ids(): string[];
  /** How many devices have one. */
  count(): number;
  close(): Promise<void>;
}

export function createLinks(session: Session): DeviceLinks {
  const slots = new Map<string, Slot[]>();
  const used = new Map<object, Set<Slot>>();
  let wanted: Map<string, Device> | undefined;

  const fits = (slot: Slot, device: Device | undefined): boolean =>
    isDeepStrictEqual(slot.settings, device?.settings.values);
  const isCurrent = (slot: Slot): boolean =>
    wanted ? fits(slot, wanted.get(slot.id)) : slots.get(slot.id)?.at(-1) === slot;

  function forget(slot: Slot): void {
    const others = slots.get(slot.id)?.filter((other) => other !== slot) ?? [];
    if (others.length > 0) slots.set(slot.id, others);
    else slots.delete(slot.id);
  }

  async function closeAll(doomed: readonly Slot[]): Promise<void> {
    doomed.forEach(forget);
    // Whoever asked for a connection that failed to open has had its error.
    const opened = await Promise.allSettled(doomed.map(({ link }) => link));
    await Promise.all(opened.map((one) => one.status === "fulfilled" && closeClient(session, one.value)));
  }
  const sweep = (among: readonly Slot[]): Promise<void> =>
    closeAll(among.filter((slot) => slot.users.size === 0 && !isCurrent(slot)));

  return {
    open(device, user) {
      const { id, settings } = device;
      if (device.unlisted && !wanted?.has(id)) wanted?.set(id, device);
      const existing = slots.get(id)?.find((slot) => fits(slot, device));
      const slot = existing ?? {
        id,
        settings: settings.values,
        link: connect(session, device),
        users: new Set(),
      };
      if (!existing) {
        slots.set(id, [...(slots.get(id) ?? []), slot]);
        slot.link.catch(() => forget(slot));
      }
      slot.users.add(user);
      used.set(user, (used.get(user) ?? new Set<Slot>()).add(slot));
      return slot.link;
    },
    leave(user) {
      const own = [...(used.get(user) ?? [])];
      used.delete(user);
      for (const slot of own) slot.users.delete(user);
      return sweep([...new Set(own.map(({ id }) => id))].flatMap((id) => slots.get(id) ?? []));
    },
    keepOnly(devices) {
      wanted = new Map(devices);
      return sweep([...slots.values()].flat());
    },
    ids: () => [...slots.keys()],
    count: () => slots.size,
    close: () => closeAll([...slots.values()].flat()),
  };
}

async function connect(session: Session, device: Device): Promise<DeviceLink> {
  const driver = await session.loader.load(device.driver);
  const { settings, limits, diagnostics } = checkDevice(session, driver, device);
  stopOnErrors(session.masker, diagnostics);
  return { ...(await openClient(session, device.id, { driver, settings, limits })), warnings: diagnostics };
}
