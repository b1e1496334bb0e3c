import { suggest } from "@spindrift/core";
import type { Report } from "./report.ts";
import { child, itemsOf, kindOf, type Mapping, textOf } from "./tree.ts";
import type { MachineConfig, Problem } from "./types.ts";

/** Each suggestion reads every name, which would be quadratic in a map that is wrong throughout. */
const MOST_SUGGESTIONS = 20;

export function readRequires(settings: Mapping, report: Report): string[] {
  const names = itemsOf(child(settings, "requires")).flatMap((item) => {
    const name = textOf(item);
    if (name !== undefined) return [name];
    const details = { at: item.at, key: "requires", hint: "Write `requires: [NAME, NAME]`." };
    report.error(`requires takes machine names, but this is ${kindOf(item)}`, details);
    return [];
  });
  return [...new Set(names)];
}

/** `named` is every name in the map, including machines that were left out for an error of their own. */
export function checkRequires(
  machines: readonly MachineConfig[],
  named: ReadonlySet<string>,
  report: Report,
): void {
  const where = ({ settings, at }: MachineConfig): Pick<Problem, "at" | "key"> => ({
    at: child(settings.tree, "requires")?.at ?? at,
    key: "requires",
  });
  let suggestions = 0;
  for (const machine of machines) {
    for (const name of machine.requires.filter((each) => !named.has(each))) {
      const near = suggestions++ < MOST_SUGGESTIONS ? suggest(name, named) : undefined;
      const hint = near ?? "Add it to the map, or remove it from requires.";
      report.error(`"${machine.name}" requires "${name}", which is not in the map`, {
        ...where(machine),
        hint,
      });
    }
  }
  // Entries of several kinds may share a name. The engine, which knows the kinds, looks for the cycles among those.
  const only = new Map<string, MachineConfig | undefined>();
  for (const machine of machines) only.set(machine.name, only.has(machine.name) ? undefined : machine);
  for (const cycle of findCycles(machines, ({ requires }) =>
    requires.flatMap((name) => only.get(name) ?? []),
  )) {
    const [first] = cycle;
    if (!first) continue;
    const names = cycle.map(({ name }) => name);
    const shown = names.length > 10 ? [...names.slice(0, 10), "..."] : names;
    const message = `requires forms a cycle: ${[...shown, first.name].join(" -> ")}`;
    report.error(message, { ...where(first), hint: "Remove one of these requires." });
  }
}

/** At most one cycle through any item. Keeps its own stack, since a chain can be as long as the map. */
export function findCycles<Item>(items: readonly Item[], needsOf: (item: Item) => readonly Item[]): Item[][] {
  const unvisited = new Set(items);
  const cycles: Item[][] = [];
  for (const start of unvisited) {
    const path: { item: Item; needs: Iterator<Item> }[] = [];
    const depths = new Map<Item, number>();
    const enter = (item: Item): void => {
      unvisited.delete(item);
      depths.set(item, path.length);
      path.push({ item, needs: needsOf(item).values() });
    };
    enter(start);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const { done, value: needed } = step.needs.next();
      const depth = depths.get(needed);
      if (done) {
        depths.delete(step.item);
        path.pop();
      } else if (unvisited.has(needed)) enter(needed);
      else if (depth !== undefined) {
        const cycle = path.splice(depth).map(({ item }) => item);
        for (const member of cycle) depths.delete(member);
        cycles.push(cycle);
      }
    }
  }
  return cycles;
}
