// The functions that change a domain.

import { posix } from "node:path";
import { DriverError, flag, text } from "@spindrift/core";
import * as z from "zod";
import { type Domain, DomainState } from "../api/rpc/index.ts";
import { type DomainArgs, domainArgs } from "../model/domain/declaration.ts";
import { applyDomain, type DomainPlan, planDomain, updateStatus } from "../model/domain/plan.ts";
import { ensureRunning, findDomain, powerOff, readDefinition, stateOf } from "../model/domain/power.ts";
import { requireDomain } from "../model/domain/read.ts";
import { doomedFiles, planRemoval } from "../model/domain/removal.ts";
import { defineFromXml } from "../model/domain/replace.ts";
import { keptBy, removeDomain, undefine } from "../model/domain/undefine.ts";
import { cpu } from "../model/hardware/cpu.ts";
import { mem } from "../model/hardware/memory.ts";
import { removeDirectory } from "../model/pool/directories.ts";
import { requireNoClones } from "../model/usage/bases.ts";
import { domainLoss } from "../model/usage/losses.ts";
import { name, onOff, positive, refused } from "../model/values.ts";
import { command, connectionArgs, type Destroys, type Functions, type Hypervisor } from "./define.ts";

type Act = (hypervisor: Hypervisor, domain: Domain) => Promise<void>;

const losesVm: Destroys<{ readonly vm_: string }> = async (hypervisor, args) => [
  await domainLoss(hypervisor, await requireDomain(hypervisor, args.vm_)),
];

// Salt calls the domain `vm_` in some functions and `name` in others.
const onVm = (doc: string, act: Act, destroys?: typeof losesVm): Functions[string] =>
  command(
    doc,
    z.object({ vm_: name, ...connectionArgs }),
    async (hypervisor, args) => act(hypervisor, await requireDomain(hypervisor, args.vm_)),
    destroys,
  );
const onName = (doc: string, act: Act): Functions[string] =>
  command(doc, z.object({ name, ...connectionArgs }), async (hypervisor, args) =>
    act(hypervisor, await requireDomain(hypervisor, args.name)),
  );

const shared = domainArgs.shape;
const { vm_type, disk_profile, nic_profile, disks, interfaces, graphics, boot, numatune, boot_dev } = shared;
const { seed, install, pub_key, priv_key, os_type, arch, ...others } = shared;
const { hypervisor_features, clock, serials, consoles, stop_on_reboot, host_devices, autostart } = others;
const trailing = {
  hypervisor_features,
  clock,
  serials,
  consoles,
  stop_on_reboot,
  host_devices,
  autostart,
  ...connectionArgs,
};
const unlessZero = <Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> =>
  z.preprocess((value) => (value === 0 || value === "0" ? undefined : value), schema.optional());

// Positional arguments follow Salt's order.
const initArgs = z.object({
  name,
  cpu,
  mem,
  nic: nic_profile.default("default"),
  interfaces,
  hypervisor: vm_type,
  start: flag.default(true),
  disk: disk_profile.default("default"),
  disks,
  saltenv: z
    .literal("base", { error: "images come from the hypervisor, not from a Salt environment" })
    .nullish(),
  seed,
  install,
  pub_key,
  priv_key,
  seed_cmd: refused("Seeding is not supported. Create the machine from a cloud profile to install a minion."),
  graphics,
  os_type,
  arch,
  boot,
  boot_dev,
  numatune,
  ...trailing,
});

const updateArgs = z.object({
  name,
  cpu: unlessZero(shared.cpu).optional(),
  mem: unlessZero(shared.mem).optional(),
  disk_profile,
  disks,
  nic_profile,
  interfaces,
  graphics,
  live: flag.default(true),
  boot,
  numatune,
  test: flag.default(false),
  boot_dev,
  ...trailing,
});

async function planUpdate(
  hypervisor: Hypervisor,
  domain: string,
  args: DomainArgs,
  live: boolean,
): Promise<DomainPlan> {
  await requireDomain(hypervisor, domain);
  return planDomain(hypervisor, domain, args, { running: false, live, update: true });
}

/** False unless the domain is off. */
async function resize(hypervisor: Hypervisor, vm: string, args: DomainArgs): Promise<boolean> {
  const domain = await requireDomain(hypervisor, vm);
  if ((await stateOf(hypervisor.host, domain, hypervisor)) !== DomainState.off) return false;
  await applyDomain(hypervisor, await planUpdate(hypervisor, vm, args, false));
  return true;
}

const config = flag.nullish().describe("Either way the definition changes, since the domain is off.");

