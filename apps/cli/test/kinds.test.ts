import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "./support.ts";

/** The in-memory driver, with its cloud kept in a file between commands. */
const DRIVER = `import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createCloud, memoryDriver } from ${JSON.stringify(join(import.meta.dirname, "../../../packages/testkit/dist/memory.js"))};
const file = new URL("cloud.json", import.meta.url);
const cloud = createCloud();
const { servers, networks } = cloud.account();
const [oldServers, oldNetworks] = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : [[], []];
for (const one of oldServers) servers.set(one.id, one);
for (const one of oldNetworks) networks.set(one.id, one);
process.on("exit", () => writeFileSync(file, JSON.stringify([[...servers.values()], [...networks.values()]])));
export default memoryDriver(cloud);`;

function site() {
  const { run } = project({
    cloud: "drivers: {memory: ./memory.mjs}\ndeploy: False",
    "cloud.providers": "lab: {driver: memory, password: main-password}",
    "cloud.profiles":
      "lan: {provider: lab, kind: network, cidr: 192.0.2.0/24}\nweb: {provider: lab, image: debian, network: shop}",
    map: "lan: [shop]\nweb: [web1]",
    "memory.mjs": DRIVER,
  });
  return (line) => run(...line.split(" "));
}

test("a network is planned, made, listed and destroyed under its kind's name", async () => {
  const run = site();
  const applied = await run("apply map -y");
  expect(applied.stderr).toMatch(/\+ network\/shop +create on lab.*\+ web1 +create .*after network\/shop/s);
  expect(applied.stdout).toMatch(/^network\/shop +lab +created +net-1$/m);

  expect((await run("ls --out json")).json().machines.map(({ name }) => name)).toEqual(["web1"]);
  expect((await run("ls --kind network")).stdout).toMatch(/^NAME +PROVIDER +ID\nshop +lab +net-1\n$/);
  expect((await run("ls --kind network --out json")).json()).toEqual({
    resources: [{ name: "shop", id: "net-1", provider: "lab", driver: "memory", kind: "network" }],
    gaps: [],
  });
  expect(await run("ls --kind network --sort size")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no column "size"'),
  });

  const refused = await run("destroy network/shop -y");
  expect([refused.code, refused.stdout]).toEqual([1, expect.stringContaining("in use by machine web1")]);
  const { results } = (await run("destroy -m map -y --out json")).json();
  expect(results).toMatchObject([
    { kind: "network", name: "shop", status: "done" },
    { name: "web1", status: "done" },
  ]);
  expect((await run("ls --kind network")).stderr).toContain("No networks.");
});

test("salt-cloud's flags make and destroy a map's network, and list machines alone", async () => {
  const run = site();
  const made = await run("cloud -m map -y --out json");
  expect([made.code, made.json()]).toMatchObject([
    0,
    { "network/shop": { id: "net-1" }, web1: { name: "web1" } },
  ]);
  expect(Object.keys((await run("cloud -Q --out json")).json().lab.memory)).toEqual(["web1"]);
  expect((await run("cloud -d -m map -y --out json")).json()).toEqual({
    lab: { memory: { "network/shop": true, web1: true } },
  });
});

test("a driver's manual has each kind's settings", async () => {
  expect((await site()("drivers memory")).stdout).toMatch(
    /Settings of a profile with `kind: network`\n +cidr +Required/,
  );
});
