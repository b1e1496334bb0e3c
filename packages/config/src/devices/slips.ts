// A pattern of the top file also covers mistyped ids, and may give them the address of a real device.
import { isDeepStrictEqual } from "node:util";
import type { TopEntry } from "../sls/top.ts";
import type { Settings } from "../types.ts";

const ADDRESS = ["host", "hostname", "fqdn", "ip", "port", "optional_args"];

interface Site {
  readonly top: readonly TopEntry[];
  readonly listed: Iterable<string>;
  /** Undefined for an id that is no device, or whose pillar does not render. */
  proxyOf(id: string): Promise<Settings | undefined>;
}

/** A pattern that takes grains to decide does not count. */
function covers({ matcher }: TopEntry, id: string): boolean {
  const never = (): Promise<never> => new Promise(() => undefined);
  return matcher.matches({ id, grains: never, pillar: never }) === true;
}

/** Why an id that nothing lists is more likely a slip for another than a device of its own. */
export async function whySlip(id: string, proxy: Settings, site: Site): Promise<string | undefined> {
  async function sharesAddress(other: string): Promise<boolean> {
    const theirs = await site.proxyOf(other);
    return !!theirs && ADDRESS.every((key) => isDeepStrictEqual(theirs.values[key], proxy.values[key]));
  }
  const patterns = site.top.filter((entry) => covers(entry, id));
  // `leaf1*` is written for leaf1.example.net, and covers leaf12 too.
  const stems = patterns
    .flatMap(({ target }) => /^(.*\d)\*$/.exec(target)?.[1] ?? [])
    .filter((stem) => id.startsWith(stem) && /^\d/.test(id.slice(stem.length)));
  const peer = [...site.listed].find((other) => patterns.every((entry) => covers(entry, other)));
  for (const other of [...stems, ...(peer ? [peer] : [])])
    if (await sharesAddress(other)) return `its pillar gives it the address of ${other}`;
  // Where ids are listed, an address that any other would get as well is only a fallback.
  return peer && (await sharesAddress(`${id}0`))
    ? "its pillar gives it the address that any unknown id gets"
    : undefined;
}
