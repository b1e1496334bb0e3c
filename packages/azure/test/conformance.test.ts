import { createClock, startAzureSim } from "@spindrift/azure-sim";
import { testDriver } from "@spindrift/testkit";
import { expect } from "vitest";
import { driver, writes } from "./support.ts";

const CREATE = "VirtualMachines_CreateOrUpdate";
const always = (operation, fault) => ({ operation, times: Infinity, ...fault });

function inject({ sim }, ...faults) {
  for (const fault of faults) sim.inject(fault);
  return () => sim.clearFaults();
}

testDriver(driver, {
  async start() {
    const clock = createClock(0);
    return { sim: await startAzureSim({ clock }), other: await startAzureSim({ clock }) };
  },
  async stop({ sim, other }) {
    await Promise.all([sim.close(), other.close()]);
    expect(sim.violations).toEqual([]);
  },
  provider: ({ sim }) => sim.provider,
  writes: ({ sim }) => writes(sim).map(({ operation }) => operation),
  clock: ({ sim }) => sim.clock,
  profile: ({ sim }) => sim.profile,
  change: () => ({ size: "Standard_D2s_v5", tags: { role: "db" } }),
  wrongLogin: () => ({ secret: "not-the-secret" }),
  otherAccount: ({ other }) => other.provider,
  outage: (lab) => inject(lab, always(/./, { refuse: { status: 503, code: "ServiceUnavailable" } })),
  hang: (lab) => inject(lab, always(/./, { wire: "hang" })),
  spoil(lab, { name }) {
    const spoilt = (row) => (row.name === name ? { ...row, name: undefined } : row);
    const edit = (body) => ({ ...body, value: body.value.map(spoilt) });
    return inject(lab, always(/^VirtualMachines_List/, { edit }));
  },
  loseCreateReply: (lab) => inject(lab, { operation: CREATE, wire: "reset" }),
  async strand(lab, make) {
    const lift = inject(
      lab,
      always(CREATE, { refuse: { status: 400, code: "InvalidParameter" } }),
      always(/_Delete$/, { refuse: { status: 403, code: "AuthorizationFailed" } }),
    );
    await make({ iface_name: "stranded", allocate_public_ip: true }).finally(lift);
  },
});
