import { DriverError, suggest } from "@spindrift/core";
import type { Domain } from "../../api/rpc/index.ts";
import type { Hypervisor } from "../../functions/define.ts";
import { findDomain } from "./power.ts";

export async function listDomains(hypervisor: Hypervisor, flags = 0): Promise<Domain[]> {
  return (await hypervisor.call("listAllDomains", { flags })).toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

export async function requireDomain(hypervisor: Hypervisor, name: string): Promise<Domain> {
  const domain = await findDomain(hypervisor.host, name, hypervisor);
  if (domain) return domain;
  const names = (await listDomains(hypervisor)).map((each) => each.name);
  throw new DriverError("not-found", `The VM "${name}" is not present`, { hint: suggest(name, names) });
}

/** One test of a character for each piece of a shell pattern, and null for each star. */
function compile(pattern: string): (((character: string) => boolean) | null)[] {
  return (pattern.match(/\[!?\]?[^\]]*\]|./gsu) ?? []).map((piece) => {
    if (piece === "*") return null;
    const [, not, members] = /^\[(!?)(.+)\]$/su.exec(piece) ?? [];
    if (!members) return (character) => piece === "?" || piece === character;
    const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)];
    return (character) =>
      ranges.some(([, low = "", high = low]) => low <= character && character <= high) !== Boolean(not);
  });
}

/** Python's fnmatch. It follows every way through the pattern at once, so stars cannot make it slow. */
export function globMatcher(pattern: string): (name: string) => boolean {
  const pieces = compile(pattern);
  function pastStars(places: Iterable<number>): Set<number> {
    const reached = new Set(places);
    for (const place of reached) if (pieces[place] === null) reached.add(place + 1);
    return reached;
  }
  return (name) => {
    let places = pastStars([0]);
    for (const character of name) {
      places = pastStars(
        [...places].flatMap((at) => (pieces[at] === null ? at : pieces[at]?.(character) ? at + 1 : [])),
      );
    }
    return places.has(pieces.length);
  };
}

export async function matchDomains(hypervisor: Hypervisor, pattern: string): Promise<Domain[]> {
  const matches = globMatcher(pattern);
  return (await listDomains(hypervisor)).filter(({ name }) => matches(name));
}
