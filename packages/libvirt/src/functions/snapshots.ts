import { DriverError, flag, type Json, type JsonObject, type Loss, oneOrMany } from "@spindrift/core";
import * as z from "zod";
import { Affect, type Domain, ifPresent, MetadataKind, type Snapshot } from "../api/rpc/index.ts";
import { element, findAll, parseXml, serializeXml, valueAt, type XmlElement } from "../api/xml.ts";
import { readDefinition } from "../model/domain/power.ts";
import { listDomains, requireDomain } from "../model/domain/read.ts";
import { checkRevert, deleteSnapshot, revert } from "../model/domain/snapshots.ts";
import type { Declared } from "../model/edit.ts";
import { readEach } from "../model/pool/read.ts";
import { domainLoss } from "../model/usage/losses.ts";
import { name } from "../model/values.ts";
import { applySweep, describeSweep, NO_CHANGES, planSweep, type Task } from "../states/batch.ts";
import {
  command,
  connectionArgs,
  type Functions,
  type Hypervisor,
  query,
  type States,
  state,
} from "./define.ts";

interface SnapshotFacts {
  readonly snapshot: Snapshot;
  readonly xml: XmlElement;
  readonly name: string;
  readonly parent: string | undefined;
  /** Seconds since the epoch. */
  readonly created: number;
  readonly running: boolean;
  readonly current: boolean;
}

/** Where `virt.reverted` notes what it went back to. The version is part of it. */
const REVERTED = { kind: MetadataKind.element, namespace: "urn:spindrift:reverted:1" };

/** `2026-12-25 07:00:00`, in this machine's time zone. */
function localTime(ms: number): string {
  const shifted = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace("T", " ");
}

/** Oldest first. */
async function listSnapshots(hypervisor: Hypervisor, domain: Domain): Promise<SnapshotFacts[]> {
  const all = await readEach(await hypervisor.call("listAllSnapshots", { domain }), async (snapshot) => {
    const xml = parseXml(await hypervisor.call("snapshotGetXml", { snapshot }));
    return {
      snapshot,
      xml,
      name: snapshot.name,
      parent: valueAt(xml, "parent/name"),
      created: Number(valueAt(xml, "creationTime")),
      running: valueAt(xml, "state") === "running",
      current: await hypervisor.call("snapshotIsCurrent", { snapshot }),
    };
  });
  // Times are whole seconds, so descent settles a tie.
  const parents = new Map(all.map((each) => [each.name, each.parent]));
  function depth({ name: own }: SnapshotFacts): number {
    const line = new Set([own]);
    for (const each of line) line.add(parents.get(each) ?? each);
    return line.size;
  }
  return all.sort((a, b) => a.created - b.created || depth(a) - depth(b));
}

function describeSnapshot({ name: own, created, running, current }: SnapshotFacts): JsonObject {
  return { name: own, created: localTime(created * 1000), running, current };
}

async function available(hypervisor: Hypervisor, domain: Domain): Promise<Json> {
  const all = await listSnapshots(hypervisor, domain);
  return all.length > 0 ? all.map(describeSnapshot) : "N/A";
}

async function takeSnapshot(
  hypervisor: Hypervisor,
  domain: Domain,
  given: Declared<string>,
  suffix: Declared<string>,
): Promise<string> {
  const taken = new Set((await hypervisor.call("listAllSnapshots", { domain })).map((each) => each.name));
  const nameAt = (ms: number): string =>
    [given ?? `${domain.name}-${localTime(ms).replace(/[-:]/g, "").replace(" ", "-")}`, suffix]
      .filter(Boolean)
      .join("-");
  let ms = hypervisor.host.clock.now();
  while (!given && taken.has(nameAt(ms))) ms += 1000;
  if (taken.has(nameAt(ms)))
    throw new DriverError("conflict", `Domain ${domain.name} already has a snapshot ${nameAt(ms)}`);
  const xml = serializeXml(element("domainsnapshot", {}, element("name", {}, nameAt(ms))));
  return (await hypervisor.host.slowCall("snapshotCreateXml", { domain, xml }, hypervisor)).name;
}

