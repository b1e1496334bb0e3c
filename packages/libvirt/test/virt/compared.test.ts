import { createEngine } from "@spindrift/engine";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { findAll, parseXml, valueAt } from "../../src/api/xml.ts";
import driver from "../../src/index.ts";
import { states } from "../../src/states/index.ts";
import { useScene } from "../scene.ts";
import { tiny } from "./harness.ts";

const MIB = 2 ** 20;

describeWith(libvirtNeeds, "states compare what is declared", () => {
  const scene = useScene();
  const { host } = scene;
  const { converge, refuses, virsh } = host;
  const capacity = async (name, disk) =>
    Number(/Capacity: +(\d+)/.exec(await virsh("domblkinfo", name, disk))[1]) / MIB;

  test("host-model awaits a restart on every run, until the guest runs on it", async () => {
    await converge("running", "drift", tiny);
    const cpu = { mode: "host-model" };
    const pending = {
      comment: expect.stringMatching(/apply: cpu$/),
      again: expect.stringMatching(/apply: cpu$/),
    };
    expect(await converge("running", "drift", { cpu })).toMatchObject(pending);
    await virsh("destroy drift");
    expect((await converge("running", "drift", { cpu })).again).toBe("Domain drift exists and is running");
    expect(
      await converge("running", "drift", { cpu: { ...cpu, features: { aes: "disable" } } }),
    ).toMatchObject(pending);
    await refuses("defined", "drift", { vm_type: "kvm" }, /kvm/i);
  });

  test.each([
    ["a pool", "pooled", () => "disks"],
    ["a directory", "loose", () => scene.outside],
  ])("a disk in %s is grown, stopped or running, and never shrunk", async (_, name, pool) => {
    const sized = (size, more = {}) => ({ ...tiny, disks: [{ name: "a", pool: pool(), size }], ...more });
    await converge("defined", name, sized(4));
    expect((await converge("running", name, sized(8))).changes[name].disk.grown).toHaveLength(1);
    await refuses("running", name, sized(12, { live: false }), "cannot be grown with live: False");
    await converge("running", name, sized(12));
    await refuses("running", name, sized(8), "has 12 MiB, and is not shrunk to 8");
    await virsh(
      `snapshot-create-as ${name} nightly --disk-only --diskspec vda,file=${scene.outside}/${name}_a.nightly`,
    );
    await converge("running", name, sized(16));
    expect(await capacity(name, "vda")).toBe(16);
  });

  test("a default size leaves a disk alone, and another base is refused", async () => {
    const [base, other] = ["under", "beside"].map((name) => scene.image(`${scene.pool}/${name}`));
    const source_file = scene.overlay(`${scene.pool}/named`, base);
    await virsh("pool-refresh disks");
    const args = (more) => ({
      ...tiny,
      disk_profile: "default",
      disks: [{ name: "system", source_file, ...more }],
    });
    await converge("defined", "named", args({ backing_store_path: base }));
    expect(await capacity("named", "vda")).toBe(1);
    await refuses(
      "defined",
      "named",
      args({ backing_store_path: other }),
      `rests on ${base}, not on ${other}`,
    );
    await refuses("defined", "named", args({ image: other, overlay_image: true }), "rests on");
  });

  test("a volume is grown, also under a guest, and what cannot be changed fails", async () => {
    const volume = { pool: "disks", size: 2, format: "qcow2", permissions: { mode: "0640" } };
    await converge("volume_defined", "data", volume);
    await refuses(
      "volume_defined",
      "data",
      { ...volume, permissions: { mode: "0600" } },
      "has the mode 0640, not 0600",
    );
    await refuses("volume_defined", "data", { ...volume, permissions: { owner: 77 } }, "owner 0, not 77");
    await refuses("volume_defined", "data", { ...volume, type: "block" }, "type file, not block");
    expect((await converge("volume_defined", "data", { ...volume, size: 4 })).changes).toEqual({
      "disks/data": { old: { size: 2 }, new: { size: 4 } },
    });
    await converge("running", "user", { ...tiny, disks: [{ pool: "disks", source_file: "data" }] });
    await converge("volume_defined", "data", { ...volume, size: 8 });
    expect(await capacity("user", "vda")).toBe(8);
    await refuses("volume_defined", "data", volume, "has 8 MiB, and is not shrunk to 2");
  });

  test("awkward values reach the XML as they were written", async () => {
    const bare = ["2.0", "1.10", "007", "0x1f", "1e3", "1_000", "12:30", ".5"];
    const pieces = [..."#'\"<&> é日😀\\%", ...bare];
    const quoted = fc.sample(fc.string({ unit: fc.constantFrom(...pieces), minLength: 1 }), {
      seed: 13,
      numRuns: 20,
    });
    const written = [...bare, ...quoted.map((text) => JSON.stringify(`[${text}]`))];
    const directory = scratch({
      master: "file_roots: {base: [states]}",
      "cloud.providers": `kvm1:\n  driver: libvirt\n  url: ${host.lab.recorder.uri}\n  virt: {nic: {odd: [{name: a, bridge: 1.10}]}}`,
      "states/odd.sls": `{% raw %}
lan:
  virt.network_defined:
    - bridge: br9
    - forward: null
    - dns: {txt: {2.0: key, ${written.map((text, index) => `v${index}: ${text}`).join(", ")}}}
odd:
  virt.defined: [mem: 32, nic_profile: odd, boot: {kernel: /k, cmdline: 3.0}]
{% endraw %}`,
    });
    const engine = await createEngine({ directory, drivers: { libvirt: driver } });
    onTestFinished(engine.close);
    const { results } = await engine.call({ target: "kvm1" }, "state.apply", { positional: ["odd"] });
    expect(JSON.stringify(results)).toContain("Domain odd defined");
    const records = findAll(parseXml(await virsh("net-dumpxml lan")), "dns/txt").map(
      ({ attributes }) => attributes,
    );
    expect(records).toEqual([
      { name: "2.0", value: "key" },
      ...[...bare, ...quoted.map((text) => `[${text}]`)].map((value, index) => ({
        name: `v${index}`,
        value,
      })),
    ]);
    const domain = await host.xml("odd");
    expect([valueAt(domain, "os/cmdline"), valueAt(domain, "devices/interface/source/@bridge")]).toEqual([
      "3.0",
      "1.10",
    ]);
  });
});

test.each([
  { interfaces: [{ network: "a", bridge: "b" }] },
  { interfaces: [{ network: "a", source: "b" }] },
  { interfaces: [{ type: "direct", bridge: "b" }] },
  { interfaces: [{ type: "user", source: "b" }] },
  { graphics: { type: "vnc", listen: { type: "none", address: "127.0.0.1" } } },
  { clock: { timezone: "Europe/Paris", adjustment: 60 } },
])("%j is refused, since part of it would be ignored", (args) => {
  expect(states["virt.defined"].args.safeParse(args).error?.issues).toHaveLength(1);
});
