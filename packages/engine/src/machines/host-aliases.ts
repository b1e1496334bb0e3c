// Whoever can name a machine must not thereby choose which host another tool takes it for.
import { groupBy } from "../runtime/group.ts";

interface Listed {
  readonly name: string;
  readonly provider: string;
  readonly id: string;
  /** Set when the user's map names the machine. */
  readonly profile?: string | undefined;
}

/** Names that mean something else to Ansible or ssh. */
const RESERVED = /^(all|ungrouped|localhost)$/i;
/** A host elsewhere, or one of Ansible's groups, which a host of the same name would hide. */
const IMPOSTOR = /\.|^(provider|driver|state|stack|profile)_/;

/**
 * ssh lays its configuration over every host there is, and even a single word may be one of those. Another tool's
 * inventory stands alone, so there a single word may stay.
 */
export function withAliases<Host extends Listed>(
  hosts: readonly Host[],
): (Host & { readonly alias: string; readonly sshAlias: string })[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const sorted = hosts.toSorted(
    (a, b) => compare(a.name, b.name) || compare(a.provider, b.provider) || compare(a.id, b.id),
  );
  const alias = aliasGiver(sorted, (host) => isMapped(host) || !IMPOSTOR.test(host.name));
  const sshAlias = aliasGiver(sorted, isMapped);
  return sorted.map((host) => ({ alias: alias(host), sshAlias: sshAlias(host), ...host }));
}

function isMapped({ profile }: Listed): boolean {
  return profile !== undefined;
}

/** A trusted name that is plain and unique is its own alias, and no other machine's alias can take it. */
function aliasGiver(
  hosts: readonly Listed[],
  isTrusted: (host: Listed) => boolean,
): (host: Listed) => string {
  const claimants = groupBy(
    hosts.filter((host) => isTrusted(host) && /^\w[\w.-]*$/.test(host.name) && !RESERVED.test(host.name)),
    ({ name }) => name.toLowerCase(),
  );
  const holders = new Set(
    [...claimants.values()].flatMap((all) => {
      const first = all.some(isMapped) ? all.filter(isMapped) : all;
      return first.length === 1 ? first : [];
    }),
  );
  const taken = new Set(Array.from(holders, ({ name }) => name.toLowerCase()));
  return (host) => {
    if (holders.has(host)) return host.name;
    // With no dot it is in no domain, and matches no pattern such as `Host *.example.com`.
    let alias = `${host.name}-${host.provider}-${host.id}`.replace(/[^\w-]|^-/gu, "_");
    while (taken.has(alias.toLowerCase())) alias += "_";
    taken.add(alias.toLowerCase());
    return alias;
  };
}
