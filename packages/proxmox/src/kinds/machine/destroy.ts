import {
  type Destroyed,
  type DestroyRequest,
  DriverError,
  flag,
  isDriverError,
  type Part,
  type PartsRequest,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, uncached } from "../../api/client.ts";
import { lockedError, perform, persist } from "../../api/tasks.ts";
import { findSame, type Guest, guestPath } from "../../model/guests.ts";
import { holds } from "../../model/permissions.ts";
import { switchPower } from "../../model/power.ts";
import { diskParts } from "./destroy/disks.ts";
import { type Membership, memberships } from "./destroy/memberships.ts";
import { ANY } from "./destroy/unlisted.ts";
import { setHa } from "./shared/ha.ts";
import type { Spec } from "./spec.ts";

export const destroyArgs = z.object({ "destroy-unreferenced-disks": flag.optional() });

function parseArgs({ args }: PartsRequest<Spec>): z.output<typeof destroyArgs> {
  const { data, error } = destroyArgs.safeParse(args);
  if (error) throw new DriverError("fatal", "destroy-unreferenced-disks must be true or false");
  return data;
}

/** Asked first, so that a guest which cannot be destroyed is not stopped either. */
async function refuseObstacles(client: Client, guest: Guest, signal: AbortSignal): Promise<void> {
  const { name, vmid, config, type, status } = guest;
  if (config.protection === "1") {
    throw new DriverError("fatal", `${name} (${vmid}) has Proxmox's protection switched on`, {
      code: "protected",
      hint: "Switch it off in the guest's options, or with the action `reconfigure protection=0`.",
    });
  }
  if (config.template === "1") {
    throw new DriverError("fatal", `${name} (${vmid}) has become a template, which clones may depend on`, {
      hint: "Remove it in Proxmox if none does.",
    });
  }
  // The lock of a hibernated virtual machine is the one that a destroy ignores.
  if (config.lock && !(type === "qemu" && config.lock === "suspended")) throw lockedError(name, config.lock);
  const asker = uncached(client);
  for (const privilege of status === "stopped" ? ["VM.Allocate"] : ["VM.Allocate", "VM.PowerMgmt"]) {
    if ((await holds(asker, privilege, `/vms/${vmid}`, signal)) !== false) continue;
    throw new DriverError(
      "denied",
      `This login cannot destroy ${name}: it lacks ${privilege} on /vms/${vmid}`,
      {
        hint: "Grant that privilege to the user and its token.",
      },
    );
  }
}

async function partsOf(client: Client, guest: Guest, request: PartsRequest<Spec>): Promise<Membership[]> {
  const { successor, signal } = request;
  const unreferenced = parseArgs(request)["destroy-unreferenced-disks"] === true;
  await refuseObstacles(client, guest, signal);
  const lists = [
    diskParts(client, guest, unreferenced, signal),
    memberships(client, guest, successor, signal),
  ];
  return (await Promise.all(lists)).flat();
}

export async function parts(client: Client, request: PartsRequest<Spec>): Promise<Part[]> {
  const found = await persist(client, request, async () => {
    const guest = await findSame(client, request);
    return guest ? partsOf(client, guest, request) : [];
  });
  return found.map(({ byId: _, ...part }) => part);
}

const among = (list: readonly Part[], { kind, id }: Part): boolean =>
  list.some((part) => part.kind === kind && part.id === id);

function refuseLoss(guest: Guest, lost: readonly Part[], why: string): void {
  if (lost.length === 0) return;
  const names = lost.map(({ kind, id }) => `${kind} ${id}`).join(", ");
  throw new DriverError("fatal", `${guest.name} was not destroyed, since ${names} would go with it, ${why}`, {
    hint: "Plan again to see what goes.",
  });
}

export async function destroy(client: Client, request: DestroyRequest<Spec>): Promise<Destroyed> {
  const { keep = [] } = request;
  const args = parseArgs(request);
  /** Kept between tries, so that none of them takes more than the first would have. */
  let first: Membership[] | undefined;

  async function vet(guest: Guest): Promise<Membership[]> {
    const all = await partsOf(client, guest, request);
    const lost = all.filter(({ fate }) => fate === "goes");
    const keepsBackups = keep.some(({ kind }) => kind.startsWith("backup"));
    const unkept = lost.filter((part) =>
      part.id === ANY ? keepsBackups && part.kind === "backup job" : among(keep, part),
    );
    refuseLoss(guest, unkept, "and was to stay");
    const earlier = first ?? lost;
    first = earlier;
    refuseLoss(
      guest,
      lost.filter((part) => part.kind === "disk" && !among(earlier, part)),
      "and was attached meanwhile",
    );
    return all;
  }

  try {
    await persist(client, request, async () => {
      const found = await findSame(client, request);
      if (!found) return;
      const all = await vet(found);
      const guest = found.status === "stopped" ? found : await switchPower(client, request, "poweroff");
      if (guest.config.digest !== found.config.digest) await vet(guest);
      const purge = !all.some(({ byId, fate }) => byId && fate === "stays");
      if (!purge) await setHa(client, request, guest, { ha: false, haGroup: undefined });
      await perform(client, request, {
        what: `destroying ${guest.name}`,
        method: "DELETE",
        path: guestPath(guest),
        parameters: { purge, ...args },
      });
    });
  } catch (failure) {
    // Someone else may have got there first.
    if (!isDriverError(failure, "not-found") || (await findSame(client, request))) throw failure;
  }
  return { details: { Destroyed: `${request.machine.name} was destroyed.` } };
}
