import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { afterEach, describe, expect, test } from "vitest";
import { parseXml, valueAt } from "../../src/api/xml.ts";
import { operation } from "../support.ts";
import { tiny, useHost } from "./harness.ts";

describeWith(libvirtNeeds, "virt", () => {
  const host = useHost();
  const { call, run, converge, refuses } = host;
  let serial = 0;
  const newPath = () => `${host.lab.daemon.folder}/path${++serial}`;

  afterEach(async () => {
    for (const vm_ of await call("list_domains")) await call("purge", { vm_ });
    for (const name of await call("list_pools")) await run("pool_deleted", name);
    for (const name of await call("list_networks")) {
      await call("network_stop", { name });
      await call("network_undefine", { name });
    }
  });

  describe("networks", () => {
    const isolated = { bridge: "net0", forward: null, mtu: 1400 };
    const restart = "; restart it to apply: mtu";

    test.each([
      ["defined", "absent", "defined, marked for autostart", "defined, marked for autostart"],
      ["defined", "off", "unchanged", undefined],
      ["defined", "running", "unchanged", undefined],
      ["defined", "off and different", "updated", "updated"],
      ["defined", "running and different", `updated${restart}`, "updated"],
      ["defined", "off and manual", "updated, autostart flag changed", "updated, autostart flag changed"],
      [
        "running",
        "absent",
        "defined, marked for autostart and started",
        "defined, marked for autostart and started",
      ],
      ["running", "off", "unchanged and started", "started"],
      ["running", "running", "unchanged and is running", undefined],
      ["running", "off and different", "updated and started", "updated and started"],
      ["running", "running and different", `updated and is running${restart}`, "updated"],
    ])("network_%s, from %s", async (state, from, comment, change) => {
      const before = {
        ...isolated,
        mtu: from.endsWith("different") ? 1300 : 1400,
        autostart: !from.endsWith("manual"),
      };
      if (from !== "absent")
        await call("network_define", { name: "n", ...before, start: from.startsWith("running") });
      const report = await converge(`network_${state}`, "n", isolated);
      expect([report.comment, report.changes]).toEqual([
        `Network n ${comment}`,
        change ? { n: `Network ${change}` } : {},
      ]);
      expect(report.again.endsWith(restart)).toBe(from === "running and different");
      const active = Number(state === "running" || from.startsWith("running"));
      expect((await call("network_info")).n).toMatchObject({
        bridge: "net0",
        active,
        autostart: 1,
        persistent: 1,
        leases: [],
      });
    });

    const ipv4 = {
      cidr: "192.168.77.0/24",
      dhcp_ranges: [{ start: "192.168.77.10", end: "192.168.77.20" }],
      hosts: { "192.168.77.5": { mac: "52:54:00:AA:BB:CC", name: "five" } },
      bootp: { file: "pxe<1>.0" },
      tftp: "/srv/tftp",
    };
    const dns = {
      forwarders: [{ domain: "a.test", addr: "192.168.77.2" }],
      txt: { note: 'a&"b"' },
      hosts: { "192.168.77.3": ["x", "y"] },
      srvs: [{ name: "ldap", protocol: "tcp", target: "x", port: 389, priority: 0 }],
    };
    const nat = { address: { start: "192.0.2.1", end: "192.0.2.9" }, port: { start: 500, end: 600 } };

    test.each([
      [
        { ipv4_config: ipv4 },
        { ipv4_config: { cidr: "10.9.0.0/16" } },
        "ip/@address",
        "192.168.77.1",
        "10.9.0.1",
      ],
      [
        { ipv4_config: ipv4 },
        { ipv4_config: { cidr: ipv4.cidr, hosts: {} } },
        "ip/dhcp/host/@name",
        "five",
        undefined,
      ],
      [
        {
          ipv6_config: {
            cidr: "2001:DB8:0:1::/64",
            dhcp_ranges: [{ start: "2001:db8:0:1:0::10", end: "2001:db8:0:1::FF" }],
            hosts: { "2001:DB8:0:1::5": { name: "five" } },
          },
        },
        { ipv6_config: { cidr: "fd00::/64" } },
        "ip/@address",
        "2001:db8:0:1::1",
        "fd00::1",
      ],
      [
        { dns, domain: { name: "a.test", localOnly: true } },
        { dns: { hosts: { "192.168.77.3": "y" } } },
        "dns/host/hostname",
        "x",
        "y",
      ],
      [
        { forward: "nat", ipv4_config: ipv4, nat },
        { forward: "route" },
        "forward/nat/port/@end",
        "600",
        undefined,
      ],
      [{}, { forward: "bridge", vport: "openvswitch", tag: 12 }, "vlan/tag/@id", undefined, "12"],
      [
        {
          forward: "bridge",
          vport: { type: "openvswitch", parameters: { profileid: "p" } },
          tag: { trunk: true, tags: [{ id: 1, nativeMode: "untagged" }, { id: 2 }] },
        },
        { forward: "bridge", tag: { trunk: false, tags: [{ id: 3 }] } },
        "vlan/@trunk",
        "yes",
        undefined,
      ],
      [
        { bridge: null, forward: "bridge", interfaces: "e1 e2" },
        { bridge: null, forward: "bridge", interfaces: "e2" },
        "forward/interface/@dev",
        "e1",
        "e2",
      ],
    ])("defines %j, then changes it", async (first, second, path, before, after) => {
      const value = async () => valueAt(parseXml(await call("network_get_xml", { name: "n" })), path);
      await converge("network_defined", "n", { bridge: "net0", forward: null, ...first });
      expect(await value()).toBe(before);
      expect(
        (await converge("network_defined", "n", { bridge: "net0", forward: null, ...second })).comment,
      ).toMatch(/^Network n updated(;|$)/);
      expect(await value()).toBe(after);
    });

    test("a new subnet or mode keeps what fits, and names what does not", async () => {
      const xml = `<network><name>n</name><forward mode="nat" dev="eth1"/>
        <ip address="192.168.77.254" netmask="255.255.255.0"><dhcp>
          <range start="192.168.77.10" end="192.168.77.200"><lease expiry="2" unit="hours"/></range>
          <range start="192.168.77.210" end="192.168.77.220"/>
          <host mac="52:54:00:00:00:05" name="five" ip="192.168.77.5"/>
          <host name="edge" ip="192.168.77.127"/>
        </dhcp></ip></network>`;
      await host.lab.client.host().call("networkDefineXml", { xml }, operation);
      const change = async (forward, ipv4_config) => [
        (await converge("network_defined", "n", { bridge: null, forward, ipv4_config, autostart: false }))
          .comment,
        await call("network_get_xml", { name: "n" }),
      ];
      expect(await change("route", { cidr: "192.168.76.0/23" })).toEqual([
        "Network n updated",
        expect.stringMatching(/dev='eth1' mode='route'.*77.254' prefix='23'.*77.200.*77.220.*five.*edge/s),
      ]);
      expect(await change("open", { cidr: "192.168.77.0/25" })).toEqual([
        "Network n updated; forward mode open drops interface eth1; 192.168.77.0/25 moves the gateway from " +
          "192.168.77.254 to 192.168.77.1, cuts the DHCP range 192.168.77.10-192.168.77.200 to " +
          "192.168.77.10-192.168.77.126, drops the DHCP range 192.168.77.210-192.168.77.220, " +
          "drops the DHCP host 192.168.77.127",
        expect.stringMatching(/end='192.168.77.126'.*five/s),
      ]);
      const dhcp_ranges = [{ start: "192.168.77.20", end: "192.168.77.30" }];
      const hosts = { "192.168.77.5": { mac: "52:54:00:00:00:06" } };
      expect((await change("open", { cidr: "192.168.77.0/25", dhcp_ranges, hosts }))[1]).toMatch(
        /77.30'>\s*<lease expiry='2'.*00:06' name='five'/s,
      );
    });

    test("libvirt's refusal is the comment", async () => {
      const report = await run("network_defined", "n", {
        bridge: null,
        forward: "hostdev",
        addresses: "FFF0:E3:1.2",
      });
      expect(report).toEqual({
        result: false,
        comment: expect.stringMatching(/fff0:e3:01\.2.*not an SR-IOV/),
        changes: {},
      });
    });

    test("a netmask and another gateway are the same subnet", async () => {
      const xml = '<network><name>n</name><ip address="192.168.77.254" netmask="255.255.255.0"/></network>';
      await host.lab.client.host().call("networkDefineXml", { xml }, operation);
      const args = { name: "n", bridge: null, forward: null, ipv4_config: { cidr: ipv4.cidr } };
      expect(await call("network_update", args)).toBe(false);
      expect(await call("network_update", { ...args, mtu: 1400, test: true })).toBe(true);
      expect(host.lab.writes()).toEqual([]);
      expect([
        await call("network_update", { ...args, mtu: 1400 }),
        await call("network_update", { ...args, mtu: 1400 }),
      ]).toEqual([true, false]);
      await call("network_set_autostart", { name: "n", state: "on" });
      await expect(call("network_define", args)).rejects.toThrow("already exists");
      expect((await call("network_info", { name: "n" })).n.autostart).toBe(1);
    });
  });

  describe("pools", () => {
    test.each([
      ["defined", "absent", "defined, marked for autostart"],
      ["defined", "off", "unchanged"],
      ["defined", "running", "unchanged"],
      ["defined", "off and different", "updated, built"],
      ["defined", "running and different", "updated; restart it to apply: target"],
      ["defined", "off and manual", "updated, autostart flag changed"],
      ["running", "absent", "defined, marked for autostart, started"],
      ["running", "off", "started"],
      ["running", "running", "already running"],
      ["running", "off and different", "updated, built, started"],
      ["running", "running and different", "updated, built, restarted"],
    ])("pool_%s, from %s", async (state, from, comment) => {
      const target = newPath();
      if (from !== "absent") {
        const before = {
          ptype: "dir",
          target: from.endsWith("different") ? newPath() : target,
          autostart: !from.endsWith("manual"),
        };
        await run(from.startsWith("off") ? "pool_defined" : "pool_running", "p", before);
      }
      const report = await converge(`pool_${state}`, "p", { ptype: "dir", target: `${target}/` });
      const changes = ["unchanged", "already running"].includes(comment)
        ? {}
        : { p: `Pool ${comment.split(";")[0]}` };
      expect([report.comment, report.changes]).toEqual([`Pool p ${comment}`, changes]);
      expect(report.again.includes("restart it")).toBe(comment.includes("restart it"));
      const running = state === "running" || from.startsWith("running");
      expect((await call("pool_info")).p).toMatchObject({
        type: "dir",
        autostart: 1,
        state: running ? "running" : "inactive",
      });
      if (state === "running") expect((await call("pool_info", { name: "p" })).p.target_path).toBe(target);
    });

    test("permissions are applied, and a transient pool is not defined", async () => {
      const target = newPath();
      for (const mode of [750, "0700"])
        await converge("pool_running", "p", { ptype: "dir", target, permissions: { mode, owner: 0 } });
      expect(statSync(target).mode & 0o777).toBe(0o700);
      await refuses("pool_running", "p", { transient: true }, "exists and is persistent");
      await refuses("pool_running", "t", {}, "without ptype");
      await converge("pool_running", "t", { ptype: "dir", target: newPath(), transient: true });
      expect((await call("pool_info")).t).toMatchObject({ persistent: 0, state: "running" });
      await converge("pool_deleted", "t", { purge: true });
    });

    test.each([
      ["netfs", { hosts: ["127.0.0.1:2049"], dir: "/a&b", format: "nfs" }],
      [
        "scsi",
        {
          adapter: {
            type: "scsi_host",
            parent_address: { unique_id: 1, address: { domain: 0, bus: 0, slot: "0x1f", function: 2 } },
          },
        },
      ],
    ])("defines a source of type %s", async (ptype, source) => {
      expect(
        (await converge("pool_defined", "p", { ptype, target: newPath(), source, autostart: false })).comment,
      ).toBe("Pool p defined");
    });

    test("keeps a password in a secret, and notices a new one", async () => {
      const args = (password) => ({
        ptype: "iscsi",
        target: "/dev/disk/by-path",
        autostart: false,
        source: {
          hosts: ["127.0.0.1"],
          devices: [{ path: "iqn.2026-01.test:a" }],
          auth: { username: "u", password },
        },
      });
      const secrets = () => host.lab.client.host().call("listAllSecrets", {}, operation);
      await converge("pool_defined", "p", args("first"));
      expect((await converge("pool_defined", "p", args("second"))).comment).toBe("Pool p updated");
      const [{ uuid, usageId }] = await secrets();
      expect([
        usageId,
        atob(readFileSync(`${host.lab.daemon.folder}/etc/secrets/${uuid}.base64`, "utf8")),
      ]).toEqual(["pool_p", "second"]);
      await converge("pool_deleted", "p");
      expect(await secrets()).toEqual([]);
    });

    test.each([
      ["running", true, "", { stopped: true, deleted: true, deleted_volumes: ["v"] }],
      ["running", false, "", { stopped: true, deleted: false, deleted_volumes: [] }],
      [
        "off",
        true,
        "The pool was not running, so purge left its volumes where they are",
        { stopped: false, deleted: false, deleted_volumes: [] },
      ],
    ])("pool_deleted, from %s, with purge %s", async (from, purge, comment, changes) => {
      const target = newPath();
      await call("pool_define", { name: "p", ptype: "dir", target });
      await call("volume_define", { pool: "p", name: "v", size: 1 });
      if (from === "off") await call("pool_stop", { name: "p" });
      expect(await converge("pool_deleted", "p", { purge })).toEqual({
        result: true,
        comment,
        changes: { ...changes, undefined: true },
        again: "Storage pool could not be found: p",
      });
      expect(existsSync(`${target}/v`)).toBe(!changes.deleted);
    });

    test("the functions take a pool through its life", async () => {
      const [name, target] = ["p", newPath()];
      await call("pool_define", { name, ptype: "dir", target: newPath(), start: false });
      expect([
        await call("pool_update", { name, ptype: "dir", target }),
        await call("pool_update", { name, ptype: "dir", target }),
      ]).toEqual([true, false]);
      for (const step of ["build", "start", "start", "set_autostart"])
        expect(await call(`pool_${step}`, { name })).toBe(true);
      writeFileSync(`${target}/outside`, "x");
      await call("pool_refresh", { name });
      expect(await call("pool_list_volumes", { name })).toEqual(["outside"]);
      expect(await call("pool_get_xml", { name })).toContain(target);
      await call("volume_delete", { pool: name, volume: "outside" });
      for (const step of ["stop", "delete", "undefine"]) await call(`pool_${step}`, { name });
      expect([existsSync(target), await call("list_pools")]).toEqual([false, []]);
    });
  });

  test("volumes", async () => {
    const target = newPath();
    const base = { pool: "p", size: 2, format: "raw", allocation: 1, permissions: { mode: "0640" } };
    async function awaitsPool(reason) {
      expect(await run("volume_defined", "a&b", base, { test: true })).toEqual({
        result: null,
        comment: "Volume a&b would be defined in pool p; the pool p must be running first",
        changes: { "p/a&b": { old: "", new: "defined" } },
      });
      const report = await run("volume_defined", "a&b", base);
      expect(report).toEqual({ result: false, comment: expect.stringContaining(reason), changes: {} });
      expect(host.lab.writes()).toEqual([]);
    }
    await awaitsPool("Storage pool p not existing");
    await run("pool_defined", "p", { ptype: "dir", target });
    await awaitsPool("is not running");
    await call("pool_start", { name: "p" });
    expect(await converge("volume_defined", "a&b", base)).toMatchObject({
      comment: "Volume a&b defined in pool p",
      changes: { "p/a&b": { old: "", new: "defined" } },
      again: "volume is existing",
    });
    expect(statSync(`${target}/a&b`)).toMatchObject({ size: 2 * 2 ** 20, mode: 0o100640 });
    await refuses("volume_defined", "a&b", { ...base, format: "qcow2" }, "different backing store or format");

    const backing_store = { path: `${target}/a&b`, format: "raw" };
    await converge("volume_defined", "top", { pool: "p", size: 2, format: "qcow2", backing_store });
    await converge("defined", "vm", { ...tiny, disks: [{ name: "a", pool: "p", source_file: "top" }] });
    expect((await call("volume_infos")).p).toMatchObject({
      "a&b": { type: "file", capacity: 2 * 2 ** 20, format: "raw", backing_store: null, used_by: ["vm"] },
      top: { path: `${target}/top`, backing_store, used_by: ["vm"] },
    });
    expect((await call("get_disks", { vm_: "vm" })).vda).toMatchObject({
      file: "p/top",
      "virtual size": 2 * 2 ** 20,
      "backing file": { file: backing_store.path },
    });
    await refuses("pool_deleted", "p", { purge: true }, "used by vm");

    const file = newPath();
    writeFileSync(file, "hello world");
    await call("purge", { vm_: "vm" });
    await call("volume_upload", { pool: "p", volume: "a&b", file, length: 5 });
    expect(readFileSync(backing_store.path).toString("latin1", 0, 6)).toBe("hello\0");
    await call("volume_upload", { pool: "p", volume: "a&b", file });
    expect(readFileSync(backing_store.path).toString("latin1", 0, 11)).toBe("hello world");
  });

  test("the functions take a domain through its life", async () => {
    const vm = { vm_: "vm" };
    const spare = await call("full_info");
    expect(spare).toMatchObject({
      freecpu: spare.node_info.cpus,
      freemem: spare.node_info.phymemory - 256,
      vm_info: {},
    });
    await call("init", { name: "vm", cpu: 1, mem: 32, start: false });
    expect((await call("vm_info")).vm).toMatchObject({
      state: "shutdown",
      maxMem: 32768,
      on_reboot: "restart",
      disks: { vda: { file: `${host.options["virt:images"]}/vm_system.qcow2` } },
    });
    await expect(call("init", { name: "vm", cpu: 1, mem: 32 })).rejects.toThrow("already exists");
    await expect(call("get_xml", { vm_: "vn" })).rejects.toThrow('The VM "vn" is not present');
    expect(
      (await call("update", { name: "vm", cpu: 0, interfaces: [], test: true })).interface.detached,
    ).toHaveLength(1);
    expect(host.lab.writes()).toEqual([]);
    await call("update", { name: "vm", interfaces: [] });
    expect([
      await call("setmem", { ...vm, memory: 48 }),
      await call("setvcpus", { ...vm, vcpus: 2 }),
    ]).toEqual([true, true]);
    expect([await call("list_active_vms"), await call("list_inactive_vms")]).toEqual([[], ["vm"]]);
    await call("start", { name: "vm" });
    expect([await call("freecpu"), await call("freemem")]).toEqual([spare.freecpu - 2, spare.freemem - 48]);
    expect(await call("setmem", { ...vm, memory: 64 })).toBe(false);
    expect(await call("update", { name: "vm", cpu: 3, live: false })).toMatchObject({
      definition: true,
      awaiting_restart: ["cpu"],
    });
    expect((await call("get_graphics", vm)).type).toBe("None");
    for (const [name, procedure, args = vm] of [
      ["pause", "domainSuspend"],
      ["resume", "domainResume"],
      ["reset", "domainReset"],
      ["reboot", "domainReboot", { name: "vm" }],
      ["shutdown", "domainShutdown"],
      ["set_autostart", "domainSetAutostart"],
      ["stop", "domainDestroy", { name: "vm" }],
    ]) {
      expect([await call(name, args), host.lab.writes()]).toEqual([true, [procedure]]);
    }
    const path = newPath();
    writeFileSync(path, await call("get_xml", vm));
    await call("undefine", vm);
    await call("define_xml_path", { path });
    expect(await call("vm_state", vm)).toEqual({ vm: "shutdown" });
  });

  /** libvirt's test driver, in the same daemon: it runs any number of domains, and has the devices that it is told of. */
  function simulated(contents) {
    const path = newPath();
    writeFileSync(path, `<node>${contents}</node>`);
    return host.lab.recorder.uri.replace("qemu+unix:///system", `test+unix://${path}`);
  }

  test("a clean run of 100 running states uses one connection", async () => {
    host.options["virt:connection:uri"] = simulated("");
    const before = host.lab.recorder.connections;
    try {
      for (const comment of ["defined and started", "exists and is running"]) {
        for (let index = 0; index < 100; index++) {
          expect((await run("running", `vm${index}`, { cpu: 1, mem: 32 })).comment).toBe(
            `Domain vm${index} ${comment}`,
          );
        }
      }
      expect(host.lab.called()).not.toContain("listAllDomains");
      expect(Object.keys(await call("vm_state"))).toHaveLength(100);
      expect([host.lab.called(), host.lab.recorder.connections - before]).toEqual([["getAllDomainStats"], 1]);
    } finally {
      delete host.options["virt:connection:uri"];
    }
  });

  test("host devices, over the state's own connection", async () => {
    const ids = '<product id="0x1000"/><vendor id="0x1af4"/>';
    const connection = simulated(`
      <device><name>pci_a</name><capability type="pci"><domain>0</domain><bus>26</bus><slot>0</slot><function>1</function>${ids}</capability></device>
      <device><name>usb_b</name><capability type="usb_device"><bus>1</bus><device>2</device>${ids}</capability></device>`);
    await converge("defined", "vm", { mem: 32, connection, host_devices: ["pci_a", "usb_b"] });
    expect(await call("get_xml", { vm_: "vm", connection })).toMatch(
      /bus='0x1a' slot='0x00' function='0x1'.*vendor id='0x1af4'/s,
    );
    expect(
      (await converge("defined", "vm", { connection, host_devices: ["usb_b"] })).changes.vm.hostdev.detached,
    ).toHaveLength(1);
    await converge("running", "vm", { connection });
    expect((await converge("powered_off", "v?", { connection })).comment).toBe(
      "Machine has been powered off",
    );
    expect(await call("list_domains")).toEqual([]);
  });
});
