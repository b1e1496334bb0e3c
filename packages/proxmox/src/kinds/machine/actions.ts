import {
  type ActionRequest,
  DriverError,
  defineAction,
  flag,
  type MachineAction,
  type PowerAction,
  text,
} from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../api/client.ts";
import { fatal, lockedError } from "../../api/errors.ts";
import { perform, retryOnClash } from "../../api/tasks.ts";
import { type Config, keyedBy, NAME_KEY, type Snapshot } from "../../api/wire.ts";
import { writeConfig } from "../../model/config.ts";
import { findGuest, type Guest, guestPath, refOf, snapshotsOf, withGuest } from "../../model/guests.ts";
import { writeNotes } from "../../model/notes.ts";
import { switchPower } from "../../model/power.ts";
import { splitList } from "../../model/properties.ts";
import { refuseInUse } from "../../model/volume-users.ts";
import { isSaltext } from "../../settings.ts";
import { displacedBy, reconfigureLosses, rollbackLosses } from "./actions/losses.ts";
import { parameter } from "./spec.ts";

const apiArguments = z.object({}).catchall(parameter);
const snapname = text
  .pipe(z.string().regex(/^[a-z][\w-]+$/i, "expected a letter, then letters, digits, _ or -"))
  .describe("The snapshot's name");

const snapshotArgs = z.object({
  snapname,
  description: text.optional().describe("A note to keep with it"),
  vmstate: flag.optional().describe("Save a virtual machine's memory too"),
});

/** The API takes these from the path, and is not called at all if there is nothing to do. */
function refuseOtherGuest({ machine, args }: ActionRequest<Config>): void {
  const ref = refOf(machine);
  for (const key of ["node", "vmid"] as const) {
    if (args[key] === undefined || args[key] === String(ref[key])) continue;
    throw fatal(
      `The ${key} of ${machine.name} is ${ref[key]}, not ${args[key]}`,
      `An action works on the machine that is named. Leave \`${key}\` out.`,
    );
  }
}

function powerAction(name: string, action: PowerAction, done: string, doc: string): MachineAction<Client> {
  return defineAction({
    doc: `${doc} Arguments go to the API.`,
    args: apiArguments,
    readOnly: false,
    async run(client: Client, request) {
      refuseOtherGuest(request);
      const guest = await switchPower(client, request, action, request.args);
      if (isSaltext(client.settings)) return { success: true, state: guest.status, action: name };
      return { [done]: `${request.machine.name} was ${done.toLowerCase()}.` };
    },
  });
}

/** A new description, or none, takes the place only of what people wrote. */
async function reconfigure(client: Client, request: ActionRequest<Config>, guest: Guest): Promise<void> {
  const { args, signal } = request;
  const displaced = await displacedBy(client, guest, args, signal);
  const freed = displaced.flatMap(({ id, deleted }) => (deleted ? id : []));
  if (freed.length > 0) await refuseInUse(client, guest, freed, signal);
  const deleted = splitList(args.delete);
  if (!guest.notes.meta || (args.description === undefined && !deleted.includes("description")))
    return writeConfig(client, request, guest, args);
  return writeConfig(client, request, guest, {
    ...args,
    delete: deleted.filter((key) => key !== "description").join() || undefined,
    description: writeNotes({ ...guest.notes, text: args.description ?? "" }),
  });
}

async function findSnapshot(
  client: Client,
  guest: Guest,
  wanted: string,
  signal: AbortSignal,
): Promise<Snapshot | undefined> {
  // One that is still being taken or removed is listed too.
  if (guest.config.lock) throw lockedError(guest.name, guest.config.lock);
  return (await snapshotsOf(client, guest, signal)).find(({ name }) => name === wanted);
}

function refuseOtherSnapshot(
  guest: Guest,
  taken: Snapshot,
  { description, vmstate }: z.output<typeof snapshotArgs>,
): void {
  const hasMemory = Boolean(Number(taken.vmstate));
  const difference =
    description !== undefined && description.trim() !== String(taken.description ?? "").trim()
      ? "with another description"
      : vmstate !== undefined && vmstate !== hasMemory && `${hasMemory ? "with" : "without"} its memory`;
  if (!difference) return;
  throw fatal(
    `${guest.name} already has a snapshot ${taken.name}, ${difference}`,
    "Choose another name, or delete that one first.",
  );
}

