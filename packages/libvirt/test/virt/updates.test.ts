import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { describe, expect, test } from "vitest";
import { machines } from "../../src/kinds/machine/index.ts";
import { states } from "../../src/states/index.ts";
import { quick, useScene } from "../scene.ts";
import { bareDomain, createRequest, operation, procedureName } from "../support.ts";
import { requestFor, tiny } from "./harness.ts";

describeWith(libvirtNeeds, "an update", () => {
  const scene = useScene();
  const { host, image, overlay, define, make, sources } = scene;
  const { virsh, call, run, converge, refuses, values } = host;
  const system = (more = {}) => ({
    ...tiny,
    disks: [{ name: "system", size: 1, pool: scene.pool, ...more }],
  });

  describe("leaves a domain on the overlay of its declared disk", () => {
    test.each([
      ["running", "running", () => ""],
      ["stopped", "defined", () => ""],
      ["unrecorded", "defined", () => "--no-metadata"],
      ["elsewhere", "defined", () => `--diskspec vda,file=${scene.outside}/other`],
    ])("%s", async (name, state, options) => {
      const declared = system({ format: "qcow2" });
      await run(state, name, declared);
      await virsh(`snapshot-create-as ${name} bk --disk-only ${options()}`);
      const top = await sources(name);
      const { comment, changes } = await converge(state, name, declared);
      expect([comment, changes]).toEqual([expect.not.stringContaining("restart"), {}]);
      await call("update", { name, disks: declared.disks, mem: 48 });
      expect(await sources(name)).toEqual(top);
    });

    test("that only the real run can see, and refuses if it cannot look", async () => {
      const base = image(`${scene.outside}/base`);
      const top = overlay(`${scene.outside}/top`, base);
      await define("hidden", top);
      const declared = { disks: [{ source_file: base }] };
      expect(await run("defined", "hidden", declared)).toMatchObject({ result: true, changes: {} });
      expect(await sources("hidden")).toEqual([top]);

      const lower = image(`${scene.pool}/lower`);
      await define("blind", overlay(`${await host.lab.daemon.addPool("cold")}/top`, lower));
      await virsh("pool-destroy cold; pool-refresh disks");
      await refuses("defined", "blind", { disks: [{ source_file: lower }] }, "pool cold is not running");
    });
  });

  test("does not put an empty disk in the place of one whose format or pool was changed", async () => {
    await run("defined", "moved", system());
    await refuses("defined", "moved", system({ format: "raw" }), "moved_system.qcow2");
    await refuses("defined", "moved", system({ pool: scene.outside }), "moved_system.qcow2");
  });

  test("relabels a disk only with the format that it has", async () => {
    const [listed, raw] = [image(`${scene.pool}/listed`), image(`${scene.pool}/raw`, "raw")];
    const loose = image(`${scene.outside}/loose`);
    await virsh("pool-refresh disks");
    await define("label", listed, raw, loose);
    const formats = (...all) => ({
      disks: [listed, raw, loose].map((source_file, index) => ({ source_file, format: all[index] })),
    });
    await refuses("defined", "label", formats("raw"), "listed is qcow2, not raw");
    await converge("defined", "label", formats(undefined, "raw"));
    await refuses("defined", "label", formats(undefined, "qcow2"), "raw is raw, not qcow2");
    expect((await run("defined", "label", formats(undefined, undefined, "raw"))).result).toBe(false);
    expect(await values("label", "devices/disk", "driver/@type")).toEqual(["qcow2", "raw", "qcow2"]);
    await call("undefine", { vm_: "label" });
    await refuses("defined", "label", { ...tiny, ...formats("raw") }, "listed is qcow2, not raw");
  });

  test("gives a new domain no disk that another has or rests on", async () => {
    await run("defined", "app", system());
    await virsh("domrename app app-old");
    await refuses("defined", "app", system(), "app_system.qcow2 is used by app-old");
    const disk = `${scene.pool}/app_system.qcow2`;
    const named = { ...tiny, disks: [{ source_file: disk }] };
    expect((await converge("defined", "twin", named)).comment).toContain("also used by app-old");

    await virsh("undefine twin; undefine app-old");
    overlay(`${scene.pool}/newer`, disk);
    expect((await run("defined", "app", system())).comment).toContain("the backing store of");
    await refuses("running", "twin", named, "the backing store of");
    expect(await call("list_domains")).toEqual(["base"]);
  });

  test("keeps an interface's settings under a new MAC, and names what a new type drops", async () => {
    const nic = (bridge, more) => `<interface type="bridge"><source bridge="${bridge}"/>${more}</interface>`;
    const settings = '<filterref filter="clean-traffic"/><mtu size="1400"/><link state="down"/>';
    await host.lab.daemon.define(
      bareDomain("nics", nic("br1", '<virtualport type="openvswitch"/>') + nic("br0", settings)),
    );
    const first = { bridge: "br0", mac: "52:54:00:aa:bb:cc" };
    await converge("defined", "nics", { interfaces: [first, { bridge: "br1" }] });
    expect(await virsh("dumpxml nics")).toMatch(/aa:bb:cc.*br0.*clean-traffic.*down.*1400/s);
    const { comment } = await converge("defined", "nics", { interfaces: [first, { network: "lab" }] });
    expect(comment).toMatch(/drops the virtualport of 52:54/);
  });

  test("changes no disk of a hibernated domain, and says what awaits its restart", async () => {
    const { machine } = await make("asleep");
    await virsh("start asleep --paused; managedsave asleep");
    await refuses("defined", "asleep", { disks: [] }, "hibernated");
    const sized = createRequest("asleep", { ...quick, mem: 48 });
    await expect(machines.diff(host.lab.client, { ...sized, machine })).rejects.toThrow("hibernated");
    await expect(make("child", { base_domain: "asleep" })).rejects.toThrow("hibernated");
    expect((await converge("defined", "asleep", { cpu: 2 })).again).toContain("restart it to apply: cpu");

    // Stopping a transient domain for a change would be the end of it.
    await virsh("start asleep; undefine asleep");
    await expect(machines.diff(host.lab.client, { ...sized, machine })).rejects.toThrow("transient");
  });

  test("keeps the sockets and threads of a machine that gets more CPUs", async () => {
    const topology = '<cpu><topology sockets="2" cores="1" threads="2"/></cpu>';
    await host.lab.daemon.define(bareDomain("wide", "", topology).replace("<vcpu>1", "<vcpu>4"));
    await make("wider", { base_domain: "wide", cpu: 8 });
    expect(await virsh("dumpxml wider")).toMatch(/sockets='2'.* cores='2' threads='2'/);
  });

  describe("never brings an old mark back", () => {
    const markOf = async (machine) => (await machines.read(host.lab.client, { ...operation, machine })).mark;
    const remark = (machine) => machines.mark(host.lab.client, { ...operation, machine, mark: "newer" });

    test("by a revert, even one that is cut short", async () => {
      const { machine } = await make("undone");
      await virsh("snapshot-create-as undone one");
      await remark(machine);
      host.lab.recorder.intercept((one) => (procedureName(one) === "snapshotRevert" ? "cut-after" : "pass"));
      await expect(call("revert_snapshot", { name: "undone", vm_snapshot: "one" })).rejects.toThrow();
      expect(await markOf(machine)).toBe("newer");
    });

    test("by a definition from XML", async () => {
      const { machine } = await make("dumped");
      const dump = await virsh("dumpxml dumped");
      await remark(machine);
      for (const xml of [dump, dump.replace(/<metadata>.*<\/metadata>/s, "")]) {
        await call("define_xml_str", { xml });
        expect(await markOf(machine)).toBe("newer");
      }
    });

    test("or an old disk, by a state that read the domain earlier", async () => {
      const { machine, disk } = await make("raced");
      const state = states["virt.defined"];
      async function interrupted(mem, meanwhile) {
        const request = { ...requestFor(state, { mem }), name: "raced" };
        const current = await state.read(host.lab.client, request);
        await meanwhile();
        return state.apply(host.lab.client, { ...request, current });
      }
      await interrupted(48, () => remark(machine));
      expect(await markOf(machine)).toBe("newer");
      const report = await interrupted(64, () => virsh("snapshot-create-as raced bk --disk-only"));
      expect(report).toMatchObject({ failed: true, comment: expect.stringContaining("was changed") });
      expect(await sources("raced")).not.toEqual([disk]);
    });
  });
});
