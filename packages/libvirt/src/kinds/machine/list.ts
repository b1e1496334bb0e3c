import {
  type DriverError,
  describeError,
  type Gap,
  isDriverError,
  type Listing,
  type ListRequest,
} from "@spindrift/core";
import { type Client, mapLimited, openSession, StatsGroup } from "../../api/index.ts";
import { leaseReader } from "../../model/domain/addresses.ts";
import { describeMachine, scopeOf, toMachine } from "../../model/machine.ts";

export async function list(client: Client, request: ListRequest): Promise<Listing> {
  const session = openSession(client, request);
  const [scope, records] = await Promise.all([
    scopeOf(session),
    session.call("getAllDomainStats", { domains: [], groups: StatsGroup.state }),
  ]);
  const names = request.names && new Set(request.names);
  const wanted = records
    .filter(({ domain }) => !names || names.has(domain.name) || names.has(domain.uuid))
    .map(({ domain, stats }) => ({ domain, state: Number(stats["state.state"]) }));
  if (!request.detail)
    return { machines: wanted.map(({ domain, state }) => toMachine(scope, domain, state)), gaps: [], scope };

  const leases = leaseReader(session);
  const gaps: Gap[] = [];
  let outage: DriverError | undefined;
  const machines = await mapLimited(wanted, async ({ domain, state }) => {
    // Once the host has stopped answering, waiting for it again for each domain would take hours.
    if (outage) return [];
    try {
      return (await describeMachine(session, domain, state, leases)) ?? [];
    } catch (error) {
      if (!isDriverError(error)) throw error;
      if (error.kind === "passing") outage = error;
      else gaps.push({ reason: `Cannot read the domain ${domain.name}: ${describeError(error)}` });
      return [];
    }
  });
  if (outage) gaps.push({ reason: `Some domains were not read: ${describeError(outage)}` });
  return { machines: machines.flat(), gaps, scope };
}
