import { describeWith } from "@spindrift/lab/needs";
import { testDriver } from "@spindrift/testkit";
import driver from "../src/index.ts";
import { moto, providerSettings, quickClock, SPEC, startSim, writes } from "./support.ts";

describeWith([moto], "on moto", () => {
  testDriver(driver, {
    async start() {
      const sim = await startSim();
      sim.inject({ accessKey: "AKIAWRONG", effect: "refuse" });
      return sim;
    },
    stop: (sim) => sim.close(),
    provider: providerSettings,
    writes,
    clock: quickClock,
    profile: () => SPEC,
    change: () => ({ size: "t3.large", tag: { role: "db" } }),
    wrongLogin: () => ({ id: "AKIAWRONG", key: "wrong-secret-key" }),
    otherAccount: () => ({ role_arn: "arn:aws:iam::222222222222:role/spindrift" }),
    outage: (sim) => sim.inject({ effect: { status: 503, code: "Unavailable" } }),
    hang: (sim) => sim.inject({ effect: "hang" }),
    spoil: (sim, { id }) =>
      sim.inject({
        action: "DescribeInstances",
        effect: { rewrite: (body) => body.replaceAll(`<instanceId>${id}</instanceId>`, "") },
      }),
    loseCreateReply: (sim) => sim.inject({ action: "RunInstances", effect: "lose-reply", times: 1 }),
    async strand(sim, make) {
      sim.inject({ action: "AttachVolume", effect: "refuse", times: 1 });
      const volumes = [{ device: "/dev/sdf", size: 33 }];
      const { id } = await make({ volumes, del_all_vols_on_destroy: true, availability_zone: "us-east-1a" });
      await sim.direct("TerminateInstances", { "InstanceId.1": id });
    },
  });
});
