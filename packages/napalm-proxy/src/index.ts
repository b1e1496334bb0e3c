import { defineDriver } from "@spindrift/core";
import { close, connect, runJob } from "./api/client.ts";
import { setup } from "./api/python.ts";
import { grains, ping } from "./functions/grains.ts";
import { functions } from "./functions/index.ts";
import { loadModules } from "./functions/modules.ts";
import { externalPillar } from "./functions/pillar.ts";
import { settings } from "./settings.ts";
import { states } from "./states/index.ts";

export default defineDriver({
  contract: 1,
  name: "napalm-proxy",
  settings,
  options: ["napalm_python", "napalm_workers"],
  connect,
  close,
  ping,
  grains,
  job: runJob,
  setup,
  loadModules,
  externalPillar,
  functions,
  states,
});
