import { usageError } from "@spindrift/core";
import type { InventoryHost } from "@spindrift/engine";
import { INVENTORY_WRITERS } from "../output/inventory.ts";
import type { Paint } from "../output/style.ts";
import { table } from "../output/table.ts";
import type { Handler } from "../program.ts";
import type { GlobalOptions } from "../runtime/options.ts";
import type { InventoryFormat } from "./inventory-formats.ts";
import { reportListingGaps } from "./ls.ts";

const NAMES_SHOWN = 10;

export const inventory: Handler<GlobalOptions & { format?: InventoryFormat; map?: string }> = async (
  { engine, terminal, signal },
  _args,
  { format, map, out },
) => {
  if (format && out !== "table")
    throw usageError("--format and --out cannot be used together", "Leave one out.");
  const { hosts, gaps } = await engine.inventory({ map, signal });
  const reachable = hosts.filter(({ address }) => address !== undefined);
  terminal.result({ hosts, gaps: gaps.map(({ provider, reason }) => ({ provider, reason })) }, (paint) =>
    format ? INVENTORY_WRITERS[format](reachable) : hostTable(paint, hosts),
  );

  const absent = hosts.filter(({ address }) => address === undefined).map(({ alias }) => alias);
  if (format && absent.length > 0) {
    const more = absent.length > NAMES_SHOWN ? ` and ${absent.length - NAMES_SHOWN} more` : "";
    const message = `Left out, for want of an address: ${absent.slice(0, NAMES_SHOWN).join(", ")}${more}`;
    terminal.diagnose({ severity: "warning", message });
  }
  if (!format && out === "table" && hosts.length + gaps.length === 0) terminal.note("No machines.");
  return reportListingGaps(terminal, gaps);
};

function hostTable(paint: Paint, hosts: readonly InventoryHost[]): string {
  return table(
    paint,
    ["HOST", "PROVIDER", "ADDRESS", "PORT", "USER", "GATEWAY", "KEY"],
    hosts.map(({ alias, provider, address, port, user, gateway, keyFile }) =>
      [alias, provider, address, port, user, gateway?.host, keyFile].map((cell) => String(cell ?? "")),
    ),
  );
}
