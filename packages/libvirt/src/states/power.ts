import { DomainState, fatal } from "../api/index.ts";
import { powerOff, shutDown } from "../model/domain/power.ts";
import { isRunning, stateOf } from "../model/domain/read.ts";
import { positive } from "../model/values.ts";
import { batchState } from "./batch.ts";
import type { States } from "./define.ts";

const poweredOff = batchState({
  doc: "Cuts the power of the domains that match the name.",
  args: {},
  async plan(session, domain) {
    if ((await stateOf(session, domain)) === DomainState.off) return undefined;
    return { expected: { stop: true }, run: (writer) => powerOff(writer, domain) };
  },
  describe: (unpowered) => ({ comment: "Machine has been powered off", changes: { unpowered } }),
});

export const powerStates: States = {
  "virt.stopped": batchState({
    doc: "Shuts down the domains that match the name, and waits until they are off.",
    args: { timeout: positive.nullish().describe("Seconds to wait for each guest. Default 300.") },
    async plan(session, domain, { timeout }) {
      if ((await stateOf(session, domain)) === DomainState.off) return undefined;
      const timeoutMs = timeout ? timeout * 1000 : undefined;
      return { expected: { shutdown: true }, run: (writer) => shutDown(writer, domain, timeoutMs) };
    },
    describe: (stopped) => ({ comment: "Machine has been shut down", changes: { stopped } }),
  }),
  "virt.powered_off": poweredOff,
  "virt.unpowered": { ...poweredOff, doc: "An older name for virt.powered_off." },
  "virt.rebooted": batchState({
    doc: "Asks the domains that match the name to reboot. It acts on every run.",
    args: {},
    async plan(session, domain) {
      // libvirt's own words for it, which test mode would otherwise not get to hear.
      if (!isRunning(await stateOf(session, domain)))
        throw fatal("Requested operation is not valid: domain is not running");
      return { expected: { reboot: true }, run: ({ call }) => call("domainReboot", { domain }) };
    },
    describe: (rebooted) => ({ comment: "Machine has been rebooted", changes: { rebooted } }),
  }),
};
