import { type Difference, defineFunction, defineState, type Operation, text } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "./client.ts";

const name = text.describe("The note's name");
const contents = text.describe("What the note says");

function readNote(client: Client, operation: Operation, key: string): Promise<string | null> {
  return client.send("getNote", key, operation, ({ notes }) => notes.get(key) ?? null);
}

function writeNote(client: Client, operation: Operation, key: string, value: string): Promise<void> {
  return client.send("setNote", key, operation, ({ notes }) => void notes.set(key, value));
}

export const getNote = defineFunction({
  doc: "Return a note, or null if there is none.",
  args: z.object({ name }),
  readOnly: true,
  run: (client: Client, request) => readNote(client, request, request.args.name),
});

export const setNote = defineFunction({
  doc: "Write a note.",
  args: z.object({ name, contents }),
  readOnly: false,
  async run(client: Client, request) {
    await writeNote(client, request, request.args.name, request.args.contents);
    return true;
  },
});

export const notePresent = defineState({
  doc: "Make sure that a note exists and says this.",
  args: z.object({ contents }),
  read: (client: Client, request) => readNote(client, request, request.name),
  diff: ({ name, args, current }): Difference =>
    current === args.contents
      ? { pending: false, comment: `Note ${name} is up to date`, changes: {} }
      : {
          pending: true,
          comment: `Note ${name} would be written`,
          changes: { old: current, new: args.contents },
        },
  async apply(client, request) {
    const { name, args, current } = request;
    await writeNote(client, request, name, args.contents);
    return { comment: `Note ${name} was written`, changes: { old: current, new: args.contents } };
  },
});
