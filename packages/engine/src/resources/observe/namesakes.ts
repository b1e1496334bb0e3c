// Which of the machines that share a name is the one that a map means.
import { machinesFromProfile } from "@spindrift/config";
import type { Machine } from "@spindrift/core";
import { markOf } from "../../runtime/marks/ownership.ts";
import { forcedLocation } from "../../runtime/providers/providers.ts";
import type { Session } from "../../runtime/session.ts";
import { withoutNulls } from "../../runtime/settings/parse.ts";
import type { Fleet } from "../api.ts";
import type { Wanted } from "../wanted/wanted.ts";

/** Equal for names that a provider takes for the same. */
export function nameKey(
  { ignoresCase }: { readonly ignoresCase?: boolean | undefined },
  name: string,
): string {
  return ignoresCase ? name.toLowerCase() : name;
}

/** Leaves out each machine that has a wanted one's name, and is not where that one belongs. */
export async function withoutStrangers(
  fleet: Fleet,
  machines: readonly Machine[],
  wanted: readonly Pick<Wanted, "name" | "values">[],
): Promise<Machine[]> {
  const byName = new Map(wanted.map((one) => [nameKey(fleet.supports, one.name), one]));
  const places = await Promise.all(
    machines.map((machine) => {
      const namesake = byName.get(nameKey(fleet.supports, machine.name));
      return namesake && fleet.elsewhere(machine, namesake.values);
    }),
  );
  return machines.filter((_, index) => !places[index]);
}

/** A profile that puts its machines where this one is, so that it may be another map's. */
export async function rivalProfile(
  session: Session,
  fleet: Fleet,
  machine: Machine,
  { config: own }: Wanted,
): Promise<string | undefined> {
  // Two maps may share a profile, and then only a stack tells their machines apart.
  const trusted = markOf(machine)?.stack === undefined ? undefined : own.profile;
  for (const { name, provider } of session.config.profiles.values()) {
    if (name === trusted || provider.driver !== own.provider.driver) continue;
    const { settings } = machinesFromProfile(session.config, name, ["example"]).machines[0] ?? provider;
    const values = { ...withoutNulls(settings.values), ...forcedLocation(session, provider) };
    // A profile whose place cannot be looked up may be the one.
    const [place] = await Promise.allSettled([fleet.elsewhere(machine, values)]);
    if (place.status === "rejected" || !place.value) return name;
  }
  return undefined;
}
