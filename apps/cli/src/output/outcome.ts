import { qualifiedName } from "@spindrift/core";
import type { Outcome, ProviderGap, Status, StepRef, StepResult } from "@spindrift/engine";
import { gapRows, rowOf, textOf } from "./machines.ts";
import { flagFor } from "./plan.ts";
import type { Colour, Paint } from "./style.ts";
import { table } from "./table.ts";
import type { Terminal } from "./terminal.ts";

export const STATUS_COLOURS: Readonly<Record<Status, Colour>> = {
  done: "green",
  unchanged: "dim",
  held: "cyan",
  failed: "red",
  blocked: "red",
  skipped: "yellow",
  interrupted: "yellow",
};

const DONE: Readonly<Partial<Record<StepRef["action"], string>>> = {
  create: "created",
  finish: "finished",
  update: "updated",
  replace: "replaced",
  destroy: "destroyed",
  discard: "cleared up",
  start: "started",
  stop: "stopped",
  poweroff: "powered off",
  reboot: "rebooted",
};

/** "created" rather than "done". */
export function statusWord({ action, status }: StepResult): string {
  return (status === "done" && DONE[action]) || status;
}

export function printOutcome(terminal: Terminal, outcome: Outcome, gaps: readonly ProviderGap[]): void {
  const results = outcome.results.map((result) => ({
    ...result,
    machine: result.machine && rowOf(result.machine),
    resource: result.resource && rowOf(result.resource),
  }));
  terminal.result({ ...outcome, results, gaps: gapRows(gaps) }, (paint) => outcomeText(paint, outcome));
}

function outcomeText(paint: Paint, { results, interrupted }: Outcome): string {
  const notable = results.filter(({ action, message }) => action !== "none" || message);
  const rows = notable.map((result) => {
    const { provider, machine, resource, status } = result;
    return [
      qualifiedName(result),
      provider,
      [statusWord(result), STATUS_COLOURS[status]] as const,
      (machine ?? resource)?.id ?? "",
      machine ? textOf(machine, "addresses") : "",
      remark(result),
    ];
  });
  const counts = new Map<string, number>();
  for (const result of results) counts.set(statusWord(result), (counts.get(statusWord(result)) ?? 0) + 1);
  const total = [...counts].map(([word, count]) => `${count} ${word}`).join(", ");
  const closing = `${total || "Nothing to do"}.${interrupted ? " Run the command again to finish." : ""}`;
  const listing =
    rows.length > 0
      ? `${table(paint, ["NAME", "PROVIDER", "RESULT", "ID", "ADDRESSES", "NOTE"], rows)}\n\n`
      : "";
  return listing + paint("bold", closing);
}

function remark(result: StepResult): string {
  const { action, message, changes = [], kept = [] } = result;
  const made = changes.filter(({ waitsFor }) => !waitsFor).map(({ field }) => field);
  return [
    message,
    made.length > 0 && `changed ${made.join(", ")}`,
    ...changes
      .filter(({ waitsFor }) => waitsFor)
      .map((change) => `${change.field} waits for ${flagFor(result, change)}`),
    kept.length > 0 && `${action === "replace" ? "kept" : "left in place"}: ${kept.join(", ")}`,
  ]
    .filter(Boolean)
    .join("\n");
}
