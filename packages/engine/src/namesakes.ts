// Which of the machines that share a name is the one that a map means.
import type { Machine } from "@spindrift/core";
import type { Fleet } from "./fleet.ts";
import type { Wanted } from "./wanted.ts";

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