export const domainCommands: Functions = {
  "virt.init": command(
    "Defines a new domain, makes its disks and starts it.",
    initArgs,
    async (hypervisor, args) => {
      if (await findDomain(hypervisor.host, args.name, hypervisor)) {
        throw new DriverError("conflict", `Domain ${args.name} already exists`, {
          hint: "Change it with virt.update.",
        });
      }
      const declared = { ...args, vm_type: args.hypervisor, disk_profile: args.disk, nic_profile: args.nic };
      const goal = { running: args.start, live: false, update: true };
      await applyDomain(hypervisor, await planDomain(hypervisor, args.name, declared, goal));
    },
  ),
  "virt.update": command(
    "Changes a domain's definition, and the running domain where that is possible.",
    updateArgs,
    async (hypervisor, args) => {
      const plan = await planUpdate(hypervisor, args.name, args, args.live);
      const outcome = args.test ? plan : await applyDomain(hypervisor, plan);
      return {
        ...updateStatus(outcome),
        ...(outcome.awaiting.length > 0 && { awaiting_restart: outcome.awaiting }),
      };
    },
  ),
  "virt.setmem": command(
    "Sets the memory, in MiB, of a domain that is off.",
    z.object({ vm_: name, memory: positive, config, ...connectionArgs }),
    (hypervisor, args) => resize(hypervisor, args.vm_, { mem: mem.parse(args.memory) }),
  ),
  "virt.setvcpus": command(
    "Sets the number of CPUs of a domain that is off.",
    z.object({ vm_: name, vcpus: positive, config, ...connectionArgs }),
    (hypervisor, args) => resize(hypervisor, args.vm_, { cpu: cpu.parse(args.vcpus) }),
  ),
  "virt.start": onName("Starts a domain, or resumes a paused one.", async (hypervisor, domain) => {
    if (domain.id < 0)
      await requireNoClones(hypervisor, await readDefinition(hypervisor.host, domain, hypervisor));
    await ensureRunning(hypervisor.host, domain, hypervisor);
  }),
  "virt.stop": onName("Cuts a domain's power.", (hypervisor, domain) =>
    powerOff(hypervisor.host, domain, hypervisor),
  ),
  "virt.reboot": onName("Asks the guest to reboot, and does not wait.", (hypervisor, domain) =>
    hypervisor.call("domainReboot", { domain }),
  ),
  "virt.shutdown": onVm("Asks the guest to shut down, and does not wait.", (hypervisor, domain) =>
    hypervisor.call("domainShutdown", { domain }),
  ),
  "virt.reset": onVm("Presses a domain's reset button.", (hypervisor, domain) =>
    hypervisor.call("domainReset", { domain }),
  ),
  "virt.pause": onVm("Pauses a domain.", (hypervisor, domain) =>
    hypervisor.call("domainSuspend", { domain }),
  ),
  "virt.resume": onVm("Resumes a paused domain.", (hypervisor, domain) =>
    hypervisor.call("domainResume", { domain }),
  ),
  "virt.undefine": onVm(
    "Removes a domain's definition and keeps its disks, UEFI variables and TPM state. A running one runs on until it stops.",
    undefine,
    losesVm,
  ),
  "virt.purge": command(
    "Powers a domain off and removes it, with the disks that nothing else uses.",
    z.object({
      vm_: name,
      dirs: flag.nullish().describe("Also remove directories that this leaves empty."),
      removables: flag.nullish().describe("Also delete the images in its CD and floppy drives."),
      ...connectionArgs,
    }),
    async (hypervisor, { vm_, dirs, removables }) => {
      const { uuid } = await requireDomain(hypervisor, vm_);
      const plan = await planRemoval(hypervisor, uuid, removables ? "media" : "disks");
      if (!plan) return;
      const removal = await removeDomain(hypervisor, plan);
      for (const [location, reason] of Object.entries(keptBy(removal)))
        hypervisor.context.log.warn(`${location} is kept: ${reason}`);
      const directories = doomedFiles(removal)
        .filter((path) => dirs && path.startsWith("/"))
        .map((path) => posix.dirname(path));
      for (const directory of new Set(directories)) await removeDirectory(hypervisor, directory);
    },
    losesVm,
  ),
  "virt.set_autostart": command(
    "Sets whether a domain starts with its host.",
    z.object({ vm_: name, state: onOff, ...connectionArgs }),
    async (hypervisor, args) =>
      hypervisor.call("domainSetAutostart", {
        domain: await requireDomain(hypervisor, args.vm_),
        autostart: args.state,
      }),
  ),
  "virt.define_xml_str": command(
    "Defines a domain from XML.",
    z.object({ xml: text, ...connectionArgs }),
    (hypervisor, { xml }) => defineFromXml(hypervisor, xml),
  ),
  "virt.define_xml_path": command(
    "Defines a domain from a file of XML: a salt:// address, or a path on this machine.",
    z.object({ path: name, ...connectionArgs }),
    async (hypervisor, { path }) => defineFromXml(hypervisor, await hypervisor.target.readFile(path)),
  ),
};
