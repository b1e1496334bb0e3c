import type { Addresses, Driver, Login, Machine } from "@spindrift/core";
import { machineApi, type ResourceApi } from "../resources/api.ts";
import { vanished } from "../resources/records.ts";
import type { Wanted } from "../resources/wanted/wanted.ts";
import type { Reachable } from "../runtime/deployer.ts";
import { gate, quietly, readTimeout } from "../runtime/gate.ts";
import type { ProviderConnection } from "../runtime/providers/connection.ts";
import type { Session } from "../runtime/session.ts";

/** One fresh look. Empty lists mean "not yet". */
export function addressesOf(api: ResourceApi<Machine>, machine: Machine, spec?: unknown): Promise<Addresses> {
  const { session, operation, connection } = api;
  const { driver, client } = connection;
  return gate(session, operation, {
    doing: `Asking for the addresses of ${machine.name}`,
    effect: "reads",
    timeoutMs: readTimeout(connection),
    run: async (op) =>
      driver.machines?.addresses?.(client, { ...op, machine, spec }) ??
      (await api.reread(machine)) ??
      vanished(machine),
  });
}

/** As `addressesOf`, for a listing, which one machine's failure must not spoil. */
export async function addressesIfKnown(
  api: ResourceApi<Machine>,
  machine: Machine,
  spec?: unknown,
): Promise<Addresses> {
  try {
    return machine.state === "running" ? await addressesOf(api, machine, spec) : machine;
  } catch (error) {
    api.operation.signal.throwIfAborted();
    api.connection.log.warn(`The addresses of ${machine.name} are unknown: ${api.session.explain(error)}`);
    return machine;
  }
}

export async function withAddresses(api: ResourceApi<Machine>, machine: Machine): Promise<Machine> {
  if (machine.privateIps.length + machine.publicIps.length > 0) return machine;
  const { privateIps, publicIps } = await addressesIfKnown(api, machine);
  return { ...machine, privateIps, publicIps };
}

export function loginOf({ machines }: Driver, spec: unknown): Login {
  return (spec !== undefined && machines?.login?.(spec)) || {};
}

export function reachable(
  session: Session,
  connection: ProviderConnection,
  machine: Machine,
  { values, spec }: Pick<Wanted, "values" | "spec">,
): Reachable {
  return {
    machine,
    settings: values,
    login: loginOf(connection.driver, spec),
    addresses: (signal) =>
      addressesOf(machineApi(session, connection, quietly(connection.log, signal)), machine, spec),
  };
}
