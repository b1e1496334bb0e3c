// Lends a provider's driver the deployer's login, and the settings that the files give for it.
import { deepMerge, machinesFromProfile, type Provider } from "@spindrift/config";
import { type DeclaredHost, type Hosts, isJsonObject, type KnownMinion } from "@spindrift/core";
import { deployContext, type Session } from "../session.ts";
import { withoutNulls } from "../settings/parse.ts";

export function hostsOf(
  session: Session,
  provider: Provider,
  declared: ReadonlyMap<string, DeclaredHost>,
): Hosts | undefined {
  const { config } = session;
  const access = session.deployer?.hosts;
  if (!access) return undefined;
  const profiles = (): string[] =>
    [...config.profiles.values()].filter((one) => one.provider.id === provider.id).map(({ name }) => name);
  const isOwn = ({ grains: { "salt-cloud": origin = null } }: KnownMinion): boolean =>
    isJsonObject(origin) && origin.provider === `${provider.alias}:${provider.driver}`;
  return {
    declared: (name) => declared.get(name),
    profiles,
    inherited(profile) {
      const isKnown = profile !== undefined && profiles().includes(profile);
      const [entry] = isKnown ? machinesFromProfile(config, profile, ["example"]).machines : [];
      return withoutNulls(entry?.settings.values ?? deepMerge(config.main.values, provider.settings.values));
    },
    run: (command) => access.run(deployContext(session, command.machine.name), command),
    minions: async (ids) => (await access.minions(deployContext(session, provider.id), ids)).filter(isOwn),
    directory: () => access.directory(deployContext(session)),
  };
}
