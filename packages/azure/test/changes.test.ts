import { describe, expect, test } from "vitest";
import { connectTo, orphans, sent, setUp, specOf, writes } from "./support.ts";

describe("mark", () => {
  test("does not wait for provisioning, and keeps a tag that is added meanwhile", async () => {
    const { sim, create, ask, one, finish } = await setUp();
    const machine = await create("web", { tags: { team: "web" } });
    const [vm] = sim.world.vms.all();
    const before = () => Object.assign(vm.body.tags, { added: String(++vm.version) });
    sim.inject({ operation: "VirtualMachines_Update", before });
    await ask("mark", { machine, mark: "v=1 done" });
    expect(await one("web")).toMatchObject({
      state: "pending",
      details: { tags: { team: "web", added: "2", spindrift: "v=1 done" } },
    });
    expect(await finish(machine)).toMatchObject({ state: "running", mark: "v=1 done" });
  });

  test("of two runs that take over at once, one wins", async () => {
    const { sim, up, ask } = await setUp();
    const machine = await up("web");
    const other = await connectTo(sim);
    const outcomes = await Promise.allSettled([
      ask("mark", { machine, mark: "a" }),
      other.ask("mark", { machine, mark: "b" }),
    ]);
    expect(outcomes.map(({ reason }) => reason?.kind ?? "won").sort()).toEqual(["conflict", "won"]);
  });

  test.each([
    { wire: "reset" },
    { times: 30, refuse: { status: 409, code: "Conflict", message: "Another operation is in progress." } },
  ])("gets past %o", async (fault) => {
    const { sim, up, ask, one } = await setUp();
    const machine = await up("web");
    sim.inject({ operation: "VirtualMachines_Update", ...fault });
    await ask("mark", { machine, mark: "new" });
    expect((await one("web")).mark).toBe("new");
  });
});

describe("power", () => {
  test("stop deallocates, poweroff does not, and repeating writes nothing", async () => {
    const { sim, one, ask } = await setUp();
    sim.addVm("web");
    const machine = await one("web");
    const statuses = [];
    for (const action of ["start", "poweroff", "poweroff", "stop", "stop", "poweroff", "start", "reboot"]) {
      statuses.push((await ask("power", { machine, action })).status);
    }
    expect(statuses.join()).toBe(
      "running,stopped,stopped,deallocated,deallocated,deallocated,running,running",
    );
    expect(writes(sim).map(({ operation }) => operation.split("_")[1])).toEqual([
      "PowerOff",
      "Deallocate",
      "Start",
      "Restart",
    ]);
  });

  test("an unknown status word and a 429 mean that it is still running; Canceled is a failure", async () => {
    const { sim, one, ask } = await setUp();
    sim.addVm("web");
    const machine = await one("web");
    sim.inject({ operation: "VirtualMachines_Deallocate", runningWord: "Pondering" });
    sim.inject({
      operation: "Operations_Get",
      skip: 1,
      refuse: { status: 429, code: "TooManyRequests", retryAfterS: 90 },
    });
    expect((await ask("power", { machine, action: "stop" })).status).toBe("deallocated");
    sim.inject({ operation: "VirtualMachines_Start", outcome: { status: "Canceled", code: "Stopped" } });
    await expect(ask("power", { machine, action: "start" })).rejects.toMatchObject({
      kind: "fatal",
      code: "Stopped",
    });
  });

  test("a wait ends when Azure stops answering, long before the operation's own limit", async () => {
    const { sim, one, ask } = await setUp();
    sim.addVm("web");
    sim.inject({ operation: "Operations_Get", times: Infinity, refuse: { status: 503, code: "Down" } });
    const stopping = ask("power", { machine: await one("web"), action: "stop" });
    await expect(stopping).rejects.toThrow(/Lost sight of the deallocate of web: .*Down/);
  });

  test("a reboot whose reply is lost is not sent twice", async () => {
    const { sim, one, ask } = await setUp();
    sim.addVm("web");
    sim.inject({ operation: "VirtualMachines_Restart", wire: "reset" });
    await expect(ask("power", { machine: await one("web"), action: "reboot" })).rejects.toMatchObject({
      kind: "outcome-unknown",
    });
    expect(writes(sim)).toHaveLength(1);
  });
});

describe("changes", () => {
  test("tags and size converge, and other tags stay", async () => {
    const { sim, one, ask } = await setUp();
    sim.addVm("web", { power: "deallocated", tags: { Team: "old", owner: "ops" } });
    const spec = specOf(sim, { size: "Standard_B2s", tags: { team: "new" } });
    const machine = await one("web");
    const changes = await ask("diff", { machine, spec });
    expect(changes).toEqual([
      { field: "size", from: "Standard_B1s", to: "Standard_B2s", needs: "restart" },
      { field: "tags.team", from: "old", to: "new" },
    ]);
    await ask("update", { machine, spec, changes: changes.slice(1) });
    expect((await one("web")).size).toBe("Standard_B1s");
    for (let round = 0; round < 2; round++) await ask("update", { machine, spec, changes });
    expect(writes(sim)).toHaveLength(2);
    const after = await one("web");
    expect([await ask("diff", { machine: after, spec }), after.details.tags]).toEqual([
      [],
      { team: "new", owner: "ops" },
    ]);
  });

  test("what Azure cannot change needs a new machine; spelling is no change", async () => {
    const { sim, up, ask } = await setUp();
    const machine = await up("web", { image: "Debian|debian-12|12-gen2|0.20251006.2257" });
    const diff = (keys) => ask("diff", { machine, spec: specOf(sim, keys) });
    expect(
      await diff({
        image: "debian:debian-12:12-gen2:latest",
        size: "standard_b1s",
        resource_group: "LAB",
        spot: false,
      }),
    ).toEqual([]);
    expect(
      (await diff({ location: "eastus", zone: 1, spot: true })).map(
        ({ field, needs }) => `${field} ${needs}`,
      ),
    ).toEqual(["image replace", "location replace", "zone replace", "spot replace"]);
  });
});

