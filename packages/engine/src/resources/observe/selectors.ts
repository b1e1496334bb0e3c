import type { Provider } from "@spindrift/config";
import { type Machine, qualifiedName, type Resource, suggest, usageError } from "@spindrift/core";
import { firstOfEach, groupBy } from "../../runtime/group.ts";
import { kindOf, MACHINE, nameKey } from "../../runtime/names.ts";
import {
  brokenProviders,
  findProvider,
  type ProviderGap,
  providersNamed,
  requireUsableConfig,
} from "../../runtime/providers/providers.ts";
import { type Session, signalFor } from "../../runtime/session.ts";
import type { ObservedResource } from "../api.ts";
import type { ResourceSession } from "../session.ts";
import { loadWanted, type Source } from "../wanted/load.ts";
import { queryProviders } from "./query.ts";

export interface SelectOptions {
  /** Look only at these providers. */
  readonly providers?: readonly string[] | undefined;
  /** The names are this map's or profile's: a namesake in another region, group or network is not meant. */
  readonly source?: Source | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface Selected<Found extends Resource = Resource> {
  /** What the user typed: `NAME` or `ID`, perhaps after `ALIAS:`, and after `KIND/` for all but a machine. */
  readonly selector: string;
  /** The same, without the alias. */
  readonly name: string;
  /** Where it was looked for. */
  readonly providers: readonly Provider[];
  /** Each resource once, however many aliases can see it. */
  readonly matches: readonly ObservedResource<Found>[];
  /** Gaps in which a match may be hiding. */
  readonly gaps: readonly ProviderGap[];
  /** Why finding nothing would more likely be a slip than an absent machine. */
  readonly doubt?: string | undefined;
}

/** Where selectors send the search, and how to read what it finds. */
interface Search {
  readonly providers: readonly Provider[];
  readonly names: readonly string[];
  among<Found extends Resource>(
    found: readonly ObservedResource<Found>[],
    gaps: readonly ProviderGap[],
  ): Selected<Found>[];
}

/** Some providers allow any character in a name, so these count only once nothing has matched. */
function doubtAbout({ config }: Session, alias: string | undefined, name: string): string | undefined {
  const { providers, directory, ignored } = config;
  const left = alias && ignored?.why("provider", alias);
  if (left) return `not looked for, since ${left.message}. ${left.hint}`;
  if (providers.size === 0 && !ignored?.providers.length)
    return `there are no providers in ${directory}. Choose another with -c`;
  if (alias) {
    const hint = suggest(alias, providers.keys()) ?? "`spindrift config` shows the providers";
    return `no such machine, and no provider "${alias}". ${hint}`;
  }
  return /[*?[,]/.test(name)
    ? "no such machine. Give each name in full, with spaces between them"
    : undefined;
}

/** A machine is not absent for being at a provider that nobody asked. */
function doubtOverIgnored({ config }: Session, name: string): string | undefined {
  const unasked = config.ignored?.providers ?? [];
  if (unasked.length === 0) return undefined;
  const cause = `ignore_providers leaves out ${unasked.join(", ")}, which ${unasked.length > 1 ? "were" : "was"} not asked`;
  return `not found, but it may exist: ${cause}. To mean one provider alone, write ALIAS:${name}`;
}

/** `machine/web1` means `web1`, unless it is a machine's id. */
function meaningsOf(name: string): string[] {
  return name.startsWith(`${MACHINE}/`) ? [name, name.slice(MACHINE.length + 1)] : [name];
}

export function searchFor(
  session: Session,
  selectors: readonly string[],
  only: readonly string[] | undefined,
  kind?: string,
): Search {
  requireUsableConfig(session);
  const everywhere = providersNamed(session, only);
  const broken = only ? [] : brokenProviders(session);
  const wishes = [...new Set(selectors)].map((selector) => {
    const colon = selector.lastIndexOf(":");
    const alias = colon > 0 ? selector.slice(0, colon) : undefined;
    const provider = alias === undefined ? undefined : findProvider(session, alias);
    const name = qualifiedName({ kind, name: provider ? selector.slice(colon + 1) : selector });
    const doubt =
      doubtAbout(session, provider ? undefined : alias, name) ??
      (provider || only ? undefined : doubtOverIgnored(session, name));
    const providers = provider ? [provider] : everywhere;
    return { selector, name, doubt, providers, unasked: provider ? [] : broken };
  });

  return {
    providers: [...new Set(wishes.flatMap(({ providers }) => providers))],
    names: wishes.flatMap(({ name }) => meaningsOf(name)),
    among(found, gaps) {
      const alike = groupBy(found, ({ resource }) => [
        qualifiedName(resource).toLowerCase(),
        qualifiedId(resource).toLowerCase(),
      ]);
      return wishes.map(({ unasked, ...wish }) => {
        const asked = ({ provider }: { provider: string }): boolean =>
          wish.providers.some(({ id }) => id === provider);
        const isCalled = (one: ObservedResource, name: string): boolean =>
          nameKey(one, qualifiedName(one.resource)) === nameKey(one, name) ||
          qualifiedId(one.resource) === name;
        const called = meaningsOf(wish.name).flatMap(
          (name) => alike.get(name.toLowerCase())?.filter((one) => isCalled(one, name) && asked(one)) ?? [],
        );
        const matches = firstOfEach(called, ({ identity }) => identity);
        // Whoever adds `test=True` must not have the other names acted on without it.
        if (matches.length === 0 && wish.name.includes("="))
          throw usageError(
            `"${wish.selector}" is no machine's name`,
            "Give only names here, and no KEY=VALUE.",
          );
        return { ...wish, matches, gaps: [...unasked, ...gaps.filter(asked)] };
      });
    },
  };
}

/**
 * Finds machines by name or id, asking only the providers that the selectors allow, and warns of the gaps that matter.
 * With `toShow` each is a `ListedMachine`, with its addresses.
 */
export async function select(
  session: ResourceSession,
  selectors: readonly string[],
  { providers: only, source, signal: given }: SelectOptions,
  toShow = false,
): Promise<(Selected<Machine> & { readonly protect: true | undefined })[]> {
  const signal = signalFor(session, given);
  const { providers, names, among } = searchFor(session, selectors, only);
  const request = { locations: [], names, detail: true, addresses: toShow, listed: toShow };
  const wantedSet = source && (await loadWanted(session, source, "destroy"));
  const { resources, gaps } = await queryProviders(session, providers, request, wantedSet, signal);
  const selected = among(resources as readonly ObservedResource<Machine>[], gaps);
  for (const { provider, reason } of new Set(selected.flatMap(({ gaps }) => gaps)))
    session.logger(provider).warn(reason);

  // The map or profile may protect a machine although that has not been applied yet.
  const guarded = groupBy(wantedSet?.wanted.filter(({ protect }) => protect) ?? [], ({ key }) =>
    key.toLowerCase(),
  );
  const isGuarded = ({ provider, resource: { name }, ignoresCase }: ObservedResource): boolean | undefined =>
    guarded
      .get(name.toLowerCase())
      ?.some(({ key, config }) => config.provider.id === provider && (ignoresCase || key === name));
  return selected.map((one) => ({ ...one, protect: one.matches.some(isGuarded) || undefined }));
}

/** A name and an id may select the same resource, perhaps through two aliases. The first is kept. */
export function distinct<One extends Selected>(selected: readonly One[]): One[] {
  return firstOfEach(selected, ({ selector, matches: [match, ...others] }) =>
    match && others.length === 0 ? match.identity : selector,
  );
}

function qualifiedId({ kind, id }: Resource): string {
  return qualifiedName({ kind, name: id });
}

/** The selector that gives this resource alone. */
export function selectorOf({ provider, resource }: ObservedResource): string {
  return `${provider}:${qualifiedId(resource)}`;
}

/** Such as "2 machines". */
export function countOf(matches: readonly ObservedResource[]): string {
  const [kind, ...others] = new Set(matches.map(({ resource }) => kindOf(resource)));
  return `${matches.length} ${others.length > 0 ? "resource" : kind}s`;
}

export function ambiguity(matches: readonly ObservedResource[]): string {
  return `the name matches ${countOf(matches)}. Choose one of ${matches.map(selectorOf).join(", ")}`;
}

/** Why a selector does not give exactly one machine. */
export function whyNotOne({ matches, gaps, doubt }: Selected): string {
  if (matches.length > 1) return ambiguity(matches);
  if (gaps.length === 0) return doubt ?? "no such machine. `spindrift ls` shows those that exist";
  const providers = [...new Set(gaps.map(({ provider }) => provider))];
  return `not found, but it may exist: ${providers.join(", ")} could not be read in full`;
}