/** What a rollback must not take back. It leaves the mark, but that counts only beside the name that it was made for. */
function safeguards(before: Guest, after: Guest): Record<string, string> {
  const keys = [
    ...(before.notes.meta ? [NAME_KEY[before.type]] : []),
    ...(before.config.protection === "1" ? ["protection"] : []),
  ];
  return Object.fromEntries(
    Object.entries(before.config).filter(([key, value]) => keys.includes(key) && after.config[key] !== value),
  );
}

export const actions: Readonly<Record<string, MachineAction<Client>>> = {
  start: powerAction("start", "start", "Started", "Start or resume the guest."),
  stop: powerAction("stop", "poweroff", "Stopped", "Cut the guest's power."),
  shutdown: powerAction("shutdown", "stop", "Shutdown", "Ask the guest to shut down."),

  reconfigure: defineAction({
    doc: "Write the arguments to the guest's configuration.",
    args: apiArguments,
    readOnly: false,
    destroys: reconfigureLosses,
    async run(client: Client, request) {
      const { args } = request;
      refuseOtherGuest(request);
      for (const key of ["cipassword", "password"]) if (args[key]) client.context.conceal(args[key]);
      await withGuest(client, request, (guest) => reconfigure(client, request, guest), { once: true });
      return { success: true, action: "reconfigure" };
    },
  }),

  list_snapshots: defineAction({
    doc: "List the guest's snapshots, by name.",
    args: z.object({}),
    readOnly: true,
    run: (client: Client, request) =>
      withGuest(client, request, async (guest) =>
        keyedBy("name", await snapshotsOf(client, guest, request.signal)),
      ),
  }),

  create_snapshot: defineAction({
    doc: "Take a snapshot, unless one has that name already.",
    args: snapshotArgs,
    readOnly: false,
    async run(client: Client, request) {
      const { args, signal } = request;
      let changed = false;
      await withGuest(client, request, async (guest) => {
        const taken = await findSnapshot(client, guest, args.snapname, signal);
        if (taken) return refuseOtherSnapshot(guest, taken, args);
        if (args.vmstate && guest.status === "stopped") {
          throw fatal(
            `${guest.name} is stopped, so it has no memory to save`,
            "Start it, or leave `vmstate` out.",
          );
        }
        changed = true;
        const what = `taking snapshot ${args.snapname} of ${guest.name}`;
        await perform(client, request, { what, path: guestPath(guest, "snapshot"), parameters: args });
      });
      return { success: true, action: "create_snapshot", changed };
    },
  }),

  delete_snapshot: defineAction({
    doc: "Remove a snapshot, if it exists.",
    args: z.object({ snapname }),
    readOnly: false,
    async run(client: Client, request) {
      const { args, signal } = request;
      let changed = false;
      await withGuest(client, request, async (guest) => {
        if (!(await findSnapshot(client, guest, args.snapname, signal))) return;
        changed = true;
        const what = `removing snapshot ${args.snapname} of ${guest.name}`;
        const path = guestPath(guest, "snapshot", args.snapname);
        await perform(client, request, { what, method: "DELETE", path });
      });
      return { success: true, action: "delete_snapshot", changed };
    },
  }),

  rollback_snapshot: defineAction({
    doc: "Return the guest to a snapshot. All that it has written since is lost.",
    args: z.object({ snapname, start: flag.optional().describe("Start the guest afterwards") }),
    readOnly: false,
    destroys: rollbackLosses,
    async run(client: Client, request) {
      const { args, signal } = request;
      const step = async (guest: Guest): Promise<Guest> => {
        if (!(await findSnapshot(client, guest, args.snapname, signal))) {
          throw new DriverError("not-found", `${guest.name} has no snapshot ${args.snapname}`);
        }
        const what = `rolling ${guest.name} back to ${args.snapname}`;
        const path = guestPath(guest, "snapshot", args.snapname, "rollback");
        await perform(client, request, { what, path });
        return guest;
      };
      const before = await withGuest(client, request, step, { once: true });
      // Looked up by id alone, since an older MAC address or UUID may have come back too.
      await retryOnClash(client, request, async () => {
        const after = await findGuest(client, before, signal);
        if (after) await writeConfig(client, request, after, safeguards(before, after));
      });
      if (args.start) await switchPower(client, request, "start");
      return { success: true, action: "rollback_snapshot" };
    },
  }),
};
