import type { Config, Provider } from "@spindrift/config";
import { ConfigError, hasErrors, suggest } from "@spindrift/core";
import type { Terminal } from "../../output/terminal.ts";
import { Failure } from "../exit.ts";
import { type Leaf, type ModeResult, nest, type OfflineMode } from "../mode.ts";

export function listProviders(config: Config, terminal: Terminal): ModeResult {
  const ok = reportProblems(config, terminal, ["provider"]);
  const leaves = providersMatching(config, "all").map(({ alias, driver }): Leaf => [[alias, driver], {}]);
  return { result: nest(leaves), ok };
}

export function listProfiles(lookup: string): OfflineMode["offline"] {
  return (config, terminal) => {
    const ok = reportProblems(config, terminal, ["provider", "profile"]);
    const providers = providersMatching(config, lookup);
    const leaves = [...config.profiles.values()]
      .filter(({ provider }) => providers.includes(provider))
      .map(({ name, provider: { alias, driver } }): Leaf => [[name, lookup === driver ? driver : alias], {}]);
    return { result: nest(leaves), ok };
  };
}

/** False if a listing of these kinds lacks something that the files name. */
function reportProblems({ problems }: Config, terminal: Terminal, kinds: readonly string[]): boolean {
  const fatal = problems.filter(({ subject }) => !subject || subject.kind === "file");
  if (hasErrors(fatal)) throw new ConfigError(fatal);
  const relevant = problems.filter(({ subject }) => !subject || kinds.includes(subject.kind));
  for (const problem of relevant) terminal.diagnose(problem);
  return !hasErrors(relevant);
}

/** `lookup` is `all`, an alias, `alias:driver` or a driver. At least one provider matches. */
export function providersMatching(config: Config, lookup: string): Provider[] {
  const { providers, problems, directory } = config;
  const all = [...providers.values()];
  const named = all.filter(({ alias, driver }) => ["all", alias, `${alias}:${driver}`].includes(lookup));
  const matching = named.length > 0 ? named : all.filter(({ driver }) => driver === lookup);
  if (matching.length > 0) return matching;

  const ignored = config.ignored?.why("provider", lookup);
  if (ignored) throw new ConfigError([{ severity: "error", ...ignored }]);
  const causes = problems.filter(
    ({ subject }) =>
      !subject ||
      subject.kind === "file" ||
      (subject.kind === "provider" && ["all", subject.name].includes(lookup)),
  );
  if (hasErrors(causes)) throw new ConfigError(causes);
  if (all.length === 0) throw new Failure(`There are no cloud providers configured in ${directory}.`);
  const advice =
    suggest(lookup, providers.keys()) ?? `Available selections: ${[...providers.keys()].join(", ")}`;
  throw new Failure(`No cloud providers matched '${lookup}'. ${advice}`);
}
