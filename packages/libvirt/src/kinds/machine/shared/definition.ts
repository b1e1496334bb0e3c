// A machine's XML, apart from its name and volumes.
import { unsupported } from "../../../api/index.ts";
import {
  append,
  element,
  ensure,
  find,
  findAll,
  remove,
  setAttributes,
  setText,
  valueAt,
  type XmlElement,
} from "../../../api/xml.ts";
import { setHypervisor } from "../../../model/hardware/cpu.ts";
import { addDevice, agentChannel } from "../../../model/hardware/devices.ts";
import { resize } from "../../../model/hardware/size.ts";
import { guestTypes } from "../../../model/host.ts";
import type { Spec } from "../spec.ts";

const DEFAULT_MEMORY_KIB = 2 ** 20;

/** Takes from a base's definition whatever two domains must not share. */
export function forgetIdentity(definition: XmlElement): void {
  setText(ensure(definition, "description"), `Cloned from ${valueAt(definition, "name")}`);
  for (const path of ["title", "devices/interface/mac", "devices/interface/target"]) remove(definition, path);
  remove(definition, "devices/interface/virtualport/parameters");
  remove(definition, "sysinfo/system/entry", ({ attributes }) => attributes.name === "uuid");
  // Left empty, these are filled in afresh.
  for (const path of ["genid", "os/nvram"]) {
    for (const found of findAll(definition, path)) found.children = [];
  }
  remove(definition, "os/nvram", ({ attributes }) => attributes.template === undefined);
  for (const nvram of findAll(definition, "os/nvram")) setAttributes(nvram, { type: undefined });
  for (const channel of findAll(definition, "devices/channel")) {
    if (channel.attributes.type === "unix" && valueAt(channel, "source/@mode") === "bind")
      remove(channel, "source");
  }
  for (const graphics of findAll(definition, "devices/graphics")) {
    if (graphics.attributes.autoport === "no")
      setAttributes(graphics, { autoport: "yes", port: undefined, tlsPort: undefined });
  }
}

export function interfaceFor({ network, bridge }: Pick<Spec, "network" | "bridge">): XmlElement {
  return element(
    "interface",
    { type: network ? "network" : "bridge" },
    element("source", { network, bridge }),
    element("model", { type: "virtio" }),
  );
}

/** Plugs the first interface in where `model` is, unless it is there already. It keeps its address. */
export function plugLike(definition: XmlElement, model: XmlElement): void {
  const first =
    find(definition, "devices/interface") ?? addDevice(definition, interfaceFor({ network: "default" }));
  const { type } = model.attributes;
  const source = find(model, "source");
  const sameSource = Object.entries(source?.attributes ?? {}).every(
    ([name, value]) => valueAt(first, `source/@${name}`) === value,
  );
  if (first.attributes.type === type && sameSource) return;
  setAttributes(first, { type });
  remove(first, "source");
  if (source) append(first, structuredClone(source));
}

/** The keys that can be written to the definition of a machine that exists. */
export const HARDWARE = ["cpu", "mem", "network", "bridge", "vm_type"] as const;
export type Hardware = Pick<Spec, (typeof HARDWARE)[number]>;

export function editHardware(definition: XmlElement, wanted: Hardware): void {
  resize(definition, wanted);
  if (wanted.network || wanted.bridge) plugLike(definition, interfaceFor(wanted));
  setHypervisor(definition, wanted.vm_type);
}

/** The hardware that cloud images expect, with one disk that has no source yet. */
export function imageDefinition(spec: Spec, capabilities: XmlElement): XmlElement {
  const arch = valueAt(capabilities, "host/cpu/arch");
  const offered = guestTypes(capabilities)
    .filter((guest) => guest.os_type === "hvm" && guest.arch === arch)
    .map((guest) => guest.vm_type);
  const type = spec.vm_type ?? (offered.includes("kvm") ? "kvm" : "qemu");
  if (!offered.includes(type)) {
    const hint = type === "kvm" ? "Set vm_type to qemu, or enable KVM there." : "Install QEMU there.";
    throw unsupported(`The host cannot run ${type} guests for ${arch}`, hint);
  }
  const isX86 = arch === "x86_64";
  const isArm = arch === "aarch64";
  const machine = isX86 ? "q35" : isArm ? "virt" : undefined;
  return element(
    "domain",
    { type },
    element("memory", { unit: "KiB" }, DEFAULT_MEMORY_KIB),
    element("vcpu", {}, 1),
    element(
      "os",
      { firmware: (spec.efi ?? isArm) ? "efi" : undefined },
      element("type", { arch, machine }, "hvm"),
    ),
    element("features", {}, (isX86 || isArm) && element("acpi"), isX86 && element("apic")),
    // Current distributions do not boot on QEMU's default CPU.
    element("cpu", { mode: type === "kvm" ? "host-passthrough" : "maximum" }),
    element(
      "devices",
      {},
      element(
        "disk",
        { device: "disk" },
        element("driver", { discard: "unmap" }),
        element("target", { dev: "vda", bus: "virtio" }),
      ),
      interfaceFor({ network: "default" }),
      element("console", { type: "pty" }),
      agentChannel(),
      element("rng", { model: "virtio" }, element("backend", { model: "random" }, "/dev/urandom")),
      // The boot loader of some images fails without a display adapter.
      isX86 && element("video", {}, element("model", { type: "vga" })),
    ),
  );
}
