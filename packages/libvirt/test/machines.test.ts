import { writeFileSync } from "node:fs";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { mapLimited } from "../src/api/limit.ts";
import { openSession } from "../src/api/session.ts";
import driver from "../src/index.ts";
import { machines } from "../src/kinds/machine/index.ts";
import { shutDown } from "../src/model/domain/power.ts";
import {
  addQuickBase,
  bareDomain,
  connectTo,
  createRequest,
  type Lab,
  operation,
  procedureName,
  startLab,
} from "./support.ts";

describeWith(libvirtNeeds, "machines that exist", () => {
  let lab: Lab;
  let profile: Record<string, unknown>;

  beforeAll(async () => {
    lab = await startLab();
    ({ profile } = await addQuickBase(lab.daemon));
  });
  afterAll(() => lab?.stop());

  async function make(name, keys = {}) {
    const machine = await machines.create(lab.client, createRequest(name, { ...profile, ...keys }));
    onTestFinished(
      async () => void (await machines.destroy(lab.client, { ...operation, machine, args: {} })),
    );
    return machine;
  }
  const power = (machine, action) => machines.power(lab.client, { ...operation, machine, action });
  const read = (machine) => machines.read(lab.client, { ...operation, machine });
  const list = (options, client = lab.client) =>
    machines.list(client, { ...operation, locations: [], detail: true, ...options });
  const specOf = (keys) => machines.spec.parse({ ...profile, ...keys });

  test("ping and grains reach the daemon", async () => {
    lab.recorder.clear();
    await driver.ping(lab.client, operation);
    expect(lab.called()).toContain("connectGetLibVersion");
    const grains = await driver.grains(lab.client, operation);
    expect(grains).toMatchObject({ fqdn: await lab.daemon.virsh("hostname"), hypervisor: "QEMU" });
    expect(await lab.daemon.virsh("version", "--daemon")).toContain(`daemon: ${grains.libvirt_version}`);
    expect(await lab.daemon.virsh("nodeinfo")).toMatch(
      new RegExp(`CPU model: +${grains.cpuarch}\\nCPU\\(s\\): +${grains.num_cpus}\\n`),
    );
  });

  test("each power action takes effect, and writes nothing when repeated", async () => {
    const machine = await make("power");
    for (const [action, state] of [
      ["start", "running"],
      ["stop", "stopped"],
      ["start", "running"],
      ["poweroff", "stopped"],
    ]) {
      expect((await power(machine, action)).state).toBe(state);
      lab.recorder.clear();
      expect((await power(machine, action)).state).toBe(state);
      expect(lab.writes()).toEqual([]);
    }
    await expect(power(machine, "reboot")).rejects.toMatchObject({ code: "55" });
  });

  test("a paused machine is resumed by start, and can be stopped", async () => {
    const machine = await make("paused");
    await lab.daemon.virsh("start", "paused", "--paused");
    expect(await read(machine)).toMatchObject({ state: "paused", details: { state: "paused" } });
    expect((await power(machine, "start")).state).toBe("running");
    await lab.daemon.virsh("suspend", "paused");
    expect(await power(machine, "stop")).toMatchObject({
      state: "stopped",
      status: "shut off",
      details: { state: "shutdown" },
    });
  });

  test("two starts at once both succeed, and a reboot returns once the machine has been reset", async () => {
    const machine = await make("reboot");
    await Promise.all([power(machine, "start"), power(machine, "start")]);
    const events = [];
    onTestFinished(await lab.client.host().subscribe((event) => events.push(event.kind), operation));
    await power(machine, "reboot");
    expect(events).toContain("reboot");
  });

  test("a guest that ignores the power button is named, and left running", async () => {
    writeFileSync(`${lab.daemon.folder}/deaf.xml`, bareDomain("deaf"));
    await lab.daemon.virsh("create", `${lab.daemon.folder}/deaf.xml`);
    const domain = await lab.client.host().call("domainLookupByName", { name: "deaf" }, operation);
    await expect(shutDown(openSession(lab.client, operation), domain, 200)).rejects.toThrow(
      "waiting for deaf to shut down",
    );
    const [machine] = (await list({ names: ["deaf"] })).machines;
    expect(machine.state).toBe("running");
    await machines.mark(lab.client, { ...operation, machine, mark: "transient" });
    expect((await read(machine)).mark).toBe("transient");
    expect((await power(machine, "poweroff")).state).toBe("stopped");
  });

  test("a mark is stored in both documents, keeps the list of volumes and refuses a stale writer", async () => {
    const machine = await make("marked");
    await power(machine, "start");
    const mark = (text) => machines.mark(lab.client, { ...operation, machine, mark: text });
    await mark("v=1  state=done");
    expect((await read(machine)).mark).toBe("v=1  state=done");
    expect(await lab.daemon.virsh("dumpxml", "marked")).toMatch(/mark="v=1 {2}state=done".*name="marked-/s);
    lab.recorder.clear();
    await mark("v=1  state=done");
    await expect(mark("other")).rejects.toMatchObject({ kind: "conflict" });
    expect(lab.writes()).toEqual([]);
    expect(await machines.destroy(lab.client, { ...operation, machine, args: {} })).toEqual({ kept: [] });
    expect(await lab.daemon.virsh("vol-list", "disks")).not.toContain("marked");
  });

  test("only declared settings differ, and a change is reported until the machine runs with it", async () => {
    const machine = await make("sized");
    const diff = (keys) => machines.diff(lab.client, { ...operation, machine, spec: specOf(keys) });
    const update = (changes) =>
      machines.update(lab.client, { ...operation, machine, spec: specOf({}), changes });
    const wanted = { cpu: 2, mem: 48 };
    expect(await diff({})).toEqual([]);
    expect(await diff({ cpu: 2 })).toEqual([{ field: "cpu", from: 1, to: 2 }]);
    expect(await diff({ base_domain: "other" })).toEqual([
      { field: "base_domain", from: "base", to: "other", needs: "replace" },
    ]);

    await power(machine, "start");
    const changes = await diff(wanted);
    expect(changes).toEqual([
      { field: "cpu", from: 1, to: 2, needs: "restart" },
      { field: "mem", from: 32, to: 48, needs: "restart" },
    ]);
    await update(changes.slice(0, 1));
    expect((await read(machine)).size).toBe("2 CPU, 32 MiB");
    await update(changes);
    expect(await diff(wanted)).toEqual(changes);
    await power(machine, "poweroff");
    expect(await power(machine, "start")).toMatchObject({ size: "2 CPU, 48 MiB", mark: machine.mark });
    lab.recorder.clear();
    expect(await diff(wanted)).toEqual([]);
    await update(changes);
    expect(lab.writes()).toEqual([]);
  });

  test("a new size keeps room for growth and fits the CPU topology", async () => {
    const xml = bareDomain(
      "roomy",
      "",
      '<currentMemory unit="MiB">16</currentMemory><cpu><topology sockets="1" cores="1" threads="1"/></cpu>',
    );
    await lab.daemon.define(xml);
    await make("grown", { base_domain: "roomy", cpu: 3, mem: 24 });
    expect(await lab.daemon.virsh("dumpxml", "grown")).toMatch(
      />32768<\/memory>.*>24576<\/currentMemory>.*>3<\/vcpu>.*cores='3'/s,
    );
  });

  test("only the newest live lease of a running machine is its address", async () => {
    const machine = await make("leased", { network: "lab" });
    const [mac] = /52:54:00[:\w]+/.exec(await lab.daemon.virsh("domiflist", "leased"));
    const now = Math.floor(Date.now() / 1000);
    const lease = (last, seconds, holder = mac) => ({
      "ip-address": `192.168.213.${last}`,
      "mac-address": holder,
      "expiry-time": now + seconds,
    });
    const setLeases = (...leases) =>
      writeFileSync(`${lab.daemon.folder}/lib/dnsmasq/lab0.status`, JSON.stringify(leases));
    const addresses = async (keys = {}) =>
      (await machines.addresses(lab.client, { ...operation, machine, spec: specOf(keys) })).publicIps;

    setLeases(lease(11, 1000), lease(12, 3000), lease(13, 2000), lease(14, 3500, "52:54:00:00:00:01"));
    expect(await addresses()).toEqual([]);
    expect((await power(machine, "start")).publicIps).toEqual(["192.168.213.12"]);
    expect(await addresses()).toEqual(["192.168.213.12"]);
    expect(await addresses({ ip_source: "qemu-agent" })).toEqual([]);
    setLeases(lease(11, -10));
    expect(await addresses()).toEqual([]);
  });

  test("a record that cannot be read is a gap, and the rest are listed", async () => {
    const uuid = "11111111-2222-4333-8444-555555555555";
    await lab.daemon.define(
      bareDomain(
        "future",
        "",
        `<uuid>${uuid}</uuid><metadata><s:machine xmlns:s="urn:spindrift:machine" format="2" domain="${uuid}"/></metadata>`,
      ),
    );
    onTestFinished(async () => void (await lab.daemon.virsh("undefine", "future")));
    const listing = await list({ names: [uuid, "base"] });
    expect(listing.machines.map(({ name }) => name)).toEqual(["base"]);
    expect(listing.gaps).toEqual([{ reason: expect.stringMatching(/future.*format 2.*upgrade/) }]);
  });

  test("a host that stops answering halfway leaves a gap", async () => {
    lab.recorder.intercept((call) => (procedureName(call) === "domainGetXml" ? "cut" : "pass"));
    onTestFinished(() => lab.recorder.intercept(undefined));
    expect(await list({ names: ["base"] })).toEqual({
      machines: [],
      gaps: [{ reason: expect.stringContaining("were not read") }],
      scope: expect.stringContaining("qemu:///system on "),
    });
  });

  test("listing 500 domains takes as many calls as listing a few, and any route gives the same scope", async () => {
    const calls = async (options) => {
      lab.recorder.clear();
      return { ...(await list(options)), called: lab.called() };
    };
    const few = await calls({ names: ["base"] });
    const host = lab.client.host();
    await mapLimited([...Array(500).keys()], (n) =>
      host.call("domainDefineXml", { xml: bareDomain(`many${n}`) }, operation),
    );

    const outlines = await calls({ detail: false });
    expect(outlines.called).toEqual(["getAllDomainStats"]);
    expect(
      outlines.machines.filter(({ name, state }) => name.startsWith("many") && state === "stopped"),
    ).toHaveLength(500);
    expect((await calls({ names: ["many7"] })).called).toEqual(["getAllDomainStats", "domainGetXml"]);

    const direct = connectTo(lab.daemon.uri);
    onTestFinished(direct.close);
    const all = await list({}, direct);
    expect(all.machines.filter(({ size }) => size !== "")).toHaveLength(outlines.machines.length);
    expect(all.machines[0].scope).toBe(few.machines[0].scope);
  });
});

test.each([
  [{}, "set base_domain, image or image_file"],
  [{ base_domain: "a", image_file: "b" }, "cannot be set together"],
  [{ image: "a", network: "n", bridge: "b" }, "cannot be set together with network"],
  [{ base_domain: "a", clone_strategy: "fast" }, "quick"],
  [{ base_domain: "a", mem: 0 }, "small"],
])("the keys %j are refused", (keys, message) => {
  expect(machines.spec.safeParse(keys).error?.issues[0].message).toContain(message);
});