async function deleteSnapshots(hypervisor: Hypervisor, doomed: readonly SnapshotFacts[]): Promise<void> {
  for (const each of doomed) await deleteSnapshot(hypervisor, each);
}

function chooseSnapshot(all: readonly SnapshotFacts[], wanted: Declared<string>): SnapshotFacts {
  const target = all.find((each) => each.name === (wanted ?? all.find(({ current }) => current)?.parent));
  if (target) return target;
  if (all.length === 0) throw new DriverError("not-found", "No snapshots found");
  throw new DriverError(
    "not-found",
    wanted ? `Snapshot "${wanted}" not found` : "No more previous snapshots available",
  );
}

/** Newest first. */
function newerThan(target: SnapshotFacts, all: readonly SnapshotFacts[]): SnapshotFacts[] {
  return all.slice(all.indexOf(target) + 1).reverse();
}

function rollbackLoss(hypervisor: Hypervisor, domain: Domain): Promise<Loss> {
  return domainLoss(hypervisor, domain, `the present state of domain ${domain.name}`);
}

async function noteScope(hypervisor: Hypervisor, domain: Domain): Promise<number> {
  return (await hypervisor.call("domainIsPersistent", { domain })) ? Affect.persistent : Affect.live;
}

/** The current snapshot, if it is current because the state went back to it, and not merely the last one taken. */
async function revertedTo(
  hypervisor: Hypervisor,
  domain: Domain,
  all: readonly SnapshotFacts[],
): Promise<SnapshotFacts | undefined> {
  const flags = await noteScope(hypervisor, domain);
  const note = await ifPresent(hypervisor.call("domainGetMetadata", { domain, ...REVERTED, flags }));
  const { snapshot, created } = note ? parseXml(note).attributes : {};
  return all.find((each) => each.current && each.name === snapshot && String(each.created) === created);
}

async function planRevert(
  hypervisor: Hypervisor,
  domain: Domain,
  wanted: Declared<string>,
  cleanup: boolean,
): Promise<Task | undefined> {
  const all = await listSnapshots(hypervisor, domain);
  const there = await revertedTo(hypervisor, domain, all);
  const target = chooseSnapshot(all, wanted ?? there?.name);
  const doomed = cleanup ? newerThan(target, all) : [];
  if (target === there && doomed.length === 0) return undefined;
  if (target !== there) await checkRevert(hypervisor, target);
  return {
    rollsBack: target === there ? undefined : domain,
    expected: { current: target.name, deleted: cleanup ? doomed.map((each) => each.name) : "N/A" },
    async run(writer): Promise<void> {
      if (target !== there) {
        await revert(writer, target);
        const value = serializeXml(element("reverted", { snapshot: target.name, created: target.created }));
        const flags = await noteScope(writer, domain);
        await writer.call("domainSetMetadata", { domain, ...REVERTED, value, prefix: "reverted", flags });
      }
      await deleteSnapshots(writer, doomed);
    },
  };
}

function snapshotState(doc: string, comment: string): States[string] {
  return state({
    doc,
    args: z.object({ suffix: name.nullish(), ...connectionArgs }),
    read: async (hypervisor, pattern, { suffix }) => ({
      outcomes: await planSweep(hypervisor, pattern, async (domain) => {
        const drives = findAll(await readDefinition(hypervisor.host, domain, hypervisor), "devices/disk");
        const raw = drives.find(
          (drive) =>
            valueAt(drive, "driver/@type") === "raw" &&
            !findAll(drive, "readonly")[0] &&
            drive.attributes.snapshot !== "no",
        );
        if (raw)
          throw new DriverError(
            "unsupported",
            `The disk ${valueAt(raw, "target/@dev")} is raw, and only qcow2 can hold a snapshot`,
          );
        return {
          expected: { snapshot: true },
          run: async (writer) => ({ snapshot: await takeSnapshot(writer, domain, undefined, suffix) }),
        };
      }),
      unmatched: NO_CHANGES,
      describe: (saved: readonly JsonObject[]) => ({ comment, changes: { saved } }),
    }),
    diff: describeSweep,
    apply: applySweep,
  });
}

