import { expect, test } from "vitest";
import { proxmoxProject } from "./support.ts";

async function killAfter({ sim, start }, request, ...args) {
  const { child, ended } = start(...args);
  sim.intercept({ ...request, phase: "after" }, async () => {
    child.kill("SIGKILL");
    await ended;
  });
  await ended;
  expect(child.signalCode).toBe("SIGKILL");
}

test("real kills during a clone, a start and a destroy are each made good by the next run", async () => {
  const project = await proxmoxProject({ map: "small: [web]" });
  const { run, made } = project;
  await killAfter(project, { method: "POST", path: /clone$/ }, "apply", "map", "-y");
  await killAfter(project, { method: "POST", path: /status\/start$/ }, "apply", "map", "-y");
  expect(await run("apply", "map", "-y")).toMatchObject({ code: 0 });
  expect(made()).toMatchObject([
    {
      status: "running",
      boots: 1,
      config: { name: "web", description: expect.stringContaining("phase=done") },
    },
  ]);

  await killAfter(project, { method: "POST", path: /status\/stop$/ }, "destroy", "web", "-y");
  expect(await run("destroy", "web", "-y")).toMatchObject({ code: 0 });
  expect(made()).toEqual([]);
});
