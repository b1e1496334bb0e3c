import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, testData } from "@spindrift/lab/needs";
import { expect, test } from "vitest";
import { connectTo, machines, sent, setUp, startSim } from "./support.ts";

const names = (listing) => listing.machines.map(({ name }) => name);
const editRows = (change) => (body) => ({ ...body, value: change(body.value) });

test("120 VMs cost as many requests as there are pages", async () => {
  const { sim, list } = await setUp({}, { pageSize: 50 });
  for (let index = 0; index < 120; index++)
    sim.addVm(`vm${index}`, { publicIp: true, group: `g${index % 7}` });
  const listing = await list();
  expect(listing.gaps).toEqual([]);
  expect(
    listing.machines.map(({ state, publicIps, privateIps }) => [state, publicIps.length, privateIps.length]),
  ).toEqual(Array(120).fill(["running", 1, 1]));
  // The login, then four lists of three pages and an empty one.
  expect(sim.requests).toHaveLength(1 + 4 * 4);
});

test("odd VMs are listed for what they are", async () => {
  const { sim, list } = await setUp();
  sim.addVm("twin", { power: "deallocated" });
  sim.addVm("twin", { group: "Other", power: "stopped", interfaces: 2, interfaceGroup: "nets" });
  const bare = sim.addVm("bare", { publicIp: true });
  bare.power = undefined;
  bare.body.properties.storageProfile.imageReference = undefined;
  sim.world.addresses.all()[0].ipAddress = undefined;
  expect(await list()).toMatchObject({
    gaps: [],
    machines: [
      { id: "lab/twin", state: "stopped", status: "deallocated" },
      { id: "other/twin", state: "stopped", status: "stopped", privateIps: ["10.0.0.5", "10.0.0.6"] },
      { id: "lab/bare", state: "unknown", image: "", publicIps: [] },
    ],
  });
  expect((await list({ names: ["other/twin"] })).machines).toHaveLength(1);
});

test("records have Salt's shape", async () => {
  const { sim, one } = await setUp();
  const { vmId } = sim.addVm("web", { publicIp: true, tags: { CostCentre: "a" } });
  const machine = await one("web");
  expect(machines.summary(machine)).toEqual({
    name: "web",
    id: vmId,
    image: "Canonical|ubuntu-24_04-lts|server|latest",
    size: "Standard_B1s",
    state: "Succeeded",
    private_ips: ["10.0.0.4"],
    public_ips: ["203.0.113.1"],
  });
  const ip = { private_ip_address: "10.0.0.4", public_ip_address: { ip_address: "203.0.113.1" } };
  expect(machine.details).toMatchObject({
    vm_id: vmId,
    resource_group: "lab",
    tags: { CostCentre: "a" },
    storage_profile: { os_disk: { disk_size_gb: 30 } },
    network_profile: { network_interfaces: [{ name: "web-iface0", ip_configurations: [ip] }] },
  });
  expect(JSON.parse(JSON.stringify(machine.details))).toStrictEqual(machine.details);
});

