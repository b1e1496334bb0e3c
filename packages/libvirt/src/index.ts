import { defineDriver } from "@spindrift/core";
import { connect } from "./api/client.ts";
import { functions, states } from "./functions/index.ts";
import { machines } from "./kinds/machine/index.ts";
import { grains, ping } from "./model/host.ts";
import { settings } from "./settings.ts";

export default defineDriver({
  contract: 1,
  name: "libvirt",
  settings,
  connect,
  close: async (client) => client.close(),
  ping,
  grains,
  machines,
  functions,
  states,
});
