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
  for (const cycle of findCycles(machines)) {
    const [first] = cycle;
    if (!first) continue;
    const names = cycle.map(({ name }) => name);
    const shown = names.length > 10 ? [...names.slice(0, 10), "..."] : names;
    const message = `requires forms a cycle: ${[...shown, first.name].join(" -> ")}`;
    report.error(message, { ...where(first), hint: "Remove one of these requires." });
  }
}

/** At most one cycle through any machine. Keeps its own stack, since a chain can be as long as the map. */
function findCycles(machines: readonly MachineConfig[]): MachineConfig[][] {
  const unvisited = new Map(machines.map((machine) => [machine.name, machine]));
  const cycles: MachineConfig[][] = [];
  for (const start of unvisited.values()) {
    const path: { machine: MachineConfig; next: number }[] = [];
    const depths = new Map<string, number>();
    const enter = (machine: MachineConfig): void => {
      unvisited.delete(machine.name);
      depths.set(machine.name, path.length);
      path.push({ machine, next: 0 });
    };
    enter(start);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const name = step.machine.requires[step.next++];
      if (name === undefined) {
        depths.delete(step.machine.name);
        path.pop();
        continue;
      }
      const depth = depths.get(name);
      const required = unvisited.get(name);
      if (required) enter(required);
      else if (depth !== undefined) {
        const cycle = path.splice(depth).map(({ machine }) => machine);
        for (const member of cycle) depths.delete(member.name);
        cycles.push(cycle);
      }
    }
  }
  return cycles;
}
