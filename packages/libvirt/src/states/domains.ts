import { type Difference, flag } from "@spindrift/core";
import * as z from "zod";
import { connectionArgs, type States, state } from "../functions/define.ts";
import { domainArgs } from "../model/domain/declaration.ts";
import { convergeDomain, describeDomain, planDomain } from "../model/domain/plan.ts";
import { findDomain } from "../model/domain/power.ts";
import { heldTo, planRemoval, type Removal } from "../model/domain/removal.ts";
import { describeRemoval, removeDomain } from "../model/domain/undefine.ts";
import { domainLoss } from "../model/usage/losses.ts";

const live = flag.nullish().describe("Whether to change a running domain too. Default true.");

function describeAbsence(name: string, removal: Removal | undefined): Difference {
  if (!removal) return { pending: false, comment: `Domain ${name} is absent`, changes: {} };
  return { pending: true, comment: `Domain ${name} removed`, changes: describeRemoval(removal) };
}

export const domainStates: States = {
  "virt.defined": state({
    doc: "Makes sure that a domain is defined as declared. It neither starts nor stops it.",
    args: z.object({ ...domainArgs.shape, live, ...connectionArgs }),
    read: (hypervisor, name, args) =>
      planDomain(hypervisor, name, args, { running: false, live: args.live ?? true, update: true }),
    diff: describeDomain,
    apply: convergeDomain,
  }),
  "virt.running": state({
    doc: "Makes sure that a domain is defined as declared, and running.",
    args: z.object({
      ...domainArgs.shape,
      live,
      update: flag.nullish().describe("Whether to change a domain that exists. Default true."),
      ...connectionArgs,
    }),
    read: (hypervisor, name, args) =>
      planDomain(hypervisor, name, args, {
        running: true,
        live: args.live ?? true,
        update: args.update ?? true,
      }),
    diff: describeDomain,
    apply: convergeDomain,
  }),
  "virt.absent": state({
    doc: "Makes sure that a domain is gone, with its disks. It keeps removable media and what other domains use.",
    args: z.object(connectionArgs),
    async read(hypervisor, name) {
      const domain = await findDomain(hypervisor.host, name, hypervisor);
      return { name, removal: domain && (await planRemoval(hypervisor, domain.uuid, "disks")) };
    },
    diff: ({ name, removal }) => describeAbsence(name, removal),
    destroys: async (hypervisor, { removal }) =>
      removal ? [await domainLoss(hypervisor, removal.record.domain)] : [],
    async apply(hypervisor, { name, removal }) {
      const plan =
        removal && (await planRemoval(hypervisor, removal.record.domain.uuid, "disks", heldTo(removal)));
      const { comment, changes } = describeAbsence(name, plan && (await removeDomain(hypervisor, plan)));
      return { comment, changes };
    },
  }),
};
