import { type Difference, flag, type StateReport } from "@spindrift/core";
import type { TargetSession } from "../api/index.ts";
import { destinationKey } from "../model/disk/declaration.ts";
import { domainArgs } from "../model/domain/declaration.ts";
import { applyDomain, type DomainPlan, planDomain, updateStatus } from "../model/domain/plan.ts";
import { findDomain } from "../model/domain/read.ts";
import {
  keptBy,
  limitedTo,
  planRemoval,
  type Removal,
  removeDomain,
  snapshotNames,
} from "../model/domain/removal.ts";
import { domainLoss } from "../model/usage/losses.ts";
import { failedAfter, restartNote, type States, state, toReport } from "./define.ts";
import type { Made } from "./foreseen.ts";

function describeDomain(plan: DomainPlan): Difference {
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

function madeBy({ name, domain, power, newDisks }: DomainPlan): Made {
  return {
    volumes: newDisks.map(({ destination }) => destinationKey(destination)),
    domains: !domain || power ? [name] : [],
  };
}

async function convergeDomain(session: TargetSession, plan: DomainPlan): Promise<StateReport> {
  const made = {};
  try {
    const outcome = await applyDomain(session, plan, (change) => Object.assign(made, change));
    return toReport(describeDomain(outcome));
  } catch (error) {
    return failedAfter(Object.keys(made).length > 0 ? { [plan.name]: made } : {}, error);
  }
}

function describeAbsence(name: string, removal: Removal | undefined): Difference {
  if (!removal) return { pending: false, comment: `Domain ${name} is absent`, changes: {} };
  const { domain, hibernated } = removal.record;
  const snapshots = snapshotNames(removal);
  const change = {
    stopped: domain.id >= 0,
    undefined: true,
    deleted: removal.files.flatMap(({ location, kept }) => (kept ? [] : location)),
    kept: keptBy(removal),
    ...(snapshots.length > 0 && { deleted_snapshots: snapshots }),
    ...(hibernated && { deleted_saved_memory: true }),
  };
  return { pending: true, comment: `Domain ${name} removed`, changes: { [domain.name]: change } };
}

const live = flag.nullish().describe("Whether to change a running domain too. Default true.");
const update = flag.nullish().describe("Whether to change a domain that exists. Default true.");

export const domainStates: States = {
  "virt.defined": state({
    doc: "Makes sure that a domain is defined as declared. It neither starts nor stops it.",
    args: { ...domainArgs.shape, live },
    read: (session, name, args, { volumes }) =>
      planDomain(session, name, args, { running: false, live: args.live, foreseen: volumes }),
    makes: madeBy,
    diff: describeDomain,
    apply: convergeDomain,
  }),
  "virt.running": state({
    doc: "Makes sure that a domain is defined as declared, and running.",
    args: { ...domainArgs.shape, live, update },
    read: (session, name, args, { volumes }) =>
      planDomain(session, name, args, {
        running: true,
        live: args.live,
        update: args.update,
        foreseen: volumes,
      }),
    makes: madeBy,
    diff: describeDomain,
    apply: convergeDomain,
  }),
  "virt.absent": state({
    doc: "Makes sure that a domain is gone, with its disks. It keeps removable media and what other domains use.",
    args: {},
    async read(session, name) {
      const domain = await findDomain(session, name);
      return { name, removal: domain && (await planRemoval(session, domain.uuid, "disks")) };
    },
    diff: ({ name, removal }) => describeAbsence(name, removal),
    destroys: async (session, { removal }) =>
      removal ? [await domainLoss(session, removal.record.domain)] : [],
    async apply(session, { name, removal }) {
      const plan =
        removal && (await planRemoval(session, removal.record.domain.uuid, "disks", limitedTo(removal)));
      return toReport(describeAbsence(name, plan && (await removeDomain(session, plan))));
    },
  }),
};
