import { DriverError } from "@spindrift/core";
import * as z from "zod";
import { type Domain, DomainState } from "../api/rpc/index.ts";
import { connectionArgs, type Hypervisor, type States, state } from "../functions/define.ts";
import { isRunning, powerOff, shutDown, stateOf } from "../model/domain/power.ts";
import { positive } from "../model/values.ts";
import { applySweep, describeSweep, NO_CHANGES, planSweep, type Sweep, type Task } from "./batch.ts";

async function planPower(
  hypervisor: Hypervisor,
  pattern: string,
  [section, comment]: readonly [string, string],
  task: (domain: Domain, state: number) => Task | undefined,
): Promise<Sweep> {
  return {
    outcomes: await planSweep(hypervisor, pattern, async (domain) =>
      task(domain, await stateOf(hypervisor.host, domain, hypervisor)),
    ),
    unmatched: NO_CHANGES,
    describe: (records) => ({ comment, changes: { [section]: records } }),
  };
}

const poweredOff = state({
  doc: "Cuts the power of the domains that match the name.",
  args: z.object(connectionArgs),
  read: (hypervisor, pattern) =>
    planPower(hypervisor, pattern, ["unpowered", "Machine has been powered off"], (domain, now) => {
      if (now === DomainState.off) return undefined;
      return { expected: { stop: true }, run: ({ host, signal }) => powerOff(host, domain, { signal }) };
    }),
  diff: describeSweep,
  apply: applySweep,
});

export const powerStates: States = {
  "virt.stopped": state({
    doc: "Shuts down the domains that match the name, and waits until they are off.",
    args: z.object({
      timeout: positive.nullish().describe("Seconds to wait for each guest. Default 300."),
      ...connectionArgs,
    }),
    read: (hypervisor, pattern, { timeout }) =>
      planPower(hypervisor, pattern, ["stopped", "Machine has been shut down"], (domain, now) => {
        if (now === DomainState.off) return undefined;
        const timeoutMs = timeout ? timeout * 1000 : undefined;
        return {
          expected: { shutdown: true },
          run: ({ host, signal }) => shutDown(host, domain, { signal, timeoutMs }),
        };
      }),
    diff: describeSweep,
    apply: applySweep,
  }),
  "virt.powered_off": poweredOff,
  "virt.unpowered": { ...poweredOff, doc: "An older name for virt.powered_off." },
  "virt.rebooted": state({
    doc: "Asks the domains that match the name to reboot. It acts on every run.",
    args: z.object(connectionArgs),
    read: (hypervisor, pattern) =>
      planPower(hypervisor, pattern, ["rebooted", "Machine has been rebooted"], (domain, now) => {
        // libvirt's own words for it, which test mode would otherwise not get to hear.
        if (!isRunning(now))
          throw new DriverError("fatal", "Requested operation is not valid: domain is not running");
        return { expected: { reboot: true }, run: ({ call }) => call("domainReboot", { domain }) };
      }),
    diff: describeSweep,
    apply: applySweep,
  }),
};