export const snapshotStates: States = {
  "virt.snapshot": snapshotState(
    "Takes a snapshot of the domains that match the name. It acts on every run.",
    "Snapshot has been taken",
  ),
  "virt.saved": snapshotState("An older name for virt.snapshot.", "Snapshots has been taken"),
  "virt.reverted": state({
    doc: "Takes the domains that match the name back to a snapshot, once: by default the one before the current.",
    args: z.object({
      snapshot: name.nullish(),
      cleanup: flag.nullish().describe("Delete newer snapshots."),
      ...connectionArgs,
    }),
    read: async (hypervisor, pattern, { snapshot, cleanup }) => ({
      outcomes: await planSweep(hypervisor, pattern, (domain) =>
        planRevert(hypervisor, domain, snapshot, cleanup ?? false),
      ),
      unmatched: `No domains found for criteria "${pattern}"`,
      describe: (reverted: readonly JsonObject[], matched: number) =>
        matched === 1
          ? { comment: "Domain has been reverted", changes: { ...reverted[0] } }
          : { comment: "Domains has been reverted", changes: { reverted } },
    }),
    diff: describeSweep,
    destroys: (hypervisor, { outcomes }) =>
      readEach(
        outcomes.flatMap(({ task }) => task?.rollsBack ?? []),
        (domain) => rollbackLoss(hypervisor, domain),
      ),
    apply: applySweep,
  }),
};

export const snapshotFunctions: Functions = {
  "virt.snapshot": command(
    "Takes a snapshot, by default named after the domain and the time.",
    z.object({ domain: name, name: name.nullish(), suffix: name.nullish(), ...connectionArgs }),
    async (hypervisor, args) => ({
      name: await takeSnapshot(
        hypervisor,
        await requireDomain(hypervisor, args.domain),
        args.name,
        args.suffix,
      ),
    }),
  ),
  "virt.list_snapshots": query(
    "Lists the snapshots of one domain, or of all, oldest first.",
    z.object({ domain: name.nullish(), ...connectionArgs }),
    async (hypervisor, args) => {
      const domains = args.domain
        ? [await requireDomain(hypervisor, args.domain)]
        : await listDomains(hypervisor);
      return Object.fromEntries(
        await readEach(domains, async (domain) => [domain.name, await available(hypervisor, domain)]),
      );
    },
  ),
  "virt.revert_snapshot": command(
    "Takes a domain back to a snapshot: by default the one before the current.",
    z.object({
      name,
      vm_snapshot: name.nullish(),
      cleanup: flag.nullish().describe("Delete newer snapshots."),
      ...connectionArgs,
    }),
    async (hypervisor, args) => {
      const domain = await requireDomain(hypervisor, args.name);
      const all = await listSnapshots(hypervisor, domain);
      const target = chooseSnapshot(all, args.vm_snapshot);
      const doomed = args.cleanup ? newerThan(target, all) : [];
      await revert(hypervisor, target);
      await deleteSnapshots(hypervisor, doomed);
      return { reverted: target.name, deleted: args.cleanup ? doomed.map((each) => each.name) : "N/A" };
    },
    async (hypervisor, args) => [await rollbackLoss(hypervisor, await requireDomain(hypervisor, args.name))],
  ),
  "virt.delete_snapshots": {
    ...command(
      "Deletes the named snapshots of a domain, or all of them if none is named.",
      z.object({ name, names: oneOrMany(name).default([]), ...connectionArgs }),
      async (hypervisor, args) => {
        const domain = await requireDomain(hypervisor, args.name);
        const all = await listSnapshots(hypervisor, domain);
        const doomed =
          args.names.length > 0 ? [...new Set(args.names)].map((each) => chooseSnapshot(all, each)) : all;
        await deleteSnapshots(hypervisor, doomed);
        return {
          available: { [domain.name]: await available(hypervisor, domain) },
          deleted: Object.fromEntries(doomed.map((each) => [each.name, describeSnapshot(each)])),
        };
      },
    ),
    rest: "names",
  },
};
