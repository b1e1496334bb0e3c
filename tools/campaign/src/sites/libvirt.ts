import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { JsonObject } from "@spindrift/core";
import { bootSectorDisk } from "@spindrift/lab/libvirt/boot-sector";
import { type Libvirt, startLibvirt } from "@spindrift/lab/libvirt/daemon";
import { startRecorder } from "@spindrift/lab/libvirt/recorder";
import driver from "@spindrift/libvirt";
import { procedures } from "../../../../packages/libvirt/src/api/rpc/procedures.ts";
import { leapingClock } from "../clock.ts";
import type { Kind, Site, Tap } from "../site.ts";
import { parseXml, textAt } from "../xml.ts";

const THEIR_VOLUMES = ["base.qcow2", "boot.raw", "web1-backup.raw"];

const theirDomain = (name: string, disk: string): string => `<domain type="qemu"><name>${name}</name>
  <memory unit="MiB">32</memory><vcpu>1</vcpu><os><type arch="x86_64" machine="pc">hvm</type></os>
  <features><acpi/></features><devices><disk type="file"><driver type="qcow2"/><source file="${disk}"/>
  <target dev="vda"/></disk></devices></domain>`;

const kind = (keys: JsonObject, running: boolean, disks: number): Kind => ({
  made: { keys: { base_domain: "base", ...keys }, traits: { running, cpu: "1", disks } },
  changed: { keys: { cpu: 2 }, traits: { cpu: "2" } },
});

async function startTap(daemon: Libvirt): Promise<Tap> {
  const recorder = await startRecorder(daemon);
  return {
    provider: { url: recorder.uri },
    intercept: (decide) =>
      recorder.intercept(({ program, procedure }) => {
        const [label = "", found] =
          Object.entries(procedures).find(([, one]) => one.program === program && one.number === procedure) ??
          [];
        const verdict = decide({ label, writes: found?.writes ?? false });
        return verdict === "pass" || verdict === "cut-after" ? verdict : "cut";
      }),
    async drained() {
      recorder.drop();
      recorder.clear();
    },
    close: recorder.stop,
  };
}

export async function startSite(): Promise<Site> {
  const daemon = await startLibvirt();
  const pool = await daemon.addPool("disks");
  writeFileSync(join(pool, "boot.raw"), bootSectorDisk());
  writeFileSync(join(pool, "web1-backup.raw"), "someone's data");
  execFileSync("qemu-img", ["convert", "-O", "qcow2", join(pool, "boot.raw"), join(pool, "base.qcow2")]);
  await daemon.virsh("pool-refresh", "disks");
  await daemon.define(theirDomain("base", join(pool, "base.qcow2")));
  const taps = [await startTap(daemon), await startTap(daemon)] as const;

  function stored(folder: string): string[] {
    const path = join(daemon.folder, "etc", folder);
    const files = existsSync(path) ? readdirSync(path) : [];
    return files.filter((file) => file.endsWith(".xml")).map((file) => basename(file, ".xml"));
  }
  const definition = (name: string): string =>
    readFileSync(join(daemon.folder, `etc/qemu/${name}.xml`), "utf8");
  const domains = (): string[] => stored("qemu").filter((name) => name !== "base" && name !== "child");
  const overlay = join(daemon.folder, "outside/child.qcow2");
  /** The volume of ours that the overlay rests on. */
  let backing: string | undefined;
  const volumes = (): string[] => readdirSync(pool).filter((name) => !THEIR_VOLUMES.includes(name));
  const running = async (): Promise<string[]> =>
    (await daemon.virsh("list", "--name")).split("\n").filter(Boolean);

  /** When one run defines a secret as another undefines it, libvirtd forgets the secret and leaves its file. */
  async function secrets(): Promise<string[]> {
    const files = stored("secrets");
    const listed = files.length > 0 ? await daemon.virsh("secret-list") : "";
    return files.filter((uuid) => listed.includes(uuid));
  }

  async function removeOurs(): Promise<void> {
    if (domains().length + volumes().length + stored("secrets").length === 0 && !backing) return;
    for (const volume of volumes()) rmSync(join(pool, volume));
    const commands = [
      ...(backing ? ["undefine child"] : []),
      ...(await running()).map((name) => `destroy ${name}`),
      ...domains().map((name) => `undefine ${name} --snapshots-metadata`),
      ...(await secrets()).map((uuid) => `secret-undefine ${uuid}`),
    ];
    await daemon.virsh([...commands, "pool-refresh disks"].join("; "));
    backing = undefined;
  }

  return {
    driver,
    // Guests and the daemon live in real time.
    clock: leapingClock({ speed: 5 }),
    taps,
    kinds: [
      kind({ clone_strategy: "quick" }, true, 1),
      kind({ clone_strategy: "full", power: "stopped", userdata: "#cloud-config\n" }, false, 2),
    ],
    reset: removeOurs,
    async entangle(name, doomed) {
      const shared = join(pool, "web1-backup.raw");
      const [own = ""] = volumes().filter(
        (volume) => volume.startsWith(`${name}-`) && volume.endsWith(".qcow2"),
      );
      await daemon.virsh(
        `snapshot-create-as ${name} nightly; attach-disk ${name} ${shared} vdy --config --mode shareable`,
      );
      if (!doomed) return [shared];
      backing = own;
      mkdirSync(dirname(overlay), { recursive: true });
      execFileSync("qemu-img", [
        "create",
        "-qu",
        "-f",
        "qcow2",
        "-F",
        "qcow2",
        "-b",
        join(pool, own),
        overlay,
        "1M",
      ]);
      await daemon.define(theirDomain("child", overlay));
      return [shared, join(pool, own)];
    },
    async records() {
      const up = await running();
      const definitions = domains().map((name) => ({ name, xml: definition(name) }));
      const uses = (xml: string, volume: string): boolean => xml.includes(`'${join(pool, volume)}'`);
      return {
        assets: [
          ...stored("qemu")
            .map((name) => textAt(parseXml(definition(name)), "uuid"))
            .map((uuid) => ({ key: uuid, ids: [uuid] })),
          ...readdirSync(pool).map((name) => ({
            key: join(pool, name),
            ids: [join(pool, name), `disks/${name}`],
          })),
        ],
        machines: definitions.map(({ name, xml }) => ({
          name,
          mark: xml,
          traits: {
            running: up.includes(name),
            cpu: textAt(parseXml(xml), "vcpu"),
            disks: volumes().filter((volume) => uses(xml, volume)).length,
          },
        })),
        orphans: [
          ...volumes()
            .filter((volume) => volume !== backing && !definitions.some(({ xml }) => uses(xml, volume)))
            .map((volume) => join(pool, volume)),
          ...(await secrets())
            .filter((uuid) => !definitions.some(({ xml }) => xml.includes(uuid)))
            .map((uuid) => `secret ${uuid}`),
        ],
        others: JSON.stringify([
          stored("qemu").includes("base") && definition("base"),
          up.includes("base"),
          THEIR_VOLUMES.map((name) => statSync(join(pool, name), { throwIfNoEntry: false })?.mtimeMs),
        ]),
      };
    },
    // The trials that use this have one machine.
    deleteByHand: removeOurs,
    async close() {
      await Promise.all(taps.map((tap) => tap.close()));
      await daemon.stop();
    },
  };
}
