import { type DriverFunction, defineFunction, text } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../api/client.ts";
import { notedNames, removeNote } from "../api/notes.ts";

export const functions: Record<string, DriverFunction<Client>> = {
  forget: defineFunction({
    doc: "Stops looking for a host that is gone for good, and says whether it was known.\nIts key stays on the master.",
    args: z.object({ name: text.describe("The machine's name") }),
    readOnly: false,
    async run(client: Client, { args: { name } }) {
      const wasKnown = (await notedNames(client)).includes(name);
      await removeNote(client, name);
      return wasKnown;
    },
  }),
};
