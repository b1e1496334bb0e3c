import { defineDriver } from "@spindrift/core";
import { connect, get } from "./api/client.ts";
import { subscriptionRecord } from "./api/wire.ts";
import { functions } from "./functions/index.ts";
import { machines } from "./kinds/machine/index.ts";
import { settings } from "./settings.ts";

export default defineDriver({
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
