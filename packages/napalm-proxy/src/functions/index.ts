import type { DriverFunction } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { configFunctions } from "./config.ts";
import { connectionFunctions } from "./connection.ts";
import { getters } from "./getters.ts";
import { setters } from "./setters.ts";

/** Salt offers these namespaces under a second name: `napalm_net.facts` is `net.facts`. */
const ALIASED = /^(net|ntp|snmp|bgp|route|users)\./;

const named = Object.entries({ ...getters, ...connectionFunctions, ...configFunctions, ...setters });

export const functions: Readonly<Record<string, DriverFunction<Client>>> = Object.fromEntries([
  ...named,
  ...named.filter(([name]) => ALIASED.test(name)).map(([name, definition]) => [`napalm_${name}`, definition]),
]);
