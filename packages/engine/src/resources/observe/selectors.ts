import type { Provider } from "@spindrift/config";
import { type Machine, suggest, usageError } from "@spindrift/core";
import {
  brokenProviders,
  type ProviderGap,
  requireUsableConfig,
  type Survey,
  surveyFor,
} from "../../machines/query.ts";
import { findProvider, providerNamed } from "../../runtime/providers/providers.ts";
import type { Session } from "../../runtime/session.ts";
import type { Fleet } from "../api.ts";
import { prepareWork, type Source } from "../wanted/load.ts";
import { nameKey } from "./namesakes.ts";

export interface SelectOptions {
  /** Look only at these providers. */
  readonly providers?: readonly string[] | undefined;
  /** The names are this map's or profile's: a namesake in another region, group or network is not meant. */
  readonly source?: Source | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** A machine that a selector may mean. */
export interface Candidate {
  readonly provider: string;
  /** Equal for one machine seen through two aliases. */
  readonly identity: string;
  readonly machine: Machine;
  readonly ignoresCase?: boolean | undefined;
}

export interface Match extends Candidate {
  readonly fleet: Fleet;
  /** The map or profile that was named protects it, though that may not have been applied yet. */
  readonly protect?: true | undefined;
}

export interface Selected<Found extends Candidate = Match> {
  /** What the user typed: `NAME` or `ID`, perhaps after `ALIAS:`. */
  readonly selector: string;
  /** The same, without the alias. */
  readonly name: string;
  /** Where it was looked for. */
  readonly providers: readonly Provider[];
  /** Each machine once, however many aliases can see it. */
  readonly matches: readonly Found[];
  /** Gaps in which a match may be hiding. */
  readonly gaps: readonly ProviderGap[];
  /** Why finding nothing would more likely be a slip than an absent machine. */
  readonly doubt?: string | undefined;
}

export function identityOf({ connection }: Fleet, { scope, id }: Machine): string {
  return JSON.stringify([connection.driver.name, scope, id]);
}

/** Where selectors send the search, and how to read what it finds. */
export interface Search {
  readonly providers: readonly Provider[];
  readonly names: readonly string[];
  among<Found extends Candidate>(found: readonly Found[], gaps: readonly ProviderGap[]): Selected<Found>[];
}

/** Some providers allow any character in a name, so these count only once nothing has matched. */
function doubtAbout({ config }: Session, alias: string | undefined, name: string): string | undefined {
  const { providers, directory } = config;
  if (providers.size === 0) return `there are no providers in ${directory}. Choose another with -c`;
  if (alias) {
    const hint = suggest(alias, providers.keys()) ?? "`spindrift config` shows the providers";
    return `no such machine, and no provider "${alias}". ${hint}`;
  }
  return /[*?[,]/.test(name)
    ? "no such machine. Give each name in full, with spaces between them"
    : undefined;
}

export function searchFor(
  session: Session,
  selectors: readonly string[],
  only: readonly string[] | undefined,
): Search {
  requireUsableConfig(session);
  const everywhere = only?.map((id) => providerNamed(session, id)) ?? [...session.config.providers.values()];
  const broken = only ? [] : brokenProviders(session);
  const wishes = [...new Set(selectors)].map((selector) => {
    const colon = selector.lastIndexOf(":");
    const alias = colon > 0 ? selector.slice(0, colon) : undefined;
    const provider = alias === undefined ? undefined : findProvider(session, alias);
    const name = provider ? selector.slice(colon + 1) : selector;
    const doubt = doubtAbout(session, provider ? undefined : alias, name);
    return {
      selector,
      name,
      doubt,
      providers: provider ? [provider] : everywhere,
      unasked: provider ? [] : broken,
    };
  });

  return {
    providers: [...new Set(wishes.flatMap(({ providers }) => providers))],
    names: wishes.map(({ name }) => name),
    among: (found, gaps) =>
      wishes.map(({ unasked, ...wish }) => {
        const asked = ({ provider }: { provider: string }): boolean =>
          wish.providers.some(({ id }) => id === provider);
        const matches = found
          .filter(
            (one) =>
              nameKey(one, one.machine.name) === nameKey(one, wish.name) || one.machine.id === wish.name,
          )
          .filter(asked)
          .filter(
            (match, index, all) => all.findIndex(({ identity }) => identity === match.identity) === index,
          );
        // Whoever adds `test=True` must not have the other names acted on without it.
        if (matches.length === 0 && wish.name.includes("="))
          throw usageError(
            `"${wish.selector}" is no machine's name`,
            "Give only names here, and no KEY=VALUE.",
          );
        return { ...wish, matches, gaps: [...unasked, ...gaps.filter(asked)] };
      }),
  };
}

/** Finds machines by name or id, asking only the providers that the selectors allow. */
export async function select(
  session: Session,
  selectors: readonly string[],
  { providers: only, source }: SelectOptions,
  signal: AbortSignal,
): Promise<{ selected: Selected[]; surveys: Survey[] }> {
  const { providers, names, among } = searchFor(session, selectors, only);
  const scope = { locations: [], names, detail: true };
  const work = source && (await prepareWork(session, source, "destroy"));
  const surveys = await Promise.all(
    providers.map((provider) => surveyFor(session, provider, scope, work, signal)),
  );
  const found = surveys.flatMap(({ provider, fleet, machines }): Match[] => {
    if (!fleet) return [];
    const guarded = work?.wanted.filter(
      ({ protect, config }) => protect && config.provider.id === provider.id,
    );
    const guardedNames = new Set(guarded?.map(({ name }) => nameKey(fleet.supports, name)));
    return machines.map((machine) => ({
      provider: provider.id,
      identity: identityOf(fleet, machine),
      machine,
      fleet,
      ignoresCase: fleet.supports.ignoresCase,
      protect: guardedNames.has(nameKey(fleet.supports, machine.name)) || undefined,
    }));
  });
  return {
    selected: among(
      found,
      surveys.flatMap(({ gaps }) => gaps),
    ),
    surveys,
  };
}

/** `choices` are selectors, each of which gives one of the machines. */
export function ambiguity(choices: readonly string[]): string {
  return `the name matches ${choices.length} machines. Choose one of ${choices.join(", ")}`;
}

/** Why a selector does not give exactly one machine. */
export function whyNotOne({ matches, gaps, doubt }: Selected<Candidate>): string {
  if (matches.length > 1)
    return ambiguity(matches.map(({ provider, machine }) => `${provider}:${machine.id}`));
  if (gaps.length === 0) return doubt ?? "no such machine. `spindrift ls` shows those that exist";
  const providers = [...new Set(gaps.map(({ provider }) => provider))];
  return `not found, but it may exist: ${providers.join(", ")} could not be read in full`;
}
