import { describeWith } from "@spindrift/lab/needs";
import { writeFiles } from "@spindrift/lab/scratch";
import { sshdNeeds } from "@spindrift/lab/sshd";
import { expect, test } from "vitest";
import { createDeployer } from "../src/index.ts";
import { machineNamed, newSshd, read, setUp } from "./support.ts";

const deployer = createDeployer();
const fromSaltCloud = machineNamed("web", { mark: undefined });

async function noted() {
  const lab = await setUp({ "pki/minions/web.example": "its key" });
  const settings = { minion: { id: "web.example" } };
  await deployer.noteDestroy(lab.context, { provider: "lab", machine: fromSaltCloud, settings });
  return lab;
}

async function finishDeparture({ context }) {
  const [{ machine }] = await deployer.pendingDestroys(context);
  await deployer.forget(context, { machine, settings: { deploy: false } });
  expect(await deployer.pendingDestroys(context)).toEqual([]);
}

test("a later run removes a noted key, without the settings that named it", async () => {
  const lab = await noted();
  expect(lab.accepted()).toEqual(["web.example"]);
  await finishDeparture(lab);
  expect(lab.accepted()).toEqual([]);
});

test("a key that has taken the noted one's place stays", async () => {
  const lab = await noted();
  writeFiles(lab.directory, { "pki/minions/web.example": "a successor's key" });
  await finishDeparture(lab);
  expect(lab.accepted()).toEqual(["web.example"]);
});

test("a machine for which nothing is kept needs no note", async () => {
  const { context } = await setUp();
  await deployer.noteDestroy(context, { provider: "lab", machine: fromSaltCloud });
  expect(await deployer.pendingDestroys(context)).toEqual([]);
});

describeWith(sshdNeeds, "a successor", () => {
  test("takes the id only once the key's owner is known to be gone", async () => {
    const [lab, before, after] = [await setUp(), await newSshd(), await newSshd()];
    const successor = machineNamed("web", { id: "later" });
    await lab.deploy(before, machineNamed("web", { handle: { node: "a" } }));

    const refused = lab.deploy(after, successor, {}, { isGone: async () => false });
    await expect(refused).rejects.toMatchObject({ code: "key-taken" });
    await lab.deploy(after, successor, {}, { isGone: async ({ handle }) => handle.node === "a" });
    expect(read(lab.directory, "pki/minions/web")).toBe(read(after.etc, "salt/pki/minion/minion.pub"));
    expect(lab.stored()).not.toContain('"id": "id-web"');
  });
});
