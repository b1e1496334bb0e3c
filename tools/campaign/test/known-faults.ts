import { join } from "node:path";
import { createDeployer } from "@spindrift/deploy";
import { createEngine } from "@spindrift/engine";
import { scratch } from "@spindrift/lab/scratch";
import { expect, onTestFinished } from "vitest";
import { judgeKeys } from "../src/judge.ts";
import { createWorkspace } from "../src/workspace.ts";

/** The two taps are two addresses of one account, cluster or host. */
export async function aliasesShareOneMachine({ site }) {
  const { driver, taps, kinds, clock } = site;
  await site.reset();
  for (const tap of taps) tap.intercept(() => "pass");
  // For Azure another address is another cloud.
  const routes = driver.name === "azure" ? [taps[0], taps[0]] : taps;
  const [one, other] = routes.map(({ provider }) => ({ ...provider, driver: driver.name, timeout: 120 }));
  const directory = scratch({
    "cloud.providers": JSON.stringify({ one, other }),
    "cloud.profiles": JSON.stringify({ web: { ...kinds.at(-1).made.keys, provider: "one", deploy: false } }),
  });
  const engine = await createEngine({ directory, env: {}, clock, drivers: { [driver.name]: driver } });
  onTestFinished(engine.close);
  expect((await engine.apply(await engine.plan({ profile: "web", names: ["app1"] }))).ok).toBe(true);

  const { results } = await engine.apply(await engine.planDestroy({ selectors: ["app1", "other:app1"] }));
  expect(results).toMatchObject([{ name: "app1", status: "done" }]);
  expect(await site.records()).toMatchObject({ machines: [], orphans: [] });
}

export async function noMachineNoKey({ site, sshd }) {
  const { driver, taps, kinds, clock } = site;
  await site.reset();
  taps[0].intercept(({ writes }) => (writes ? "cut" : "pass"));
  const workspace = createWorkspace(sshd);
  onTestFinished(workspace.remove);
  const provider = { ...taps[0].provider, driver: driver.name };
  const directory = workspace.configure(provider, { web1: kinds.at(-1).made.keys });
  const drivers = { [driver.name]: driver };
  const engine = await createEngine({ directory, env: {}, clock, drivers, deployer: createDeployer() });
  onTestFinished(engine.close);

  const { results } = await engine.apply(await engine.plan({ map: join(directory, "map") }));
  expect(results).toMatchObject([{ action: "create", status: "failed" }]);
  expect([(await site.records()).machines, judgeKeys(workspace.keys([]))]).toEqual([[], []]);
}
