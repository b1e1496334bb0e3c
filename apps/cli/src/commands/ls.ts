import { matchesGlob } from "@spindrift/config";
import type { ListedMachine } from "@spindrift/engine";
import { arranger, columnNamed, type ListingFlags } from "../output/listing.ts";
import { gapRows, machineRow, machineTable } from "../output/machines.ts";
import { oneLine, plural } from "../output/style.ts";
import type { Terminal } from "../output/terminal.ts";
import type { Handler } from "../runtime/context.ts";
import { reportListingGaps } from "../runtime/errors.ts";

export const run: Handler<ListingFlags & { addresses?: boolean }> = async (
  { engine, terminal, signal },
  [written = "*"],
  flags,
) => {
  const arrange = arranger(flags);
  const columns = flags.columns?.map((word) => columnNamed("--columns", word));
  const colon = written.lastIndexOf(":");
  const providers = colon > 0 ? [written.slice(0, colon)] : undefined;
  const pattern = written.slice(colon + 1) || "*";
  const found = await engine.query({ providers, addresses: flags.addresses, signal });

  const machines = arrange(
    found.machines.filter(({ name, id }) => id === pattern || matchesGlob(name, pattern)),
  );
  const gaps = gapRows(found.gaps);
  terminal.result({ machines: machines.map((machine) => machineRow(machine, columns)), gaps }, (paint) =>
    machineTable(paint, machines, columns),
  );

  if (terminal.format === "table" && machines.length + gaps.length === 0) {
    const { providers, directory } = engine.config;
    const none = found.machines.length > 0 ? "No machine matches." : "No machines.";
    terminal.note(
      providers.size > 0
        ? none
        : `There are no providers in ${directory}. \`spindrift init DRIVER\` writes one.`,
    );
  }
  reportUnfinished(terminal, machines);
  return reportListingGaps(terminal, found.gaps);
};

/** The provider calls such a machine running, like any other. */
function reportUnfinished(terminal: Terminal, machines: readonly ListedMachine[]): void {
  const names = machines.flatMap(({ provider, name, unfinished }) =>
    unfinished ? oneLine(`${provider}:${name}`) : [],
  );
  if (names.length === 0) return;
  terminal.warn(
    `An earlier run left ${plural(names.length, "machine")} unfinished: ${names.join(", ")}`,
    "Run the same apply or create again to finish the work, or destroy what is not wanted.",
  );
}
