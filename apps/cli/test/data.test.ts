import { expect, test } from "vitest";
import { proxmoxProject, spindrift } from "./support.ts";

test("create takes overrides, or a provider in place of a profile, and refuses a slip before it makes anything", async () => {
  const { run, sim } = await proxmoxProject({ cloud: "deploy: False\nosenv: {driver: env}\n" });
  const slips = await Promise.all([
    run("create", "small", "x1", "coers=4"),
    run("create", "small", "x1", "test=True"),
    run("create", "small", "cores=4"),
    run("create", "small", "x1", "cores=4", "cores=8"),
    run("create", "small", "x1", "cipassword=sdb://osenv/UNSET_PASSWORD"),
    run("create", "--provider", "lba", "x1"),
  ]);
  expect(slips.map(({ code, stderr }) => [code, stderr])).toEqual(
    [
      'Did you mean "cores"?',
      "no test mode",
      "names of machines",
      "given twice",
      "is not set",
      'Did you mean "lab"?',
    ].map((cause) => [2, expect.stringContaining(cause)]),
  );
  expect(sim.writes()).toEqual([]);

  const made = await run("create", "small", "007", "cores=4", "description=a=b #1", "cipassword=hunter2-x");
  expect(made.code, made.stderr).toBe(0);
  expect(made.stdout + made.stderr).not.toContain("hunter2");
  expect(sim.guest("007").config).toMatchObject({
    cores: "4",
    description: expect.stringContaining("a=b #1"),
  });

  const bare = [
    "create",
    "--provider",
    "lab",
    "x2",
    "clone=True",
    "clone_from=9000",
    "host=auto",
    "--out=json",
  ];
  expect((await run(...bare)).json().results).toMatchObject([{ name: "x2", status: "done" }]);
  expect((await run(...bare)).json().results).toMatchObject([{ name: "x2", status: "unchanged" }]);
});

test("--data adds providers, profiles and maps, each in place of its namesake in the files", async () => {
  const { directory, provider, sim } = await proxmoxProject();
  const data = JSON.stringify({
    providers: { pve: provider },
    profiles: { small: { provider: "pve", clone: true, clone_from: 9000, host: "auto", cores: 3 } },
    maps: { shop: { small: ["web1", { web2: { cores: 5 } }] } },
  });
  const run = (input, ...words) => spindrift([...words, "-c", directory, "--data", "-"], { input });

  const applied = await run(data, "apply", "data:shop", "-y");
  expect(applied.code, applied.stderr).toBe(0);
  expect([sim.guest("web1").config.cores, sim.guest("web2").config.cores]).toEqual(["3", "5"]);

  const [again, shown, ...refused] = await Promise.all([
    run(data, "plan", "data:shop", "--check"),
    run(data, "config"),
    run(data, "plan", "data:shpo"),
    run("", "ls"),
    run("providers: [pve]", "ls"),
    run(data, "ls", "--temporal", "127.0.0.1:1"),
  ]);
  expect([again.code, shown.code]).toEqual([0, 0]);
  expect(shown.stdout).toContain("pve:");
  expect(shown.stdout).not.toContain(provider.token);
  expect(refused.map(({ code, stderr }) => [code, stderr])).toEqual(
    ['Did you mean "shop"?', "standard input is empty", "providers is a list", "cannot be used with"].map(
      (cause) => [2, expect.stringContaining(cause)],
    ),
  );
});
