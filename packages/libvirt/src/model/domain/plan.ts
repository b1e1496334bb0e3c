// Planning, describing and making the change from the domain that exists to the one that is declared.

import { type Difference, DriverError, type JsonObject, type StateReport } from "@spindrift/core";
import { type Domain, DomainState } from "../../api/rpc/index.ts";
import { findAll, serializeXml, valueAt, type XmlElement } from "../../api/xml.ts";
import { failedAfter, type Hypervisor, restartNote } from "../../functions/define.ts";
import { checkBacking, planGrowth } from "../disk/compare.ts";
import { checkNewDisk, makeDisks, type NewDisk } from "../disk/create.ts";
import { areInPlace, checkHibernated, reviewDisks } from "../disk/safety.ts";
import { checkKept, edited } from "../edit.ts";
import { hostModelIn } from "../hardware/cpu.ts";
import { droppedPorts } from "../hardware/interfaces.ts";
import { readOffer } from "../host.ts";
import { locate, poolAwaited } from "../pool/read.ts";
import { requireNoClones } from "../usage/bases.ts";
import { lookCloser, type Survey, surveyHost } from "../usage/scan.ts";
import { type Growth, grow } from "../volume/growth.ts";
import {
  blankDomain,
  type Declaration,
  type DomainArgs,
  domainEdits,
  readDeclaration,
} from "./declaration.ts";
import {
  afterSteps,
  applyLive,
  deviceChanges,
  type LivePlan,
  planLive,
  readLive,
  readSaved,
} from "./live.ts";
import { ensureRunning, findDomain, isHibernated, isRunning, readDefinition, stateOf } from "./power.ts";
import { replaceDefinition } from "./replace.ts";

export interface Goal {
  readonly running: boolean;
  /** Whether changes are also made to the running guest. */
  readonly live: boolean;
  /** Whether an existing domain's definition may change. */
  readonly update: boolean;
}

export interface DomainPlan {
  readonly name: string;
  readonly goal: Goal;
  readonly declaration: Declaration;
  /** Undefined when the domain has yet to be defined. */
  readonly domain: Domain | undefined;
  readonly before: XmlElement;
  readonly after: XmlElement;
  readonly hibernated: boolean;
  readonly define: boolean;
  readonly newDisks: readonly NewDisk[];
  readonly growth: readonly Growth[];
  /** The new setting, if it is to change. */
  readonly autostart: boolean | undefined;
  readonly power: "started" | "resumed" | undefined;
  readonly live: LivePlan;
  /** The arguments that will not be in force until the next start. */
  readonly awaiting: readonly string[];
  readonly notes: readonly string[];
  /** Plans again after a closer look, which writes. Only a plan that attaches or relabels a disk has it. */
  readonly confirm: ((writer: Hypervisor) => Promise<DomainPlan>) | undefined;
}

const NO_STEPS: LivePlan = { steps: [], errors: [] };
const AT_CREATION = { os_type: "os/type", arch: "os/type/@arch" } as const;

const isAsleep = (state: number): boolean => state === DomainState.paused || state === DomainState.suspended;
const hasGuest = (state: number): boolean => isRunning(state) || isAsleep(state);

function findNewDisks({ disks = [], pools }: Declaration, before: XmlElement): NewDisk[] {
  const attached = new Set(findAll(before, "devices/disk/source").map((source) => locate(source, pools)));
  return disks.flatMap((disk) =>
    disk.home && ![disk.location, ...(disk.overlays ?? [])].some((location) => attached.has(location))
      ? [{ ...disk, home: disk.home }]
      : [],
  );
}

/** A guest that was installed for one platform would not boot on another. */
function checkPlatform(name: string, args: DomainArgs, before: XmlElement): void {
  for (const key of ["os_type", "arch"] as const) {
    const found = valueAt(before, AT_CREATION[key]);
    if (!args[key] || args[key] === found) continue;
    throw new DriverError(
      "unsupported",
      `Domain ${name} has the ${key} ${found}, which cannot become ${args[key]}`,
      {
        hint: `Declare ${found}, or remove the domain first with virt.absent.`,
      },
    );
  }
}

