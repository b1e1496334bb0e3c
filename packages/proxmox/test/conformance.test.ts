import { startProxmoxSim } from "@spindrift/proxmox-sim";
import { testDriver } from "@spindrift/testkit";
import { expect } from "vitest";
import driver from "../src/index.ts";
import { CLONE, providerFor, sleepersClock } from "./support.ts";

testDriver(driver, {
  start: async () => ({ sim: await startProxmoxSim(), other: await startProxmoxSim() }),
  async stop({ sim, other }) {
    await Promise.all([sim.close(), other.close()]);
    expect(sim.violations).toEqual([]);
  },
  provider: ({ sim }) => providerFor(sim),
  writes: ({ sim }) => sim.writes(),
  clock: ({ sim }) => sleepersClock(sim),
  profile: () => CLONE,
  change: () => ({ cores: 3, memory: 3072, tags: "db" }),
  wrongLogin: ({ sim }) => ({ token: sim.token.replace(/.{4}$/, "0bad") }),
  otherAccount: ({ other }) => providerFor(other),
  outage: ({ sim }) => sim.faults.badGateway({ times: Infinity }),
  hang: ({ sim }) => sim.intercept({ times: Infinity }, () => new Promise(() => undefined)),
  spoil: ({ sim }, { id }) =>
    sim.intercept(
      { path: new RegExp(`/${id}/config$`), times: Infinity },
      { status: 500, message: "unable to parse the configuration" },
    ),
  loseCreateReply: ({ sim }) => sim.faults.resetAfter({ method: "POST", path: /clone$/ }),
});
