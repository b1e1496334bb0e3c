import { flag, type Json, type JsonObject, oneOrMany } from "@spindrift/core";
import { type Domain, readEach, type Session } from "../api/index.ts";
import { oneOrAllDomains, requireDomain } from "../model/domain/read.ts";
import {
  chooseSnapshot,
  deleteSnapshots,
  listSnapshots,
  localTime,
  newerThan,
  revert,
  rollbackLoss,
  type SnapshotInfo,
  takeSnapshot,
} from "../model/domain/snapshots.ts";
import { name } from "../model/values.ts";
import { command, type Functions, query } from "./define.ts";

function describeSnapshot({ name: own, created, running, current }: SnapshotInfo): JsonObject {
  return { name: own, created: localTime(created * 1000), running, current };
}

async function available(session: Session, domain: Domain): Promise<Json> {
  const all = await listSnapshots(session, domain);
  return all.length > 0 ? all.map(describeSnapshot) : "N/A";
}

export const snapshotFunctions: Functions = {
  "virt.snapshot": command(
    "Takes a snapshot, by default named after the domain and the time.",
    { domain: name, name: name.nullish(), suffix: name.nullish() },
    async (session, args) => {
      const domain = await requireDomain(session, args.domain);
      return { name: await takeSnapshot(session, domain, args.name, args.suffix) };
    },
  ),
  "virt.list_snapshots": query(
    "Lists the snapshots of one domain, or of all, oldest first.",
    { domain: name.nullish() },
    async (session, args) => {
      const domains = await oneOrAllDomains(session, args.domain);
      return Object.fromEntries(
        await readEach(domains, async (domain) => [domain.name, await available(session, domain)]),
      );
    },
  ),
  "virt.revert_snapshot": command(
    "Takes a domain back to a snapshot: by default the one before the current.",
    { name, vm_snapshot: name.nullish(), cleanup: flag.nullish().describe("Delete newer snapshots.") },
    async (session, args) => {
      const domain = await requireDomain(session, args.name);
      const all = await listSnapshots(session, domain);
      const target = chooseSnapshot(all, args.vm_snapshot);
      const doomed = args.cleanup ? newerThan(target, all) : [];
      await revert(session, target);
      await deleteSnapshots(session, doomed);
      return { reverted: target.name, deleted: args.cleanup ? doomed.map((each) => each.name) : "N/A" };
    },
    async (session, args) => [await rollbackLoss(session, await requireDomain(session, args.name))],
  ),
  "virt.delete_snapshots": {
    ...command(
      "Deletes the named snapshots of a domain, or all of them if none is named.",
      { name, names: oneOrMany(name).default([]) },
      async (session, args) => {
        const domain = await requireDomain(session, args.name);
        const all = await listSnapshots(session, domain);
        const doomed =
          args.names.length > 0 ? [...new Set(args.names)].map((each) => chooseSnapshot(all, each)) : all;
        await deleteSnapshots(session, doomed);
        return {
          available: { [domain.name]: await available(session, domain) },
          deleted: Object.fromEntries(doomed.map((each) => [each.name, describeSnapshot(each)])),
        };
      },
    ),
    rest: "names",
  },
};
