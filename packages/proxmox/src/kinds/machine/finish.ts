import { DriverError, type Machine, type MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { grow, parametersFor, writeSettings } from "../../model/config.ts";
import { type Guest, toMachine, withGuest } from "../../model/guests.ts";
import { boardFirst } from "../../model/machine-type.ts";
import { switchPower } from "../../model/power.ts";
import { words } from "../../model/properties.ts";
import { isDiskSlot } from "../../model/volumes.ts";
import { edits, resizesOf, valuesOf } from "./shared/edits.ts";
import { renewEfiDisk } from "./shared/efi.ts";
import { setHa } from "./shared/ha.ts";
import { migrate } from "./shared/host.ts";
import { movesOf } from "./shared/moves.ts";
import { moveDisks } from "./shared/storage.ts";
import type { Spec } from "./spec.ts";

type Request = MachineSpecRequest<Spec> & { readonly start: boolean };

/** Each step does what the guest still lacks, and says whether it wrote. */
type Step = (client: Client, request: Request, guest: Guest) => Promise<boolean>;

const reachHost: Step = async (client, request, guest) => {
  const planned = guest.notes.stamp?.to;
  const { host } = request.spec;
  const target = planned && host && host !== "auto" ? host : planned;
  if (!target || target === guest.node || guest.status !== "stopped") return false;
  await migrate(client, request, guest, target);
  return true;
};

const setBoard: Step = async (client, request, guest) => {
  const all = valuesOf(edits(guest, request.spec));
  // The machine type also decides what a new EFI disk is filled with.
  const values = all.machine && all.efidisk0 ? { machine: all.machine } : boardFirst(all);
  await writeSettings(client, request, guest, values);
  return Object.keys(values).length > 0;
};

const configure: Step = async (client, request, guest) => {
  const { spec } = request;
  const { stamp } = guest.notes;
  const all = edits(guest, spec);
  if (all.some(({ field }) => field === "unprivileged")) {
    throw new DriverError(
      "fatal",
      `\`unprivileged\` of ${guest.name} is not as declared, and cannot be changed`,
      {
        hint: "A clone keeps its source's. Correct the profile, or use another source and --replace.",
      },
    );
  }
  const possible = all.filter(({ needs }) => needs !== "replace");
  const settled = stamp?.owes || stamp?.to ? { ...stamp, owes: undefined, to: undefined } : stamp;
  const cipassword = words(stamp?.owes).includes("cipassword") ? spec.cipassword : undefined;
  const values = {
    ...parametersFor(guest, spec, possible, settled),
    ...(cipassword !== undefined && { cipassword }),
  };
  await writeSettings(client, request, guest, values);
  return Object.keys(values).length > 0;
};

const placeDisks: Step = async (client, request, guest) => {
  const moves = movesOf(guest, request.spec).filter(
    ({ needs }) => !needs || (needs === "restart" && guest.status === "stopped"),
  );
  await moveDisks(client, request, moves);
  return moves.length > 0;
};

const growDisks: Step = async (client, request, guest) => {
  const small = resizesOf(guest, request.spec).filter(({ from = 0, to }) => from < to);
  await grow(client, request, guest, small);
  return small.length > 0;
};

const start: Step = async (client, request, guest) => {
  if (!request.start || guest.status === "running") return false;
  await switchPower(client, request, "start");
  return true;
};

const manage: Step = async (client, request, guest) => {
  if (request.spec.ha === undefined || request.spec.ha === guest.haManaged) return false;
  await setHa(client, request, guest, request.spec);
  return true;
};

export function unfinished(client: Client, request: MachineSpecRequest<Spec>): Promise<string[]> {
  return withGuest(client, request, async ({ notes, config }) => [
    ...words(notes.stamp?.owes),
    ...Object.keys(request.spec.parameters).filter((slot) => isDiskSlot(slot) && config[slot] === undefined),
  ]);
}

export async function finish(client: Client, request: Request): Promise<Machine> {
  const steps = [reachHost, setBoard, renewEfiDisk, configure, placeDisks, growDisks, start, manage];
  for (;;) {
    // A view of the guest serves one step after another, until one of them writes.
    const finished = await withGuest(client, request, async (guest) => {
      for (const step of [...steps]) {
        const wrote = await step(client, request, guest);
        steps.shift();
        if (wrote) return undefined;
      }
      return guest;
    });
    if (finished) return toMachine(client, finished, request.signal);
  }
}
