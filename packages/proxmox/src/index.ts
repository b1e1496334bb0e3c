import { defineDriver } from "@spindrift/core";
import { type Client, connect } from "./api/client.ts";
import * as wire from "./api/wire.ts";
import { functions } from "./functions/index.ts";
import { machines } from "./kinds/machine/index.ts";
import type { Spec } from "./kinds/machine/spec.ts";
import { type Settings, settings } from "./settings.ts";

export default defineDriver<Settings, Client, Spec>({
  contract: 1,
  name: "proxmox",
  settings,
  concurrency: 8,
  connect,
  close: (client) => client.close(),
  async ping(client, { signal }) {
    await client.get("/version", wire.record, signal);
  },
  machines,
  functions,
});
