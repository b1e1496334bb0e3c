import { defineDriver } from "@spindrift/core";
import { connect, forProvider } from "./api/client.ts";
import * as wire from "./api/wire.ts";
import { functions } from "./functions/index.ts";
import { machines } from "./kinds/machine/index.ts";
import { settings } from "./settings.ts";

export default defineDriver({
  contract: 1,
  name: "ec2",
  settings,
  concurrency: 32,
  connect,
  close: (client) => client.close(),
  async ping(client, operation) {
    // The one action that every policy for this driver allows.
    await forProvider(client, operation).ec2(wire.INSTANCES.action, { MaxResults: 5 });
  },
  functions,
  machines,
});
