// A domain as the engine sees it.
import { describeError, isDriverError, type Machine, type MachineState } from "@spindrift/core";
import { machineOf } from "@spindrift/core/kit";
import { type Domain, DomainXml, ifPresent, notFound, type Session } from "../api/index.ts";
import { valueAt } from "../api/xml.ts";
import { addressesOf, type Leases, leaseReader } from "./domain/addresses.ts";
import { readMetadata } from "./domain/metadata.ts";
import { isRunning } from "./domain/read.ts";
import { sizeOf } from "./hardware/size.ts";
import { capabilities } from "./host.ts";

/** By libvirt's number: our state, virsh's word and Salt's word. */
const STATES: readonly (readonly [MachineState, string, string])[] = [
  ["unknown", "no state", "running"],
  ["running", "running", "running"],
  ["running", "idle", "running"],
  ["paused", "paused", "paused"],
  ["pending", "in shutdown", "shutdown"],
  ["stopped", "shut off", "shutdown"],
  ["stopped", "crashed", "crashed"],
  ["paused", "pmsuspended", "unknown"],
];

export const saltState = (code: number): string => STATES[code]?.[2] ?? "unknown";

export function domainOf({ name, id }: Machine): Domain {
  return { name, uuid: id, id: -1 };
}

/** The same by whatever route the host is reached. Neither its name nor its UUID is reliably unique alone. */
export function scopeOf(session: Session): Promise<string> {
  return session.once("scope", async (shared) => {
    const { address } = shared.host;
    const [hostname, abilities] = await Promise.all([
      shared.call("connectGetHostname", {}),
      capabilities(shared),
    ]);
    const owner = address.session ? `${address.user ?? shared.context.env.USER}@` : "";
    return `${address.name} on ${owner}${hostname} (${valueAt(abilities, "host/uuid") ?? "no UUID"})`;
  });
}

export function toMachine(
  scope: string,
  domain: Domain,
  code: number,
  publicIps: readonly string[] = [],
): Machine {
  const [state, status] = STATES[code] ?? ["unknown", `state ${code}`];
  const { name, uuid: id } = domain;
  const details = { id, image: "", size: "", state: saltState(code), private_ips: [], public_ips: publicIps };
  return machineOf({ [status]: state }, { scope, id, name, status, publicIps, details });
}

/** Undefined if the domain has gone meanwhile. */
export async function describeMachine(
  session: Session,
  domain: Domain,
  state: number,
  leases: Leases,
): Promise<Machine | undefined> {
  const definition = await ifPresent(session.xml("domainGetXml", { domain, flags: DomainXml.persistent }));
  if (!definition) return undefined;
  const { mark, source } = readMetadata(definition);
  const { cpu, mem } = sizeOf(definition);
  let addresses: string[] = [];
  try {
    if (isRunning(state)) addresses = await addressesOf(session, domain, leases);
  } catch (error) {
    if (!isDriverError(error)) throw error;
    // A guest's broken agent must not hide the guest, or keep it from being destroyed.
    session.warn(`Cannot read the addresses of ${domain.name}: ${describeError(error)}`);
  }
  const current = { ...domain, name: valueAt(definition, "name") ?? domain.name };
  return {
    ...toMachine(await scopeOf(session), current, state, addresses),
    size: `${cpu} CPU, ${mem} MiB`,
    image: source ?? "",
    mark,
  };
}

export async function findMachine(session: Session, domain: Domain): Promise<Machine | undefined> {
  const found = await session.find("domainGetState", { domain });
  return found && describeMachine(session, domain, found.state, leaseReader(session));
}

export async function requireMachine(session: Session, domain: Domain): Promise<Machine> {
  const machine = await findMachine(session, domain);
  if (!machine) throw notFound(`The domain ${domain.name} is gone from ${session.host.label}`);
  return machine;
}
