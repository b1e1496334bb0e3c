import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import {
  type Addresses,
  DriverError,
  hasErrorCode,
  isDriverError,
  type MachineRequest,
  untilAborted,
} from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { hasCode } from "../../api/errors.ts";
import * as wire from "../../api/wire.ts";
import { configuredAddresses, sortAddresses, usable, within } from "../../model/addresses.ts";
import { type Guest, guestPath, requireSame } from "../../model/guests.ts";
import { macsOf } from "../../model/properties.ts";
import type { Spec } from "./spec.ts";

export async function addresses(
  client: Client,
  request: MachineRequest & { readonly spec?: Spec },
): Promise<Addresses> {
  const { machine, signal } = request;
  const wish = request.spec?.address;
  if (wish?.fixed) return sortAddresses([wish.fixed.replace(/\/.*/, "")]);
  const ignored = within(wish?.ignored ?? []);
  const wanted = (address: string): boolean =>
    !ignored(address) && (!wish || wish.protocol === `ipv${isIP(address)}`);
  if (wish?.useDns) return sortAddresses((await untilAborted(resolve(machine.name), signal)).filter(wanted));

  const guest = await requireSame(client, request);
  const configured = configuredAddresses(guest).filter(wanted);
  if (configured.length > 0 && !wish?.askGuest) return sortAddresses(configured);
  try {
    return sortAddresses((await askGuest(client, guest, signal)).filter(wanted));
  } catch (error) {
    if (hasCode(error, "not-running", "absent")) return sortAddresses([]);
    if (!isDriverError(error, "unsupported")) throw error;
    if (!wish) return sortAddresses([]);
    const remedy =
      guest.type === "qemu"
        ? "`agent: 1` (with the guest agent installed), `ipconfig0`"
        : "an address in `net0`";
    throw new DriverError(
      "unsupported",
      `Proxmox cannot tell the address of ${guest.name}: ${error.message}`,
      {
        hint: `Set ${remedy}, \`ip_address\` or \`use_dns\`.`,
        cause: error,
      },
    );
  }
}

async function resolve(name: string): Promise<string[]> {
  try {
    return (await lookup(name, { all: true })).map(({ address }) => address);
  } catch (error) {
    if (hasErrorCode(error, "ENOTFOUND", "ENODATA", "EAI_AGAIN")) return [];
    throw error;
  }
}

/** Only interfaces that Proxmox gave the guest count, which leaves out `docker0` and its kin. */
async function askGuest({ api }: Client, guest: Guest, signal: AbortSignal): Promise<string[]> {
  if (guest.status !== "running") return [];
  const found =
    guest.type === "qemu"
      ? await api.get(guestPath(guest, "agent", "network-get-interfaces"), wire.agentInterfaces, signal)
      : await api.get(guestPath(guest, "interfaces"), wire.interfaces, signal);
  return usable(
    macsOf(guest.config)
      .flatMap((mac) =>
        (found ?? []).filter((nic) => (nic["hardware-address"] ?? nic.hwaddr)?.toUpperCase() === mac),
      )
      .flatMap((nic) => nic["ip-addresses"]?.map((entry) => entry["ip-address"]) ?? [nic.inet, nic.inet6]),
  );
}
