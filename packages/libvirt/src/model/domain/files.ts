// The files of a domain that is to be removed, and which of them go with it.
import { posix } from "node:path";
import { find, valueAt, type XmlElement } from "../../api/xml.ts";
import { isSeedDisk } from "../../kinds/machine/shared/seed.ts";
import { hasFixedVolumes, isFile, locate, poolStopped, stoppedPoolOf, tidyPath } from "../pool/read.ts";
import {
  type Claim,
  type DomainRecord,
  isPrivate,
  isRemovable,
  memoryFiles,
  stepsOf,
} from "../usage/refs.ts";
import { chainOf, isMissing, type Survey } from "../usage/scan.ts";
import { describeUses, findNeeds, type Need, unseenLayer, usesOf } from "../usage/uses.ts";
import { readStored } from "./metadata.ts";

/** What the caller is entitled to delete: only the volumes made for the domain, or all its disks, or its CDs too. */
export type Reach = "made" | "disks" | "media";

export interface Holding {
  readonly location: string;
  readonly kind: "disk" | "seed" | "medium" | "layer" | "memory file" | "UEFI variables";
  /** It is among the volumes that were made for the domain. */
  readonly made: boolean;
  /** Why it stays. Undefined if it goes. */
  readonly need: Need | undefined;
}

function madeFor({ pools, volumes }: Survey, { definition }: DomainRecord): string[] {
  return readStored(definition).volumes.flatMap(({ pool, name }) => {
    const facts = pools.find((each) => each.pool.name === pool);
    const listed = [...volumes.values()].find(({ volume }) => volume.pool === pool && volume.name === name);
    return listed?.path ?? (facts?.path ? posix.join(facts.path, name) : []);
  });
}

function whyNotOwn(drive: XmlElement, reach: Reach): string | undefined {
  if (isRemovable(drive.attributes.device)) return reach === "media" ? undefined : "removable media";
  if (!isPrivate(drive)) return "shareable or read-only";
  return reach === "made" ? "not made for this machine" : undefined;
}

function whyNotDeletable({ pools, volumes }: Survey, location: string): string | undefined {
  const name = volumes.get(location)?.volume.pool;
  const pool = pools.find((each) => each.pool.name === name);
  if (pool && hasFixedVolumes(pool)) return `a volume of a pool of type ${pool.type}`;
  return name || isFile(location) ? undefined : "not a file or a volume";
}

/** Every file of the domain's, with a `need` where it is not the caller's to delete. */
function listHoldings(survey: Survey, record: DomainRecord, reach: Reach): Holding[] {
  const made = madeFor(survey, record);
  const held = new Map<string, Holding>();
  function hold(location: string, kind: Holding["kind"], reason: string | undefined): void {
    const need = reason ? { reason } : undefined;
    if (!held.has(location)) held.set(location, { location, kind, made: made.includes(location), need });
  }
  const drives = survey.claims.filter((claim) => claim.record === record && claim.drive);
  const attached = drives.filter(({ current }) => current);
  const layersOf = (claims: readonly Claim[]): string[] =>
    claims.flatMap(({ layers }) => chainOf(survey, layers));

  for (const { drive, top } of attached) {
    if (!drive) continue;
    const medium = isRemovable(drive.attributes.device);
    if (made.includes(top) && (medium || isSeedDisk(drive))) hold(top, "seed", undefined);
    else hold(top, medium ? "medium" : "disk", whyNotOwn(drive, made.includes(top) ? "disks" : reach));
  }
  for (const location of made) {
    const hidden = attached.find((claim) => !made.includes(claim.top) && unseenLayer(survey, claim))?.top;
    // The disk that took this volume's place is likely to be an overlay of it.
    const detached = `no longer attached${hidden ? `, and disk ${hidden} may use it` : ""}`;
    if (location.endsWith("-seed.iso")) hold(location, "seed", undefined);
    else hold(location, "disk", layersOf(attached).includes(location) ? undefined : detached);
  }

  // The layers of a disk that goes, from one snapshot to the next. One that has been merged away is a copy by now.
  const steps = record.snapshots
    .flatMap((snapshot) => stepsOf(snapshot, survey.pools))
    .filter(({ base, overlay }) => !survey.volumes.has(overlay) || chainOf(survey, [overlay]).includes(base));
  // A map's loop also visits what is added during it.
  for (const { location, need } of reach === "made" ? [] : held.values()) {
    for (const { base, overlay } of need ? [] : steps) {
      if (location === base || location === overlay)
        hold(location === base ? overlay : base, "layer", undefined);
    }
  }
  for (const { top } of drives) hold(top, "layer", "only a snapshot names it");
  for (const path of record.snapshots.flatMap(memoryFiles))
    hold(path, "memory file", reach === "made" ? "not made for this machine" : undefined);

  // What lies below a made volume is its base's, and never was this domain's.
  const source = chainOf(
    survey,
    layersOf(attached).filter((layer) => made.includes(layer)),
  );
  for (const claim of attached.filter(({ top }) => !held.get(top)?.need)) {
    const layers = layersOf([claim]);
    const end = layers.findIndex((layer) => source.includes(layer));
    for (const layer of end < 0 ? layers : layers.slice(0, end))
      hold(layer, "layer", `a layer below ${claim.top}`);
  }
  return [...held.values()];
}

