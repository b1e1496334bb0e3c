import { defineDriver, defineFunction } from "@spindrift/core";
import * as z from "zod";
import { type Client, connect, settings } from "./client.ts";
import { machines } from "./machines.ts";

const quota = defineFunction({
  doc: "Return how many machines the project has, and how many it may have.",
  args: z.object({}),
  readOnly: true,
  run: (client: Client, request) =>
    client.send(request, { path: "/quota" }, z.object({ used: z.number(), limit: z.number() })),
});

export default defineDriver({
  contract: 1,
  name: "acme",
  settings,
  connect,
  close: (client) => client.close(),
  ping: async (client, request) => void (await client.send(request, { path: "/quota" }, z.unknown())),
  machines,
  functions: { "acme.quota": quota },
});