describe("destroy", () => {
  const everything = {
    cleanup_disks: true,
    cleanup_vhds: true,
    cleanup_data_disks: true,
    cleanup_interfaces: true,
  };
  const [os, data, nic, ip] = [
    expect.stringMatching(/^disk web_disk_/),
    "disk web-datadisk0",
    "interface web-iface0",
    "address web-iface0-ip",
  ];

  async function saltVm(settings) {
    const world = await setUp(settings);
    world.sim.addVm("web", { publicIp: true, dataDisks: 1 });
    return { ...world, machine: await world.one("web") };
  }

  test.each([
    [{}, {}, [os, data, nic, ip]],
    [{ cleanup_vhds: true, cleanup_data_disks: true }, {}, [os, data, nic, ip]],
    [{ cleanup_disks: true, cleanup_vhds: true }, {}, [data, nic, ip]],
    [{ cleanup_disks: true }, { delete_data_disks: "True" }, [os, nic, ip]],
    [{ cleanup_interfaces: true }, {}, [os, data]],
    [everything, { delete_vhd: false }, [os]],
    [everything, {}, []],
  ])("of Salt's VM with %o and %o names what stays", async (settings, args, kept) => {
    const { sim, machine, destroy } = await saltVm(settings);
    const destroyed = await destroy(machine, args);
    expect(destroyed.kept).toEqual(kept);
    expect(orphans(sim)).toEqual(destroyed.kept.map((line) => line.split(" ")[1]));
    expect(await destroy(machine, args)).toEqual({});
  });

  test("reports its cleanup in Salt's shape", async () => {
    const { machine, destroy } = await saltVm(everything);
    expect((await destroy(machine)).details.web).toMatchObject({
      delete_disk: { delete_vhd: true, container: "disks" },
      data_disks: { "web-datadisk0": { blob: "web-datadisk0" } },
      cleanup_network: { resource_group: "lab", data: [{ "web-iface0": ["web-iface0-ip"] }] },
    });
  });

  test("cleanup_interfaces spares an address that was reserved by hand", async () => {
    const { sim, machine, destroy } = await saltVm(everything);
    sim.world.interfaces.all()[0].body.properties.ipConfigurations[0].name = "ipconfig1";
    expect((await destroy(machine)).kept).toEqual([ip]);
  });

  test("killed after any write, it leaves the VM or nothing", async () => {
    for (const operation of [
      "NetworkInterfaces_CreateOrUpdate",
      "VirtualMachines_Update",
      "VirtualMachines_Delete",
    ]) {
      const { sim, machine, destroy } = await saltVm(everything);
      const controller = new AbortController();
      sim.inject({ operation, before: () => controller.abort(new Error("killed")) });
      await expect(destroy(machine, {}, { signal: controller.signal })).rejects.toThrow("killed");
      sim.clock.advance(600_000);
      expect(orphans(sim)).toEqual([]);
      await (await connectTo(sim, everything)).destroy(machine);
      expect([sim.world.vms.all(), orphans(sim)]).toEqual([[], []]);
    }
  });

  test("a VM that refuses updates is still cleaned up, and what cannot be is named", async () => {
    const { sim, machine, destroy } = await saltVm(everything);
    sim.inject({ operation: "VirtualMachines_Update", refuse: { status: 409, code: "OperationNotAllowed" } });
    sim.inject({ operation: "Disks_Delete", skip: 1, refuse: { status: 409, code: "ScopeLocked" } });
    await expect(destroy(machine)).rejects.toThrow(
      /web is gone, but these may stay: disk web-datadisk0 .*ScopeLocked/,
    );
    expect(orphans(sim)).toEqual(["web-datadisk0"]);
  });

  test("an attached disk stays, and so does one that the user asks to keep", async () => {
    const { sim, up, destroy } = await setUp(everything);
    sim.addDisk("archive");
    const volumes = [{ attach: "archive" }, "logs"];
    expect((await destroy(await up("a", { volumes }))).kept).toEqual(["disk archive"]);

    const machine = await up("b", { volumes });
    sim.inject({ operation: "VirtualMachines_Update", refuse: { status: 403, code: "AuthorizationFailed" } });
    await expect(destroy(machine, { delete_data_disks: false })).rejects.toMatchObject({ kind: "denied" });
    await destroy(machine, { delete_data_disks: false });
    expect(orphans(sim)).toEqual(["archive", "logs"]);
  });

  test("removes a VM that is still being made, frees its name, and spares its successor", async () => {
    const { sim, create, up, destroy } = await setUp();
    const first = await create("web", { volumes: [{}] });
    await destroy(first);
    await up("web", { volumes: [{}] });
    await destroy(first);
    expect([sent(sim, "VirtualMachines_Delete").length, sim.world.vms.all().length]).toEqual([1, 1]);
  });
});