/** The file that libvirt deletes with the definition. Left to choose, it names the file after the domain. */
function nvramOf(definition: XmlElement): string | undefined {
  const named = locate(find(definition, "os/nvram/source"), []) ?? valueAt(definition, "os/nvram")?.trim();
  if (named) return tidyPath(named);
  const chosen = valueAt(definition, "os/@firmware") === "efi" || find(definition, "os/nvram");
  return chosen ? `${valueAt(definition, "name")}_VARS.fd` : undefined;
}

function nvramHolding(survey: Survey, record: DomainRecord): Holding[] {
  const location = nvramOf(record.definition);
  if (!location) return [];
  const isSame = (other: string | undefined): boolean =>
    other !== undefined && (location.endsWith(`/${other}`) || other.endsWith(`/${location}`));
  const sharer = survey.records.find((other) => other !== record && isSame(nvramOf(other.definition)));
  const uses = usesOf(survey, location, { claim: (claim) => claim.record !== record });
  const need = sharer ? { reason: `used by ${sharer.domain.name}` } : describeUses(survey, uses);
  return [{ location, kind: "UEFI variables", made: false, need }];
}

/**
 * Sorts a domain's files into those that go and those that stay. `spared` gives a reason for any that an earlier
 * plan did not let go. It throws if one that should go is out of reach.
 */
export function sortHoldings(
  survey: Survey,
  record: DomainRecord,
  reach: Reach,
  spared: (location: string) => Need | undefined = () => undefined,
): Holding[] {
  const holdings = listHoldings(survey, record, reach).map((holding): Holding => {
    const { location } = holding;
    if (holding.need) return holding;
    const stopped = stoppedPoolOf(survey.pools, location);
    if (stopped) throw poolStopped(stopped.pool.name);
    const reason = whyNotDeletable(survey, location);
    return reason ? { ...holding, need: { reason } } : holding;
  });
  const own = holdings.flatMap(({ location, need }) => (need ? [] : location));
  const { uuid } = record.domain;
  // The first gives the better reason, and the second also keeps what lies below a spared file.
  const needs = findNeeds(survey, own, uuid);
  const wanted = own.filter((location) => !spared(location));
  const later = wanted.length < own.length ? findNeeds(survey, wanted, uuid) : needs;
  return [...holdings, ...nvramHolding(survey, record)]
    .filter(({ location }) => !isMissing(survey, location))
    .map((holding) => {
      const { location } = holding;
      return {
        ...holding,
        need: holding.need ?? needs.get(location) ?? later.get(location) ?? spared(location),
      };
    });
}
