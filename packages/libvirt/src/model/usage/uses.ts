// libvirt will delete a file from under an overlay or another domain. This is the one place that decides whether
// anything needs it, for destroys, leftovers, states and functions alike.
import { posix } from "node:path";
import { isFile, stoppedPoolOf, type VolumeFacts } from "../pool/read.ts";
import { hasUniqueName, namesOf } from "./aliases.ts";
import type { Claim } from "./refs.ts";
import { chainOf, isMissing, type Survey } from "./scan.ts";

export interface Need {
  /** Such as "used by db2". */
  readonly reason: string;
  /** Who is known to use it, such as "domain db2". */
  readonly user?: string | undefined;
}

/** What is known to use a file, under any of its names. */
export interface Uses {
  readonly claims: readonly Claim[];
  /** The volumes that rest directly on it. */
  readonly overlays: readonly VolumeFacts[];
  /** The name that the first of them uses, if it is not the file's own. */
  readonly alias: string | undefined;
}

export const domainsOf = (claims: readonly Claim[]): string[] =>
  [...new Set(claims.map(({ record }) => record.domain.name))].sort();

/** `counts` picks the claims and overlays that matter. */
export function usesOf(
  survey: Survey,
  location: string,
  counts: { claim?(claim: Claim): boolean; overlay?(path: string): boolean } = {},
): Uses {
  const all = [...survey.volumes.values()];
  const names = namesOf(survey.volumes.get(location) ?? { path: location, stamp: undefined }, all);
  const ending = `/${posix.basename(location)}`;
  // A relative backing path that climbs out of a linked directory seems to lead nowhere.
  const isAstray = (path: string): boolean =>
    isMissing(survey, path) && all.some(({ backing }) => backing?.path === path);
  const leadsHere = (path: string | undefined): boolean =>
    path !== undefined &&
    (names.includes(path) || (path.endsWith(ending) && (hasUniqueName(path) || isAstray(path))));
  const claims = survey.claims.filter(
    (claim) => chainOf(survey, claim.layers).some(leadsHere) && (counts.claim?.(claim) ?? true),
  );
  const overlays = all.filter(
    ({ path, backing }) => leadsHere(backing?.path) && (counts.overlay?.(path) ?? true),
  );
  const name = claims[0] ? chainOf(survey, claims[0].layers).find(leadsHere) : overlays[0]?.backing?.path;
  return { claims, overlays, alias: name === location ? undefined : name };
}

export function describeUses({ pools }: Survey, { claims, overlays, alias }: Uses): Need | undefined {
  const as = alias ? `, as ${alias}` : "";
  const [domain] = domainsOf(claims);
  const [pooled] = overlays.flatMap(({ path }) => {
    const home = pools.find((each) => each.path === posix.dirname(path));
    return home ? `volume ${home.pool.name}/${posix.basename(path)}` : [];
  });
  const user = pooled ?? (domain && `domain ${domain}`);
  if (domain) return { reason: `used by ${domainsOf(claims).join(", ")}${as}`, user };
  const path = overlays[0]?.path;
  return path ? { reason: `the backing store of ${path}${as}`, user: user ?? path } : undefined;
}

/** A layer of a claim that the survey does not show, so that anything may lie below it. */
export interface Unseen {
  readonly layer: string;
  /** Undefined if a closer look should show it. */
  readonly cause: string | undefined;
}

export function unseenLayer(survey: Survey, { open }: Claim): Unseen | undefined {
  for (const layer of chainOf(survey, open ? [open] : [])) {
    const volume = survey.volumes.get(layer);
    // libvirt reads no header on a block device.
    if (volume && volume.type !== "block") {
      if (volume.backing?.format === "raw") break;
      continue;
    }
    const stopped = stoppedPoolOf(survey.pools, layer);
    if (stopped) return { layer, cause: `the pool ${stopped.pool.name} is not running` };
    if (!isFile(layer)) return { layer, cause: "libvirt cannot show what lies below it" };
    if (isMissing(survey, layer)) break;
    return { layer, cause: survey.unreadable.get(layer) ?? survey.unreadable.get(posix.dirname(layer)) };
  }
  return undefined;
}

/** What keeps us from proving of any file that these claims do not need it. */
function findDoubt(survey: Survey, claims: readonly Claim[], leaving: string | undefined): Need | undefined {
  for (const claim of claims) {
    const { layer, cause } = unseenLayer(survey, claim) ?? {};
    if (!cause) continue;
    const disk = `${layer} of the domain ${claim.record.domain.name}`;
    return { reason: `it may be a layer below ${disk}, which cannot be checked: ${cause}` };
  }
  const unread = survey.records.find(({ domain, gap }) => gap && domain.uuid !== leaving);
  if (!unread) return undefined;
  return {
    reason: `it may be a disk of ${unread.domain.name}, whose saved memory is unreadable: ${unread.gap}`,
  };
}

/**
 * Why each of `files` must stay; those that are left out may go. The domain with the UUID `leaving` goes with
 * them, so only its disks that stay need anything. Without a closer look, a file that no pool lists is taken
 * to rest on none of them.
 */
export function findNeeds(survey: Survey, files: readonly string[], leaving?: string): Map<string, Need> {
  const needs = new Map<string, Need>();
  const goes = (path: string): boolean => files.includes(path) && !needs.has(path);
  const isOwn = ({ record }: Claim): boolean => record.domain.uuid === leaving;
  const outlives = (claim: Claim): boolean =>
    claim.current && claim.drive !== undefined && !goes(claim.top) && !isMissing(survey, claim.top);

  function needOf(file: string): Need | undefined {
    const uses = usesOf(survey, file, {
      claim: (claim) => !isOwn(claim) || outlives(claim),
      overlay: (path) => !goes(path),
    });
    const others = uses.claims.filter((claim) => !isOwn(claim));
    const above = uses.claims[0]?.top;
    if (above && others.length === 0) return { reason: `a layer below ${above}`, user: `disk ${above}` };
    const used = describeUses(survey, { ...uses, claims: others });
    if (used) return used;
    if (survey.changing.has(file)) return { reason: "something else is writing to it" };
    const trouble = survey.unreadable.get(file) ?? survey.unreadable.get(posix.dirname(file));
    if (trouble) return { reason: `it cannot be checked: ${trouble}` };
    const claims = survey.claims.filter((claim) => !isOwn(claim) || outlives(claim));
    return findDoubt(survey, claims, leaving);
  }

  // A file that stays keeps the layers below it.
  for (let count = -1; count < needs.size; ) {
    count = needs.size;
    for (const file of files) {
      const need = goes(file) && needOf(file);
      if (need) needs.set(file, need);
    }
  }
  return needs;
}

/** The domains that need each location, directly or as a layer below one of their disks. */
export function usersByLocation(survey: Survey): Map<string, string[]> {
  const claims = new Map<string, Claim[]>();
  for (const claim of survey.claims) {
    for (const layer of chainOf(survey, claim.layers))
      claims.set(layer, [...(claims.get(layer) ?? []), claim]);
  }
  return new Map(Array.from(claims, ([layer, some]) => [layer, domainsOf(some)]));
}
