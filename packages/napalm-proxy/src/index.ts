import { defineDriver } from "@spindrift/core";
import { close, connect, job } from "./api/client.ts";
import { setup } from "./api/python.ts";
import { grains, ping } from "./functions/grains.ts";
import { functions } from "./functions/index.ts";
import { loadModules } from "./functions/modules.ts";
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
