import type { Machine, MachineRequest, PowerAction } from "@spindrift/core";
import { type Client, DomainState, openSession } from "../../api/index.ts";
import { ensureRunning, powerOff, reboot, shutDown } from "../../model/domain/power.ts";
import { readDefinition } from "../../model/domain/read.ts";
import { domainOf, requireMachine, toMachine } from "../../model/machine.ts";
import { requireNoClones } from "../../model/usage/uses.ts";

const MOVES = { start: ensureRunning, stop: shutDown, poweroff: powerOff, reboot };

export async function power(
  client: Client,
  request: MachineRequest & { readonly action: PowerAction },
): Promise<Machine> {
  const session = openSession(client, request);
  const { machine, action } = request;
  const domain = domainOf(machine);
  const persistent = await session.call("domainIsPersistent", { domain });
  if (action === "start" && !(await session.call("domainIsActive", { domain })))
    await requireNoClones(session, await readDefinition(session, domain));
  await MOVES[action](session, domain);
  // A transient domain vanishes when it stops, which is no failure.
  const vanished = !persistent && (action === "stop" || action === "poweroff");
  return vanished ? toMachine(machine.scope, domain, DomainState.off) : requireMachine(session, domain);
}