function awaitedPools({ pools }: Declaration, newDisks: readonly NewDisk[]): string[] {
  const stopped = newDisks.flatMap(({ home }) =>
    "pool" in home && !pools.some(({ pool, active }) => active && pool.name === home.pool)
      ? [poolAwaited(home.pool)]
      : [],
  );
  return [...new Set(stopped)];
}

export async function planDomain(
  hypervisor: Hypervisor,
  name: string,
  given: DomainArgs,
  goal: Goal,
  closer?: Survey,
): Promise<DomainPlan> {
  const { host } = hypervisor;
  const domain = await findDomain(host, name, hypervisor);
  const args = domain && !goal.update ? {} : given;
  const [declared, before, state, persistent, autostart, hibernated] = await Promise.all([
    readDeclaration(hypervisor, name, args),
    domain ? readDefinition(host, domain, hypervisor) : blankDomain(hypervisor, name, args),
    domain ? stateOf(host, domain, hypervisor) : DomainState.off,
    domain ? hypervisor.call("domainIsPersistent", { domain }) : false,
    domain ? hypervisor.call("domainGetAutostart", { domain }) : false,
    domain ? isHibernated(host, domain, hypervisor) : false,
  ]);
  checkPlatform(name, args, before);
  const guest = domain && hasGuest(state) ? await readLive(hypervisor, domain) : undefined;
  // What the guest runs with, or will when it wakes.
  const inForce = guest ?? (domain && hibernated ? await readSaved(hypervisor, domain) : undefined);
  const { disks = [], pools } = declared;
  const survey = areInPlace(disks, [before, inForce ?? before], pools)
    ? undefined
    : (closer ?? (await surveyHost(hypervisor)));
  const review =
    survey && reviewDisks(survey, disks, { definition: before, starts: goal.running || Boolean(inForce) });
  const hostModel =
    inForce && args.cpu?.mode === "host-model"
      ? hostModelIn(await readOffer(hypervisor, inForce))
      : undefined;
  const declaration = { ...declared, disks: review?.disks ?? declared.disks, hostModel };
  const { document: after, changed } = edited(before, domainEdits(declaration, false));
  if (domain && goal.running && !guest) await requireNoClones(hypervisor, after);
  if (hibernated) checkHibernated(after, before, pools);
  const newDisks = findNewDisks(declaration, before);
  for (const disk of newDisks) checkNewDisk(disk, args);
  if (changed.includes("vm_type")) await readOffer(hypervisor, after);
  for (const disk of declaration.disks ?? []) checkBacking(disk);
  const growth = await planGrowth(hypervisor, declaration, {
    domain,
    document: guest ?? before,
    running: guest !== undefined,
  });
  if (growth[0] && (hibernated || (guest && !goal.live))) {
    throw new DriverError(
      "fatal",
      `${growth[0].location} cannot be grown ${hibernated ? `while ${name} is hibernated` : `with live: False while ${name} runs`}`,
      {
        hint: hibernated ? "Start it first." : "Shut it down first, or leave live out.",
      },
    );
  }
  const live = guest && goal.live ? planLive(before, after, guest) : NO_STEPS;
  const move = isAsleep(state) ? "resumed" : "started";
  return {
    name,
    goal,
    declaration,
    domain,
    before,
    after,
    hibernated,
    define: changed.length > 0 || !persistent,
    newDisks,
    growth,
    autostart: (args.autostart ?? autostart) === autostart ? undefined : !autostart,
    power: goal.running && !isRunning(state) ? move : undefined,
    live,
    awaiting: inForce ? edited(afterSteps(inForce, live.steps), domainEdits(declaration, true)).changed : [],
    notes: [...awaitedPools(declaration, newDisks), ...(review?.notes ?? []), ...droppedPorts(before, after)],
    confirm:
      survey && review?.touched.length
        ? (writer) =>
            lookCloser(writer, survey, review.touched, (seen) => planDomain(writer, name, given, goal, seen))
        : undefined,
  };
}

