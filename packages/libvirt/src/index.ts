import { defineDriver } from "@spindrift/core";
import { connect, ping } from "./api/index.ts";
import { grains } from "./functions/host.ts";
import { functions } from "./functions/index.ts";
import { machines } from "./kinds/machine/index.ts";
import { settings } from "./settings.ts";
import { states } from "./states/index.ts";

export default defineDriver({
  contract: 1,
  name: "libvirt",
  settings,
  options: ["virt"],
  connect,
  close: async (client) => client.close(),
  ping,
  grains,
  machines,
  functions,
  states,
});
