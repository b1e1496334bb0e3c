import { dumpYaml } from "@spindrift/config";
import type { MachineState } from "@spindrift/core";
import type { ListedMachine, ListedResource, ProviderGap } from "@spindrift/engine";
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

/** What `ls` shows a row for. Only a machine has the rest of a machine's fields. */
export type Listed = ListedResource & Partial<ListedMachine>;

const USUAL_COLUMNS: readonly Column[] = ["name", "provider", "id", "state", "size", "image", "addresses"];

/** By default, the fields that scripts can rely on. */
export function rowOf(listed: Listed, chosen?: readonly Column[]): object {
  if (chosen) return Object.fromEntries(chosen.map((column) => [column, fieldOf(listed, column)]));
  const { name, id, provider, driver, kind, state, size, image, privateIps, publicIps } = listed;
  const row = { name, id, provider, driver };
  return kind ? { ...row, kind } : { ...row, state, size, image, privateIps, publicIps };
}

export function fieldOf(listed: Listed, column: Column): string | readonly string[] {
  const { publicIps = [], privateIps = [] } = listed;
  return column === "addresses" ? [...publicIps, ...privateIps] : (listed[column] ?? "");
}

export function textOf(machine: Listed, column: Column): string {
  return [fieldOf(machine, column)].flat().join(", ");
}

export function machineTable(paint: Paint, machines: readonly Listed[], chosen?: readonly Column[]): string {
  const columns = chosen ?? USUAL_COLUMNS;
  const cell = (machine: Listed, column: Column): Cell => [
    oneLine(textOf(machine, column)),
    column === "state" ? machine.state && STATE_COLOURS[machine.state] : undefined,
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
