import type { Addresses, Driver, Login, Machine, Operation } from "@spindrift/core";
import pLimit from "p-limit";
import { machineApi, type ResourceApi } from "../resources/api.ts";
import type { ResourceList } from "../resources/observe/query.ts";
import type { ProviderRead } from "../resources/session.ts";
import type { Wanted } from "../resources/wanted/wanted.ts";
import type { Reachable } from "../runtime/deployer.ts";
import { gateRead, quietly, readTimeout } from "../runtime/gate.ts";
import { connect } from "../runtime/providers/connect.ts";
import type { ProviderConnection } from "../runtime/providers/connection.ts";
import type { Session } from "../runtime/session.ts";

/** One fresh look. Empty lists mean "not yet". */
function addressesOf(api: ResourceApi<Machine>, machine: Machine, spec?: unknown): Promise<Addresses> {
  const { session, operation, connection } = api;
  const { driver, client } = connection;
  const doing = `Asking for the addresses of ${machine.name}`;
  const ask = (op: Operation): Promise<Addresses> =>
    driver.machines?.addresses?.(client, { ...op, machine, spec }) ?? api.refresh(machine);
  return gateRead(session, operation, doing, readTimeout(connection), ask);
}

/** As `addressesOf`, for a listing, which one machine's failure must not spoil. */
async function addressesIfKnown(
  api: ResourceApi<Machine>,
  machine: Machine,
  spec?: unknown,
): Promise<Addresses> {
  try {
    const { privateIps, publicIps } = await addressesOf(api, machine, spec);
    return { privateIps, publicIps };
  } catch (error) {
    api.operation.signal.throwIfAborted();
    api.connection.log.warn(`The addresses of ${machine.name} are unknown: ${api.session.explain(error)}`);
    return { privateIps: [], publicIps: [] };
  }
}

export async function withAddresses(api: ResourceApi<Machine>, machine: Machine): Promise<Machine> {
  if (machine.state !== "running" || machine.privateIps.length + machine.publicIps.length > 0) return machine;
  return { ...machine, ...(await addressesIfKnown(api, machine)) };
}

/** It answers for each machine, in their order. `key` is that of the machine's entry in the map. */
export const readAddresses: ProviderRead<
  readonly { machine: Machine; key: string | undefined }[],
  ResourceList<Addresses>
> = {
  name: "addresses",
  unanswered: (gap) => ({ resources: [], gaps: [gap] }),
  async run(session, provider, machines, wanted, signal) {
    const connection = await connect(session, provider);
    const api = machineApi(session, connection, quietly(connection.log, signal));
    const specs = new Map<string | undefined, unknown>(wanted.map(({ key, spec }) => [key, spec]));
    const resources = await pLimit(connection.limits.concurrency).map(machines, ({ machine, key }) =>
      addressesIfKnown(api, machine, specs.get(key)),
    );
    return { resources, gaps: [] };
  },
};

export function loginOf(driver: Driver | undefined, spec: unknown): Login {
  return (spec !== undefined && driver?.machines?.login?.(spec)) || {};
}

export function reachable(
  session: Session,
  connection: ProviderConnection,
  machine: Machine,
  { values, spec }: Pick<Wanted, "values" | "spec">,
): Reachable {
  const { machines } = connection.driver;
  const hostKeys = machines?.hostKeys?.bind(machines);
  const doing = `Asking for the host keys of ${machine.name}`;
  return {
    machine,
    settings: values,
    login: loginOf(connection.driver, spec),
    addresses: (signal) =>
      addressesOf(machineApi(session, connection, quietly(connection.log, signal)), machine, spec),
    hostKeys:
      hostKeys &&
      ((signal) =>
        gateRead(session, quietly(connection.log, signal), doing, readTimeout(connection), (op) =>
          hostKeys(connection.client, { ...op, machine }),
        )),
  };
}