/** What `virt.update` returns, and the states report as their changes. */
export function updateStatus({ before, after, define, growth, autostart, live }: DomainPlan): JsonObject {
  const xml = (devices: readonly XmlElement[]): string[] => devices.map(serializeXml);
  const disks = deviceChanges(before, after, "disk");
  const nics = deviceChanges(before, after, "interface");
  const hostDevices = deviceChanges(before, after, "hostdev");
  return {
    definition: define,
    disk: {
      attached: xml(disks.attached),
      detached: xml(disks.detached),
      updated: xml(disks.updated.map(({ to }) => to)),
      ...(growth.length > 0 && { grown: growth.map(({ location }) => location) }),
    },
    interface: {
      attached: xml([...nics.attached, ...nics.updated.map(({ to }) => to)]),
      detached: xml([...nics.detached, ...nics.updated.map(({ from }) => from)]),
    },
    ...(hostDevices.attached.length + hostDevices.detached.length > 0 && {
      hostdev: { attached: xml(hostDevices.attached), detached: xml(hostDevices.detached) },
    }),
    ...Object.fromEntries(live.steps.flatMap((step) => ("amount" in step ? [[step.kind, true]] : []))),
    ...(autostart !== undefined && { autostart }),
    ...(live.errors.length > 0 && { errors: live.errors }),
  };
}

export function describeDomain(plan: DomainPlan): Difference {
  const { name, domain, goal, autostart, power, live } = plan;
  const altered = plan.define || autostart !== undefined || plan.growth.length > 0;
  const done = [altered && (domain ? "updated" : "defined"), power].filter(Boolean).join(" and ");
  const status = domain ? updateStatus(plan) : { definition: true, ...(autostart && { autostart }) };
  const comment = [
    `Domain ${name} ${done || (goal.running ? "exists and is running" : "unchanged")}`,
    live.errors.length > 0 ? " with live update(s) failures" : "",
    restartNote(plan.awaiting),
    ...plan.notes.map((note) => `; ${note}`),
  ].join("");
  const changes = done ? { [name]: { ...(altered && status), ...(power && { [power]: true }) } } : {};
  return { pending: done !== "", comment, changes };
}

/** Returns the plan as it turned out. `record` hears of each change, in case a later one fails. */
export async function applyDomain(
  hypervisor: Hypervisor,
  predicted: DomainPlan,
  record: (change: JsonObject) => void = () => undefined,
): Promise<DomainPlan> {
  const { host } = hypervisor;
  const plan = (await predicted.confirm?.(hypervisor)) ?? predicted;
  const { declaration, autostart } = plan;
  await makeDisks(hypervisor, plan.newDisks);
  if (plan.domain && plan.define) await replaceDefinition(hypervisor, plan.domain, plan.before, plan.after);
  const domain = plan.domain ?? (await hypervisor.call("domainDefineXml", { xml: serializeXml(plan.after) }));
  if (plan.define) {
    record({ definition: true });
    checkKept(
      `the domain ${plan.name}`,
      await readDefinition(host, domain, hypervisor),
      domainEdits(declaration, false),
    );
  }
  for (const [index, each] of plan.growth.entries()) {
    await grow(hypervisor, each);
    record({ disk: { grown: plan.growth.slice(0, index + 1).map(({ location }) => location) } });
  }
  if (autostart !== undefined) {
    await hypervisor.call("domainSetAutostart", { domain, autostart });
    record({ autostart });
  }
  if (plan.power) await ensureRunning(host, domain, hypervisor);
  const live = await applyLive(hypervisor, domain, plan.live);
  // A guest may ignore a request to let go of a device, and a saved one comes back with its old hardware.
  if (!hasGuest(await stateOf(host, domain, hypervisor)))
    return { ...plan, live, awaiting: plan.hibernated ? plan.awaiting : [] };
  return {
    ...plan,
    live,
    awaiting: edited(await readLive(hypervisor, domain), domainEdits(declaration, true)).changed,
  };
}

export async function convergeDomain(hypervisor: Hypervisor, plan: DomainPlan): Promise<StateReport> {
  const made = {};
  try {
    const { comment, changes } = describeDomain(
      await applyDomain(hypervisor, plan, (change) => Object.assign(made, change)),
    );
    return { comment, changes };
  } catch (error) {
    return failedAfter(Object.keys(made).length > 0 ? { [plan.name]: made } : {}, error);
  }
}
