import { defineDriver } from "@spindrift/core";
import { type Client, connect, get } from "./api/client.ts";
import { subscriptionRecord } from "./api/wire.ts";
import { functions } from "./functions/index.ts";
import { machines } from "./kinds/machine/index.ts";
import type { Spec } from "./kinds/machine/spec.ts";
import { type Settings, settings } from "./settings.ts";

export default defineDriver<Settings, Client, Spec>({
  contract: 1,
  name: "azure",
  settings,
  concurrency: 16,
  connect,
  close: (client) => client.close(),
  async ping(client, request) {
    await get(client, client.subscription, subscriptionRecord, request);
  },
  machines,
  functions,
});
