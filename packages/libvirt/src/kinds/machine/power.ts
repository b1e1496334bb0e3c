import type { Machine, MachineRequest, PowerAction } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { DomainState } from "../../api/rpc/index.ts";
import { openSession } from "../../api/session.ts";
import { ensureRunning, powerOff, readDefinition, reboot, shutDown } from "../../model/domain/power.ts";
import { requireNoClones } from "../../model/usage/bases.ts";
import { outline, readExisting } from "./list.ts";
import { domainOf } from "./shared/identity.ts";

const MOVES = { start: ensureRunning, stop: shutDown, poweroff: powerOff, reboot };

export async function power(
  client: Client,
  request: MachineRequest & { readonly action: PowerAction },
): Promise<Machine> {
  const { machine, action } = request;
  const host = client.host();
  const domain = domainOf(machine);
  const persistent = await host.call("domainIsPersistent", { domain }, request);
  if (action === "start" && !(await host.call("domainIsActive", { domain }, request)))
    await requireNoClones(openSession(client, request), await readDefinition(host, domain, request));
  await MOVES[action](host, domain, request);
  // A transient domain vanishes when it stops, which is no failure.
  const vanished = !persistent && (action === "stop" || action === "poweroff");
  return vanished ? outline(machine.scope, domain, DomainState.off) : readExisting(client, domain, request);
}
