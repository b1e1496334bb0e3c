import { DriverError, defineAction, flag, type MachineAction, type PowerAction, text } from "@spindrift/core";
import * as z from "zod";
import { lockedError, perform } from "./api/tasks.ts";
import * as wire from "./api/wire.ts";
import { writeConfig } from "./changes.ts";
import type { Client } from "./client.ts";
import { type Guest, guestPath, withGuest } from "./guests.ts";
import { writeNotes } from "./notes.ts";
import { switchPower } from "./power.ts";
import { speaksSaltext } from "./settings.ts";
import { parameter } from "./spec.ts";

const apiArguments = z.object({}).catchall(parameter);
const snapname = text
  .pipe(z.string().regex(/^[a-z][\w-]+$/i, "expected a letter, then letters, digits, _ or -"))
  .describe("The snapshot's name");

function powerAction(name: string, action: PowerAction, done: string, doc: string): MachineAction<Client> {
  return defineAction({
    doc: `${doc} Arguments go to the API.`,
    args: apiArguments,
    readOnly: false,
    async run(client: Client, request) {
      const guest = await switchPower(client, request, action, request.args);
      if (speaksSaltext(client.settings)) return { success: true, state: guest.status, action: name };
      return { [done]: `${request.machine.name} was ${done.toLowerCase()}.` };
    },
  });
}

async function snapshotsOf(
  { api }: Client,
  guest: Guest,
  signal: AbortSignal,
): Promise<z.output<typeof wire.snapshots>> {
  const all = await api.get(guestPath(guest, "snapshot"), wire.snapshots, signal);
  // "current" is the guest's present state, which Proxmox lists among them.
  return all.filter(({ name }) => name !== "current");
}

async function hasSnapshot(
  client: Client,
  guest: Guest,
  wanted: string,
  signal: AbortSignal,
): Promise<boolean> {
  // One that is still being taken or removed is listed too.
  if (guest.config.lock) throw lockedError(guest.name, guest.config.lock);
  return (await snapshotsOf(client, guest, signal)).some(({ name }) => name === wanted);
}

export const actions: Readonly<Record<string, MachineAction<Client>>> = {
  start: powerAction("start", "start", "Started", "Start or resume the guest."),
  stop: powerAction("stop", "poweroff", "Stopped", "Cut the guest's power."),
  shutdown: powerAction("shutdown", "stop", "Shutdown", "Ask the guest to shut down."),

  reconfigure: defineAction({
    doc: "Write the arguments to the guest's configuration.",
    args: apiArguments,
    readOnly: false,
    async run(client: Client, request) {
      const { args } = request;
      for (const key of ["cipassword", "password"]) if (args[key]) client.context.conceal(args[key]);
      await withGuest(
        client,
        request,
        (guest) => {
          const deleted = args.delete?.split(/[;,\s]+/) ?? [];
          const clears = deleted.includes("description");
          if (!guest.notes.stamp || (args.description === undefined && !clears))
            return writeConfig(client, request, guest, args);
          return writeConfig(client, request, guest, {
            ...args,
            delete: deleted.filter((key) => key !== "description").join() || undefined,
            description: writeNotes({ ...guest.notes, text: args.description ?? "" }),
          });
        },
        { once: true },
      );
      return { success: true, action: "reconfigure" };
    },
  }),

  list_snapshots: defineAction({
    doc: "List the guest's snapshots, by name.",
    args: z.object({}),
    readOnly: true,
    run: (client: Client, request) =>
      withGuest(client, request, async (guest) =>
        Object.fromEntries(
          (await snapshotsOf(client, guest, request.signal)).map((snapshot) => [snapshot.name, snapshot]),
        ),
      ),
  }),

  create_snapshot: defineAction({
    doc: "Take a snapshot, unless one has that name already.",
    args: z.object({
      snapname,
      description: text.optional().describe("A note to keep with it"),
      vmstate: flag.optional().describe("Save a virtual machine's memory too"),
    }),
    readOnly: false,
    async run(client: Client, request) {
      const { args, signal } = request;
      let changed = false;
      await withGuest(client, request, async (guest) => {
        if (await hasSnapshot(client, guest, args.snapname, signal)) return;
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
        if (!(await hasSnapshot(client, guest, args.snapname, signal))) return;
        changed = true;
        const what = `removing snapshot ${args.snapname} of ${guest.name}`;
        await perform(client, request, {
          what,
          method: "DELETE",
          path: guestPath(guest, "snapshot", args.snapname),
        });
      });
      return { success: true, action: "delete_snapshot", changed };
    },
  }),

  rollback_snapshot: defineAction({
    doc: "Return the guest to a snapshot. All that it has written since is lost.",
    args: z.object({ snapname, start: flag.optional().describe("Start the guest afterwards") }),
    readOnly: false,
    async run(client: Client, request) {
      const { args, signal } = request;
      const step = async (guest: Guest): Promise<void> => {
        if (!(await hasSnapshot(client, guest, args.snapname, signal))) {
          throw new DriverError("not-found", `${guest.name} has no snapshot ${args.snapname}`);
        }
        const what = `rolling ${guest.name} back to ${args.snapname}`;
        await perform(client, request, {
          what,
          path: guestPath(guest, "snapshot", args.snapname, "rollback"),
        });
      };
      await withGuest(client, request, step, { once: true });
      if (args.start) await switchPower(client, request, "start");
      return { success: true, action: "rollback_snapshot" };
    },
  }),
};
