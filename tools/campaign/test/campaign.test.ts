import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith, pythonTool } from "@spindrift/lab/needs";
import { sshdNeeds } from "@spindrift/lab/sshd";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openStage } from "../src/campaign.ts";
import { judgeKeys } from "../src/judge.ts";
import { play } from "../src/play.ts";
import { DRIVERS, trialOf } from "../src/trial.ts";
import { aliasesShareOneMachine, noMachineNoKey } from "./known-faults.ts";
import { secretsStayHidden } from "./secrets.ts";

const NEEDS = { proxmox: [], azure: [], ec2: [pythonTool("moto", "moto_server")], libvirt: libvirtNeeds };

const EVERYWHERE = ["create-then-destroy/kill-after-write/2/0", "destroy/lose-reply/1/1"];
const SIMULATED = [
  ...[
    "kill/8",
    "reset/6",
    "truncate/7",
    "throttle/5",
    "expire/6",
    "node-down/7",
    "race/1",
    "race-and-kill/1",
  ].map((fault, index) => `create/${fault}/${index}`),
  "change/kill-after-write/2/0",
];
const SLICE = {
  proxmox: [...SIMULATED, "deploy-then-destroy/kill-after-write/10/0"],
  azure: [...SIMULATED, "destroy-deployed/kill-after-write/1/0"],
  ec2: ["create/race/1/15"],
  libvirt: ["create/race/1/1", "deploy-successor/none/1/0"],
};

/** The stage, with a driver whose `machines` has been tampered with. */
function sabotaged(stage, change) {
  const { driver } = stage.site;
  const machines = { ...driver.machines, ...change(driver.machines) };
  return { ...stage, site: { ...stage.site, driver: { ...driver, machines } } };
}

const blind = () => ({ list: async () => ({ machines: [], gaps: [] }) });
const untidy = () => ({ leftovers: async () => [] });
const greedy = ({ list, destroy }) => ({
  async destroy(client, request) {
    const { machines } = await list(client, { ...request, locations: [], detail: true });
    for (const machine of machines) await destroy(client, { ...request, machine });
    return {};
  },
});
const silent = () => ({ parts: undefined });
const placeless = () => ({ elsewhere: undefined });
const takesData = ({ destroy }) => ({
  destroy: (client, request) => destroy(client, { ...request, keep: [], args: { delete_data_disks: true } }),
});
const SABOTAGE = {
  proxmox: [
    [blind, "create/none/1/2", "web1 exists 2 times"],
    [() => ({ update: async () => undefined }), "change/none/1/2", "web1 has cores 2, not 3"],
    [silent, "destroy/none/1/2", "lost without being named: shared:"],
    [greedy, "destroy/none/1/2", "something of someone else's was changed"],
  ],
  azure: [
    [takesData, "destroy/none/1/0", "lost without being named: lab/web1-datadisk0"],
    [placeless, "create-then-destroy/none/1/2", "something of someone else's was changed"],
    [untidy, "create-then-destroy/kill-after-write/2/0", "orphan: "],
    [greedy, "destroy/none/1/2", "something of someone else's was changed"],
  ],
  ec2: [[greedy, "destroy/none/1/1", "something of someone else's was changed"]],
  libvirt: [
    [untidy, "create-then-destroy/kill-after-write/2/0", "orphan: "],
    [silent, "destroy/none/1/1", "lost without being named: "],
  ],
};

for (const driver of DRIVERS) {
  describeWith([...sshdNeeds, ...NEEDS[driver]], driver, () => {
    let stage: Awaited<ReturnType<typeof openStage>>;
    beforeAll(async () => {
      stage = await openStage(driver);
    });
    afterAll(() => stage?.close());

    test.each([...EVERYWHERE, ...SLICE[driver]].map((seed) => `${driver}/${seed}`))("%s", async (seed) => {
      const { struck, faults, trace } = await play(stage, trialOf(seed));
      expect({ struck, faults }, trace.join("\n")).toEqual({ struck: true, faults: [] });
    });

    test("two aliases of one account destroy a machine once", () => aliasesShareOneMachine(stage));
    test("a create that makes no machine leaves no key", () => noMachineNoKey(stage));
    test("a secret in every credential field shows nowhere", () => secretsStayHidden(stage));

    // Last, since what the greedy driver takes does not come back.
    for (const [change, seed, verdict] of SABOTAGE[driver]) {
      test(`the judge sees a broken driver: ${verdict}`, async () => {
        const { faults } = await play(sabotaged(stage, change), trialOf(`${driver}/${seed}`));
        expect(faults).toContainEqual(expect.stringContaining(verdict));
      });
    }
  });
}

test("the judge sees a stray key and a wrong one", () => {
  const accepted = new Map(Object.entries({ stray: "a", web1: "b" }));
  expect(judgeKeys({ accepted, expected: new Map([["web1", "c"]]) })).toEqual([
    "orphan: the key stray",
    "the master lacks the key that web1 has",
  ]);
});
