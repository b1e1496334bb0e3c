// A guest that boots in seconds under emulation: Debian's kernel with busybox, dropbear and the guest agent.
// It runs from memory, takes an address by DHCP, lets root in by key and obeys the power button.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Need, program } from "../needs.ts";
import { cachePath, publish } from "./cache.ts";
import { type Libvirt, libvirtNeeds } from "./daemon.ts";

export const guestNeeds: readonly Need[] = [
  ...libvirtNeeds,
  program("apt-get", "apt"),
  program("cpio", "cpio"),
  program("ssh", "openssh-client"),
];

export interface Guest {
  readonly kernel: string;
  readonly initrd: string;
  /** The file with the private key that logs in as root. */
  readonly privateKey: string;
}

const run = promisify(execFile);

/** Built on first use, and again when the recipe changes. */
export async function buildGuest(): Promise<Guest> {
  const recipe = join(import.meta.dirname, "build-guest.sh");
  const folder = cachePath(
    `guest-${createHash("sha256").update(readFileSync(recipe)).digest("hex").slice(0, 12)}`,
  );
  await publish(folder, async (draft) => void (await run("bash", [recipe, draft])));
  return { kernel: join(folder, "vmlinuz"), initrd: join(folder, "initrd"), privateKey: join(folder, "key") };
}

/** A domain that boots the guest on the network `lab`. `devices` is more XML, such as disks. */
export function guestXml(guest: Guest, name: string, devices = ""): string {
  return `<domain type="qemu">
  <name>${name}</name>
  <memory unit="MiB">192</memory>
  <vcpu>1</vcpu>
  <os>
    <type arch="x86_64" machine="pc">hvm</type>
    <kernel>${guest.kernel}</kernel>
    <initrd>${guest.initrd}</initrd>
    <cmdline>quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check</cmdline>
  </os>
  <features><acpi/></features>
  <devices>
    <interface type="network"><source network="lab"/><model type="virtio"/><rom enabled="no"/></interface>
    <channel type="unix"><target type="virtio" name="org.qemu.guest_agent.0"/></channel>
    <controller type="usb" model="none"/>
    <memballoon model="none"/>
    ${devices}
  </devices>
</domain>`;
}

/** Gives a new daemon the network `lab`, the pool `guests` and a stopped domain `base` to clone. */
export async function addBaseGuest(daemon: Libvirt): Promise<Guest> {
  const [guest, pool] = await Promise.all([buildGuest(), daemon.addPool("guests"), daemon.addNetwork()]);
  await daemon.virsh("vol-create-as", "guests", "base.qcow2", "16M", "--format", "qcow2");
  const disk = `<disk type="file"><driver type="qcow2"/><source file="${pool}/base.qcow2"/><target dev="vda"/></disk>`;
  await daemon.define(guestXml(guest, "base", disk));
  return guest;
}

/** Runs a shell command in a guest as root, with `input` on its standard input, and returns what it prints. */
export async function runInGuest(
  daemon: Libvirt,
  guest: Guest,
  address: string,
  command: string,
  input = "",
): Promise<string> {
  const settings = [
    "BatchMode=yes",
    "StrictHostKeyChecking=no",
    "UserKnownHostsFile=/dev/null",
    "LogLevel=ERROR",
    "ConnectionAttempts=30",
  ];
  const options = ["-F", "none", "-i", guest.privateKey, ...settings.flatMap((setting) => ["-o", setting])];
  const running = run(...daemon.inside("ssh", ...options, `root@${address}`, command), { timeout: 120_000 });
  running.child.stdin?.end(input);
  return (await running).stdout;
}
