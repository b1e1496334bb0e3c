import type { Machine, MachineSpecRequest } from "@spindrift/core";
import { lockedError, perform } from "./api/tasks.ts";
import { boardFirst, diskChanges, edits, grow, setHa, valuesOf, writeSettings } from "./changes.ts";
import type { Client } from "./client.ts";
import { type Guest, guestPath, toMachine, withGuest } from "./guests.ts";
import { writeNotes } from "./notes.ts";
import { switchPower } from "./power.ts";
import type { Spec } from "./spec.ts";

type Request = MachineSpecRequest<Spec> & { readonly start: boolean };

/** Each step does what the guest still lacks, and says whether it wrote. */
type Step = (client: Client, request: Request, guest: Guest) => Promise<boolean>;

const migrate: Step = async (client, request, guest) => {
  const planned = guest.notes.stamp?.to;
  const { host } = request.spec;
  const target = planned && host && host !== "auto" ? host : planned;
  if (!target || target === guest.node || guest.status !== "stopped") return false;
  if (guest.config.lock) throw lockedError(guest.name, guest.config.lock);
  await perform(client, request, {
    what: `moving ${guest.name} to ${target}`,
    path: guestPath(guest, "migrate"),
    parameters: { target, bwlimit: request.spec.bwlimit },
  });
  return true;
};

const setBoard: Step = async (client, request, guest) => {
  const values = boardFirst(valuesOf(edits(guest, request.spec)));
  await writeSettings(client, request, guest, values);
  return Object.keys(values).length > 0;
};

const configure: Step = async (client, request, guest) => {
  const { spec } = request;
  const values = valuesOf(edits(guest, spec).filter(({ needs }) => needs !== "replace"));
  const { text, stamp } = guest.notes;
  if (stamp?.owes && spec.cipassword !== undefined) {
    client.context.conceal(spec.cipassword);
    values.cipassword = spec.cipassword;
  }
  if (stamp?.owes || stamp?.to) {
    values.description = writeNotes({
      text: spec.description ?? text,
      stamp: { ...stamp, owes: undefined, to: undefined },
    });
  }
  await writeSettings(client, request, guest, values);
  return Object.keys(values).length > 0;
};

const growDisks: Step = async (client, request, guest) => {
  const small = diskChanges(guest, request.spec).filter(({ from = 0, to }) => from < to);
  await grow(client, request, guest, small);
  return small.length > 0;
};

const start: Step = async (client, request, guest) => {
  if (!request.start || guest.status === "running") return false;
  await switchPower(client, request, "start");
  return true;
};

const manage: Step = async (client, request, guest) => {
  await setHa(client, request, guest, request.spec);
  return request.spec.ha !== undefined && request.spec.ha !== guest.haManaged;
};

export async function finish(client: Client, request: Request): Promise<Machine> {
  const steps = [migrate, setBoard, configure, growDisks, start, manage];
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
