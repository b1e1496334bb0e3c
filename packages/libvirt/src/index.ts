import { defineDriver } from "@spindrift/core";
import { connect } from "./client.ts";
import { grains, ping } from "./facts.ts";
import { machines } from "./machines/index.ts";
import { settings } from "./settings.ts";
import { functions, states } from "./virt/index.ts";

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