test("a malformed record is one gap among the listed machines", async () => {
  const { sim, list } = await setUp();
  for (const name of ["a", "b", "c"]) sim.addVm(name);
  const edit = editRows((rows) => rows.map((row) => (row.name === "b" ? { ...row, name: undefined } : row)));
  sim.inject({ operation: "VirtualMachines_ListAll", times: 2, edit });
  const listing = await list();
  expect(names(listing)).toEqual(["a", "c"]);
  expect(listing.gaps).toEqual([{ reason: expect.stringMatching(/virtualMachines\/b \(name:/) }]);
});

test("the gap for a record with no id says which list it is in", async () => {
  const { sim, list } = await setUp();
  sim.addVm("a");
  sim.inject({ operation: "VirtualMachines_ListAll", times: 2, edit: editRows((rows) => [...rows, {}]) });
  const listing = await list();
  expect(names(listing)).toEqual(["a"]);
  expect(listing.gaps).toEqual([{ reason: expect.stringMatching(/a record \(.*\) in the list of VMs$/) }]);
});

test.each([{ wire: "truncate" }, { wire: "html" }, { edit: () => ({}) }])(
  "a reply spoilt by %o is a gap or an error, never a shorter list",
  async (fault) => {
    const { sim, list } = await setUp({}, { pageSize: 2 });
    for (const name of ["a", "b", "c"]) sim.addVm(name);
    sim.inject({ operation: "VirtualMachines_ListAll", path: /skiptoken/, times: 9, ...fault });
    const { gaps } = await list();
    expect(gaps[0].reason).toContain("broke off");
    sim.inject({ operation: "VirtualMachines_ListAll", times: 9, ...fault });
    await expect(list()).rejects.toMatchObject({ code: "bad-reply" });
  },
);

test("addresses that cannot be listed are a gap, not an empty list", async () => {
  const { sim, list } = await setUp();
  sim.addVm("web");
  sim.inject({
    operation: "NetworkInterfaces_ListAll",
    times: 99,
    refuse: { status: 500, code: "InternalServerError" },
  });
  expect(await list()).toMatchObject({
    machines: [{ name: "web" }],
    gaps: [{ reason: expect.stringContaining("InternalServerError") }],
  });
});

test("a 429 is waited out, and a 503 tried again", async () => {
  const { sim, list } = await setUp();
  sim.addVm("web");
  sim.inject({
    operation: "NetworkInterfaces_ListAll",
    refuse: { status: 429, code: "TooManyRequests", retryAfterS: 17 },
  });
  sim.inject({ operation: "VirtualMachines_ListAll", refuse: { status: 503, code: "ServiceUnavailable" } });
  expect(await list()).toMatchObject({ machines: [{ privateIps: ["10.0.0.4"] }], gaps: [] });
  expect(sent(sim, "NetworkInterfaces_ListAll").map(({ status }) => status)).toEqual([429, 200]);
});

test("a VM that appears or vanishes between the lists breaks nothing", async () => {
  const { sim, list } = await setUp();
  for (const name of ["new", "gone"]) sim.addVm(name);
  // Only the status list has `new`, and only the plain one `gone`.
  const edit = editRows((rows) =>
    rows.filter((row) => (row.name === "new") === "instanceView" in row.properties),
  );
  sim.inject({ operation: "VirtualMachines_ListAll", times: 2, edit });
  expect(await list()).toMatchObject({
    gaps: [],
    machines: [
      { name: "gone", state: "unknown" },
      { name: "new", state: "running", size: "Standard_B1s" },
    ],
  });
});

test.each([false, true])(
  "a login with rights on one group lists it (wide lists refused: %s)",
  async (refuseWideLists) => {
    const { sim, list } = await setUp();
    sim.addVm("mine", { publicIp: true });
    sim.addVm("theirs", { group: "other" });
    Object.assign(sim.principal, { groups: ["lab"], refuseWideLists });
    expect(await list()).toMatchObject({
      gaps: [],
      machines: [{ name: "mine", state: "running", publicIps: ["203.0.113.1"] }],
    });
  },
);

test("a link to another origin is not followed", async () => {
  const { sim, list, one, ask } = await setUp({}, { pageSize: 1 });
  const other = await startSim();
  for (const name of ["a", "b"]) sim.addVm(name);
  sim.inject({ operation: "NetworkInterfaces_ListAll", linkOrigin: other.url });
  expect((await list()).gaps).toEqual([{ reason: expect.stringContaining("Refused to follow") }]);
  sim.inject({ operation: "VirtualMachines_Deallocate", linkOrigin: other.url });
  await expect(ask("power", { machine: await one("a"), action: "stop" })).rejects.toMatchObject({
    code: "foreign-origin",
  });
  expect(other.requests).toEqual([]);
});

test("a list that links to itself ends", async () => {
  const { sim, list } = await setUp();
  const nextLink = `${sim.url}/subscriptions/${sim.provider.subscription_id}/providers/Microsoft.Network/publicIPAddresses?api-version=2024-07-01`;
  sim.inject({
    operation: "PublicIPAddresses_ListAll",
    times: Infinity,
    edit: () => ({ value: [], nextLink }),
  });
  expect((await list()).gaps).toEqual([{ reason: expect.stringContaining("repeats itself") }]);
});

test("refusing, hanging and expired providers each give their own reason beside a good one", async () => {
  const [good, refusing, hanging, expired] = await Promise.all([1, 2, 3, 4].map(() => startSim()));
  good.addVm("web");
  expired.principal.secretExpired = true;
  hanging.inject({ operation: /./, times: Infinity, wire: "hang" });
  refusing.inject({
    operation: /List/,
    times: Infinity,
    refuse: { status: 403, code: "AuthorizationFailed" },
  });
  const outcomes = await Promise.allSettled(
    [good, refusing, hanging, expired].map(async (sim) =>
      (await connectTo(sim, {}, sim === hanging ? { timeoutMs: 200 } : {})).list(),
    ),
  );
  expect(outcomes).toMatchObject([
    { value: { machines: [{ name: "web" }], gaps: [] } },
    {
      value: {
        machines: [],
        gaps: expect.arrayContaining([{ reason: expect.stringContaining("AuthorizationFailed") }]),
      },
    },
    { reason: { code: "timeout" } },
    { reason: { kind: "denied", code: "AADSTS7000222" } },
  ]);
});

test("only Azure's own word proves a VM absent", async () => {
  const { sim, one, ask } = await setUp();
  const vm = sim.addVm("web");
  const machine = await one("web");
  sim.inject({ operation: "VirtualMachines_Get", refuse: { status: 404, code: "SubscriptionNotFound" } });
  await expect(ask("read", { machine })).rejects.toMatchObject({ kind: "fatal" });
  sim.world.vms.delete(vm.id);
  expect(await ask("read", { machine })).toBeUndefined();
});

const recorded = testData("azure/recorded");
describeWith([recorded], "replies recorded from Azure", () => {
  test("join across the case of their ids", async () => {
    const body = (name) => JSON.parse(readFileSync(join(recorded.path, `${name}.json`), "utf8")).body;
    const { sim, list, leftovers } = await setUp();
    const replies = {
      VirtualMachines_ListAll: { value: [body("vm-get-instance-view")] },
      NetworkInterfaces_ListAll: body("nic-list"),
      PublicIPAddresses_ListAll: body("public-ip-list"),
    };
    for (const [operation, reply] of Object.entries(replies))
      sim.inject({ operation, times: 9, edit: () => reply });
    expect(await list()).toMatchObject({
      gaps: [],
      machines: [
        {
          id: "test_vm/cctestvm",
          incarnation: "17b6dd5c-e55b-98b9-e504-1005139eb415",
          state: "running",
          size: "Standard_A1_v2",
          image: "Canonical|UbuntuServer|16.04.0-LTS|latest",
          privateIps: ["10.0.0.4"],
          publicIps: ["203.0.113.12"],
        },
      ],
    });
    expect(await leftovers()).toEqual([]);
  });
});
