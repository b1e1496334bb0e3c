// A domain as the user declares it, and the edits that make a document say so.
import { DriverError, flag, text } from "@spindrift/core";
import * as z from "zod";
import { element, findAll, parseXml, valueAt, type XmlElement } from "../../api/xml.ts";
import type { Hypervisor } from "../../functions/define.ts";
import { setHypervisor } from "../../kinds/machine/shared/definition.ts";
import { disk, editDisks, type PlacedDisk, placeDisk } from "../disk/declaration.ts";
import { type Declared, type Edits, putText } from "../edit.ts";
import { cpu, editCpu } from "../hardware/cpu.ts";
import { editGraphics, editHostDevices, graphics, readHostDevice } from "../hardware/devices.ts";
import { editInterfaces, type Nic, nic } from "../hardware/interfaces.ts";
import { editMemory, editNumatune, mem, numatune } from "../hardware/memory.ts";
import {
  boot,
  bootDevices,
  clock,
  editBoot,
  editBootDevices,
  editClock,
  editFeatures,
  hypervisorFeatures,
} from "../hardware/platform.ts";
import { characterDevice, editConsoles, editSerials } from "../hardware/serials.ts";
import { listPools, type PoolFacts } from "../pool/read.ts";
import { fields, name } from "../values.ts";
import { declaredDisks, declaredNics, imagesHome } from "./profiles.ts";

export const domainArgs = fields({
  cpu,
  mem,
  vm_type: text,
  disk_profile: name,
  disks: z.array(disk),
  nic_profile: name,
  interfaces: z.array(nic),
  graphics,
  seed: flag,
  install: flag,
  pub_key: text,
  priv_key: text,
  os_type: text,
  arch: text,
  boot,
  boot_dev: bootDevices,
  numatune,
  hypervisor_features: hypervisorFeatures,
  clock,
  serials: z.array(characterDevice),
  consoles: z.array(characterDevice),
  stop_on_reboot: flag,
  host_devices: z.array(name),
  autostart: flag,
});

export type DomainArgs = z.output<typeof domainArgs>;

/** The arguments, with their profiles merged in and the host consulted. */
export interface Declaration {
  readonly args: DomainArgs;
  readonly pools: readonly PoolFacts[];
  readonly disks: readonly PlacedDisk[] | undefined;
  readonly nics: readonly Nic[] | undefined;
  readonly hostDevices: readonly XmlElement[] | undefined;
  /** Read only where a guest's CPU is compared with host-model. */
  readonly hostModel?: XmlElement | undefined;
}

export async function readDeclaration(
  hypervisor: Hypervisor,
  domain: string,
  args: DomainArgs,
): Promise<Declaration> {
  const { target } = hypervisor;
  const nics = await declaredNics(target, args.nic_profile, args.interfaces);
  const declared = await declaredDisks(target, args.disk_profile, args.disks);
  const pools = declared ? await listPools(hypervisor) : [];
  const images = await imagesHome(target);
  const disks =
    declared &&
    (await Promise.all(declared.map((each) => placeDisk(hypervisor, domain, each, pools, images))));
  const hostDevices = args.host_devices
    ? await Promise.all(args.host_devices.map((device) => readHostDevice(hypervisor, device)))
    : undefined;
  return { args, pools, disks, nics, hostDevices };
}

/** With `live`, for a running domain's document, in which libvirt has resolved some settings. */
export function domainEdits(
  { args, pools, disks, nics, hostDevices, hostModel }: Declaration,
  live: boolean,
): Edits {
  function when<Value>(
    value: Declared<Value>,
    edit: (domain: XmlElement, value: Value, live: boolean) => void,
  ) {
    return (domain: XmlElement): void => {
      if (value !== undefined && value !== null) edit(domain, value, live);
    };
  }
  return {
    vm_type: when(args.vm_type, setHypervisor),
    cpu: when(args.cpu, (domain, wanted) => editCpu(domain, wanted, live, hostModel)),
    mem: when(args.mem, editMemory),
    numatune: when(args.numatune, editNumatune),
    boot: when(args.boot, editBoot),
    boot_dev: when(args.boot_dev, editBootDevices),
    clock: when(args.clock, editClock),
    hypervisor_features: when(args.hypervisor_features, editFeatures),
    stop_on_reboot: when(args.stop_on_reboot, (domain, stop) =>
      putText(domain, "on_reboot", stop ? "destroy" : "restart"),
    ),
    disks: when(disks, (domain, all) => editDisks(domain, all, pools)),
    interfaces: when(nics, editInterfaces),
    graphics: when(args.graphics, editGraphics),
    serials: when(args.serials, (domain, all) => editSerials(domain, all, args.consoles)),
    consoles: when(args.consoles, editConsoles),
    host_devices: when(hostDevices, editHostDevices),
  };
}

/** What a new domain is before the edits, with the host's best choice for what was not declared. */
export async function blankDomain(
  hypervisor: Hypervisor,
  domain: string,
  args: DomainArgs,
): Promise<XmlElement> {
  if (!args.mem?.boot && !args.mem?.current && !args.cpu?.numa) {
    throw new DriverError("fatal", `Domain ${domain} does not exist, and cannot be defined without mem`);
  }
  const capabilities = parseXml(await hypervisor.call("connectGetCapabilities", {}));
  const offers = findAll(capabilities, "guest").flatMap((guest) =>
    findAll(guest, "arch/domain").map(({ attributes }) => ({
      vm_type: attributes.type,
      os_type: valueAt(guest, "os_type"),
      arch: valueAt(guest, "arch/@name"),
    })),
  );
  const keys = ["arch", "os_type", "vm_type"] as const;
  const best = { arch: valueAt(capabilities, "host/cpu/arch"), os_type: "hvm", vm_type: "kvm" };
  let choices = offers.filter((offer) => keys.every((key) => !args[key] || args[key] === offer[key]));
  for (const key of keys) {
    if (choices.some((offer) => offer[key] === best[key]))
      choices = choices.filter((offer) => offer[key] === best[key]);
  }
  const [choice] = choices;
  if (!choice) {
    const asked = keys.flatMap((key) => (args[key] ? [`${key} ${args[key]}`] : [])).join(" and ");
    const offered = offers.map((offer) => keys.map((key) => offer[key]).join(" ")).join(", ");
    throw new DriverError(
      "unsupported",
      `${hypervisor.host.label} cannot run a domain${asked && ` with ${asked}`}`,
      {
        hint: `It offers: ${offered || "nothing"}.`,
      },
    );
  }
  const agent = element(
    "channel",
    { type: "unix" },
    element("target", { type: "virtio", name: "org.qemu.guest_agent.0" }),
  );
  const features = /^(x86_64|i686)$/.test(choice.arch ?? "") ? ["acpi", "apic", "pae"] : [];
  return element(
    "domain",
    { type: choice.vm_type },
    element("name", {}, domain),
    element("memory", { unit: "KiB" }, args.mem?.current ?? 0),
    element("vcpu", {}, args.cpu?.current ?? 1),
    element("os", {}, element("type", { arch: choice.arch }, choice.os_type), element("boot", { dev: "hd" })),
    element("features", {}, ...features.map((feature) => element(feature))),
    element("devices", {}, ["qemu", "kvm"].includes(choice.vm_type ?? "") && agent),
  );
}
