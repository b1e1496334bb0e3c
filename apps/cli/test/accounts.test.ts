import { startAzureSim } from "@spindrift/azure-sim";
import { IMAGES, startEc2Sim } from "@spindrift/ec2-sim";
import { describeWith, pythonTool } from "@spindrift/lab/needs";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { cluster, project, SMALL } from "./support.ts";

const moto = pythonTool("moto", "moto_server");
const each = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, index) => make(index)));
const micro = (provider) => ({ provider, image: IMAGES.newer.id, size: "t3.micro" });
const projectOf = (providers, profiles = {}, map = {}) =>
  project({
    cloud: "deploy: False",
    "cloud.providers": JSON.stringify(providers),
    "cloud.profiles": JSON.stringify(profiles),
    map: JSON.stringify(map),
  });

describeWith([moto], "many accounts", () => {
  let sim: Awaited<ReturnType<typeof startEc2Sim>>;
  const aws = (more = {}) => ({
    driver: "ec2",
    id: "AKIABASE",
    key: "fake-secret",
    endpoint: sim.url,
    ...more,
  });
  const accountsOf = (action) =>
    sim.requests.filter((request) => request.action === action).map(({ account }) => account);
  beforeAll(async () => {
    sim = await startEc2Sim({ moto: moto.path });
  });
  beforeEach(() => sim.reset());
  afterAll(() => sim?.close());

  test("five providers that differ only in role_arn list all 25 machines, and each write reaches its own account", async () => {
    const account = (index) => `10000000000${index}`;
    const { run } = projectOf(
      each(5, (i) => [`aws${i}`, aws({ role_arn: `arn:aws:iam::${account(i)}:role/ops` })]),
      each(5, (i) => [`p${i}`, micro(`aws${i}`)]),
      each(5, (i) => [`p${i}`, [0, 1, 2, 3, 4].map((j) => `m${i}-${j}`)]),
    );
    const applied = await run("apply", "map", "-y");
    expect(applied.code, applied.stdout + applied.stderr).toBe(0);
    const { machines } = (await run("ls", "--out", "json")).json();
    expect(machines).toHaveLength(25);
    for (const { name, provider } of machines) expect(provider).toBe(`aws${name[1]}`);

    expect((await run("create", "p3", "extra")).code).toBe(0);
    expect(accountsOf("RunInstances").at(-1)).toBe(account(3));
    expect((await run("destroy", "m4-2", "-y")).code).toBe(0);
    expect(accountsOf("TerminateInstances")).toEqual([account(4)]);
  });

  test("of 50 providers, those that refuse, hang and have expired are named, and the other 47 are listed", async () => {
    const faults = { 7: "refuse", 21: "hang", 42: "expired" };
    const providers = each(50, (i) => [
      `aws${i}`,
      aws({ id: `AKIAKEY${i}`, timeout: faults[i] === "hang" ? 2 : 90 }),
    ]);
    const { run } = projectOf(providers, { p: micro("aws0") });
    expect((await run("create", "p", "shared")).code).toBe(0);
    for (const [i, effect] of Object.entries(faults)) sim.inject({ accessKey: `AKIAKEY${i}`, effect });

    const listed = await run("ls", "--out", "json");
    expect(listed.code).toBe(1);
    expect(new Set(listed.json().machines.map(({ provider }) => provider)).size).toBe(47);
    expect(listed.json().gaps).toEqual([
      { provider: "aws7", reason: expect.stringContaining("AuthFailure") },
      { provider: "aws21", reason: expect.stringContaining("2 s") },
      { provider: "aws42", reason: expect.stringMatching(/expired/i) },
    ]);

    // All 50 are aliases of one account, so this is one machine and not an ambiguous name.
    expect((await run("destroy", "shared", "-y")).code).toBe(0);
    expect(accountsOf("TerminateInstances")).toHaveLength(1);
  });

  test("a machine in a region that only the map names is found again", async () => {
    const { run } = projectOf({ aws: aws() }, { p: micro("aws") }, { p: { far: { location: "eu-west-1" } } });
    expect((await run("apply", "map", "-y")).code).toBe(0);
    expect((await run("plan", "map", "--check")).code).toBe(0);
    expect((await run("destroy", "-m", "map", "-y")).stdout).toContain("1 destroyed");
  });

  test("a map leaves alone a namesake in another account or group, and a slip destroys nothing", async () => {
    const azure = await startAzureSim();
    onTestFinished(azure.close);
    azure.addVm("edge", { group: "otherteam" });
    const { run } = projectOf(
      {
        aws: aws(),
        prod: aws({ role_arn: "arn:aws:iam::100000000001:role/ops" }),
        az: { driver: "azurearm", ...azure.provider },
      },
      { micro: micro("aws"), theirs: micro("prod"), b1: { provider: "az", ...azure.profile } },
      { micro: ["web"], b1: ["edge"] },
    );
    expect((await run("create", "theirs", "web")).code).toBe(0);
    await run("cloud", "-ya", "stop", "-m", "map", "web");
    expect(accountsOf("StopInstances")).toEqual([]);

    const refused = await run("destroy", "-m", "map", "-y");
    expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining("resource group otherteam") });
    const slip = await run("cloud", "-yd", "edge", "delete_data_disk=False");
    expect(slip).toMatchObject({ code: 64, stderr: expect.stringContaining('"delete_data_disks"?') });
    expect((await run("ls", "--out", "json")).json().machines).toHaveLength(2);
    expect((await run("cloud", "-yd", "edge", "delete_data_disks=False")).code).toBe(0);
  });

  test("one map spans Proxmox, EC2 and Azure, with requires across them", async () => {
    const [proxmox, azure] = await Promise.all([cluster(), startAzureSim()]);
    onTestFinished(azure.close);
    const { run } = project({
      cloud: "deploy: False",
      "cloud.providers": JSON.stringify({
        lab: proxmox.provider,
        aws: aws(),
        az: { driver: "azurearm", ...azure.provider },
      }),
      "cloud.profiles": SMALL,
      "cloud.profiles.d/clouds.conf": JSON.stringify({
        micro: micro("aws"),
        b1: { provider: "az", ...azure.profile },
      }),
      map: "b1: [edge: {requires: [app]}]\nmicro: [app: {requires: [db]}]\nsmall: [db]\n",
    });
    const order = ({ stderr }, pattern) => stderr.match(pattern);

    const applied = await run("apply", "map", "-y");
    expect(applied.code, applied.stdout + applied.stderr).toBe(0);
    expect(order(applied, /^\w+: (requesting|created)$/gm)).toEqual(
      ["db", "app", "edge"].flatMap((name) => [`${name}: requesting`, `${name}: created`]),
    );
    expect((await run("plan", "map", "--check")).code).toBe(0);

    const destroyed = await run("destroy", "-m", "map", "-y");
    expect(order(destroyed, /^\w+(?=: destroyed$)/gm)).toEqual(["edge", "app", "db"]);
    expect((await run("ls", "--out", "json")).json()).toEqual({ machines: [], gaps: [] });
    expect(azure.violations).toEqual([]);
  });
});
