import { dumpYaml } from "@spindrift/config";
import type { MachineState } from "@spindrift/core";
import type { ListedMachine, ProviderGap } from "@spindrift/engine";
import type { Column } from "./choices.ts";
import { type Colour, oneLine, type Paint, printable } from "./style.ts";
import { type Cell, table } from "./table.ts";

export const STATE_COLOURS: Readonly<Record<MachineState, Colour | undefined>> = {
  running: "green",
  stopped: "dim",
  paused: "yellow",
  pending: "yellow",
  unknown: "red",
};

const USUAL_COLUMNS: readonly Column[] = ["name", "provider", "id", "state", "size", "image", "addresses"];

/** By default, the fields that scripts can rely on. */
export function machineRow(machine: ListedMachine, chosen?: readonly Column[]): object {
  if (chosen) return Object.fromEntries(chosen.map((column) => [column, fieldOf(machine, column)]));
  const { name, id, provider, driver, state, size, image, privateIps, publicIps } = machine;
  return { name, id, provider, driver, state, size, image, privateIps, publicIps };
}

export function fieldOf(machine: ListedMachine, column: Column): string | readonly string[] {
  return column === "addresses" ? [...machine.publicIps, ...machine.privateIps] : machine[column];
}

export function textOf(machine: ListedMachine, column: Column): string {
  return [fieldOf(machine, column)].flat().join(", ");
}

export function machineTable(
  paint: Paint,
  machines: readonly ListedMachine[],
  chosen?: readonly Column[],
): string {
  const columns = chosen ?? USUAL_COLUMNS;
  const cell = (machine: ListedMachine, column: Column): Cell => [
    oneLine(textOf(machine, column)),
    column === "state" ? STATE_COLOURS[machine.state] : undefined,
  ];
  return table(
    paint,
    columns.map((column) => column.replace("Ips", "_ips").toUpperCase()),
    machines.map((machine) => columns.map((column) => cell(machine, column))),
    { keepEmpty: chosen !== undefined && machines.length > 0 },
  );
}

export function machineText(paint: Paint, machine: ListedMachine): string {
  const mark = paint("dim", oneLine(machine.mark ?? "Not marked by spindrift."));
  return [machineTable(paint, [machine]), mark, printable(dumpYaml(machine.details).trimEnd())].join("\n\n");
}

/** The fields that scripts can rely on. */
export function gapRows(gaps: readonly ProviderGap[]): object[] {
  return gaps.map(({ provider, reason }) => ({ provider, reason }));
}
