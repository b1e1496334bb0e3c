import { usageError } from "@spindrift/core";
import type { InventoryFormat } from "../output/choices.ts";
import { hostTable, INVENTORY_WRITERS } from "../output/inventory.ts";
import { gapRows } from "../output/machines.ts";
import type { Handler } from "../runtime/context.ts";
import { reportListingGaps } from "../runtime/errors.ts";
import type { GlobalOptions, RunnerFlags } from "../runtime/options.ts";
import { withRunner } from "../runtime/runner.ts";

const NAMES_SHOWN = 10;

export const run: Handler<GlobalOptions & RunnerFlags & { format?: InventoryFormat; map?: string }> =
  withRunner(async ({ runner, terminal, signal }, _args, { format, map, out }) => {
    if (format && out !== "table")
      throw usageError("--format and --out cannot be used together", "Leave one out.");
    const { hosts, gaps } = await runner.inventory({ map, signal });
    const reachable = hosts.filter(({ address }) => address !== undefined);
    terminal.result({ hosts, gaps: gapRows(gaps) }, (paint) =>
      format ? INVENTORY_WRITERS[format](reachable) : hostTable(paint, hosts),
    );

    const absent = hosts.filter(({ address }) => address === undefined).map(({ alias }) => alias);
    if (format && absent.length > 0) {
      const more = absent.length > NAMES_SHOWN ? ` and ${absent.length - NAMES_SHOWN} more` : "";
      const message = `Left out, for want of an address: ${absent.slice(0, NAMES_SHOWN).join(", ")}${more}`;
      terminal.warn(message);
    }
    if (!format && out === "table" && hosts.length + gaps.length === 0) terminal.note("No machines.");
    return reportListingGaps(terminal, gaps);
  });
