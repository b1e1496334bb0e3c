import { netconfig } from "./config.ts";
import { netntp } from "./ntp.ts";
import { probes } from "./probes.ts";
import { netsnmp } from "./snmp.ts";
import { netusers } from "./users.ts";

export const states = {
  "netconfig.managed": netconfig,
  "netntp.managed": netntp,
  "netsnmp.managed": netsnmp,
  "netusers.managed": netusers,
  "probes.managed": probes,
};
