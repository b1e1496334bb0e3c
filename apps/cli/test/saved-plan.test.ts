import { writeFiles } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { project, proxmoxProject } from "./support.ts";

test("a saved plan is carried out once, with its own options, and is then out of date", async () => {
  const { run, directory, made, sim, provider } = await proxmoxProject({ map: "small: [web]" });
  const { stdout } = await run("plan", "map", "--stack", "shop", "--out", "json");
  expect(stdout).not.toContain(provider.token);
  writeFiles(directory, { "plan.json": stdout });

  expect((await run("apply", "--plan", "plan.json")).stderr).toContain("Pass -y");
  expect((await run("apply", "plan.json", "-y")).stderr).toContain("apply --plan plan.json");
  expect(sim.writes()).toEqual([]);
  const applied = await run("apply", "--plan", "plan.json", "-y");
  expect(applied.code, applied.stderr).toBe(0);
  expect(made()).toMatchObject([
    { config: { name: "web", description: expect.stringContaining("stack=shop") } },
  ]);

  sim.clearRequests();
  const again = await run("apply", "--plan", "plan.json", "-y");
  expect(again.code).toBe(1);
  expect(again.stderr).toContain("web: the action was create, and is now none");
  expect(sim.writes()).toEqual([]);
});

test.each([
  [["--plan", "absent"], "cannot be read"],
  [["--plan", "cloud"], "cloud is not JSON"],
  [["--plan", "list.json"], "not a saved plan"],
  [["--plan", "list.json", "--prune"], "cannot be used with"],
  [["--plan", "list.json", "map"], "either a map or a saved plan"],
  [[], "either a map or a saved plan"],
])("apply %j is bad usage", async (args, message) => {
  const { code, stderr } = await project({ cloud: "deploy: False", "list.json": "[]" }).run("apply", ...args);
  expect(code).toBe(2);
  expect(stderr).toContain(message);
});
