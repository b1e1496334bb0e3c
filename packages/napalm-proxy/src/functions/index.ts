import type { DriverFunction } from "@spindrift/core";
import { type Client, inJob } from "../api/client.ts";
import { cliFunctions } from "./cli.ts";
import { configFunctions } from "./config.ts";
import { connectionFunctions } from "./connection.ts";
import { editFunctions } from "./edits.ts";
import { formulaFunctions } from "./formula.ts";
import { getters } from "./getters.ts";
import { netmikoFunctions } from "./libraries/netmiko.ts";
import { vendorFunctions } from "./libraries/vendors.ts";
import { setters } from "./setters.ts";
import { textFunctions } from "./text.ts";

/** Salt offers these namespaces under a second name: `napalm_net.facts` is `net.facts`. */
const ALIASED = /^(net|ntp|snmp|bgp|route|users)\./;

/** No other job comes between the steps of a write, even if its caller gives up waiting. */
function exclusive(definition: DriverFunction<Client>): DriverFunction<Client> {
  const { readOnly, run } = definition;
  if (readOnly) return definition;
  return { ...definition, run: (client, request) => inJob(client, request, (own) => run(own, request)) };
}

const all = {
  ...getters,
  ...connectionFunctions,
  ...configFunctions,
  ...setters,
  ...cliFunctions,
  ...textFunctions,
  ...editFunctions,
  ...formulaFunctions,
  ...netmikoFunctions,
  ...vendorFunctions,
};
const named = Object.entries(all).map(([name, definition]) => [name, exclusive(definition)] as const);

export const functions: Readonly<Record<string, DriverFunction<Client>>> = Object.fromEntries([
  ...named,
  ...named.filter(([name]) => ALIASED.test(name)).map(([name, definition]) => [`napalm_${name}`, definition]),
]);
