import { defineDriver } from "@spindrift/core";
import { close, connect, job } from "./client.ts";
import { grains, ping } from "./facts.ts";
import { functions } from "./functions/index.ts";
import { loadModules } from "./modules.ts";
import { setup } from "./python.ts";
import { settings } from "./settings.ts";
import { netconfig } from "./states/config.ts";
import { netntp } from "./states/ntp.ts";
import { probes } from "./states/probes.ts";
import { netsnmp } from "./states/snmp.ts";
import { netusers } from "./states/users.ts";

export default defineDriver({
  contract: 1,
  name: "napalm-proxy",
  settings,
  connect,
  close,
  ping,
  grains,
  job,
  setup,
  loadModules,
  functions,
  states: {
    "netconfig.managed": netconfig,
    "netntp.managed": netntp,
    "netsnmp.managed": netsnmp,
    "netusers.managed": netusers,
    "probes.managed": probes,
  },
});
