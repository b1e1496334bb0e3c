import { dumpYaml, matchesGlob } from "@spindrift/config";
import type { ListedMachine, ProviderGap } from "@spindrift/engine";
import { createListing, type ListingFlags } from "../output/listing.ts";
import { machineRow, machineTable } from "../output/machines.ts";
import { oneLine, plural, printable } from "../output/style.ts";
import type { Terminal } from "../output/terminal.ts";
import type { Handler } from "../program.ts";
import { EXIT } from "../runtime/exit.ts";

export const ls: Handler<ListingFlags & { addresses?: boolean }> = async (
  { engine, terminal, signal },
  [written = "*"],
  flags,
) => {
  const listing = createListing(flags);
  const colon = written.lastIndexOf(":");
  const providers = colon > 0 ? [written.slice(0, colon)] : undefined;
  const pattern = written.slice(colon + 1) || "*";
  const found = await engine.query({ providers, addresses: flags.addresses, signal });

  const machines = listing.arrange(
    found.machines.filter(({ name, id }) => id === pattern || matchesGlob(name, pattern)),
  );
  const gaps = found.gaps.map(({ provider, reason }) => ({ provider, reason }));
  terminal.result({ machines: machines.map(listing.row), gaps }, (paint) => listing.table(paint, machines));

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
  terminal.diagnose({
    severity: "warning",
    message: `An earlier run left ${plural(names.length, "machine")} unfinished: ${names.join(", ")}`,
    hint: "Run the same apply or create again to finish the work, or destroy what is not wanted.",
  });
}

/** Gives the exit code. */
export function reportListingGaps(terminal: Terminal, gaps: readonly ProviderGap[]): number {
  for (const { provider, reason, misconfigured } of gaps) {
    const cause = misconfigured ? "not listed, because of its settings" : reason;
    terminal.diagnose({ severity: "error", message: `${provider}: ${cause}` });
  }
  if (gaps.some(({ misconfigured }) => misconfigured)) return EXIT.usage;
  return gaps.length > 0 ? EXIT.failed : EXIT.done;
}

export const show: Handler<object> = async ({ engine, terminal, signal }, [name = ""]) => {
  const machine = await engine.show(name, { signal });
  const { status, mark = null, details } = machine;
  const row = machineRow(machine);
  terminal.result(
    { ...row, status, mark, details },
    (paint) =>
      `${machineTable(paint, [row])}\n\n${paint("dim", oneLine(mark ?? "Not marked by spindrift."))}\n\n${printable(dumpYaml(details).trimEnd())}`,
  );
  return EXIT.done;
};

export const config: Handler<{ showSecrets?: boolean }> = async (
  { engine, terminal, listen },
  [map],
  { showSecrets },
) => {
  let code: number = EXIT.done;
  listen((event) => {
    if (event.type === "diagnostic" && event.diagnostic.severity === "error") code = EXIT.usage;
  });
  terminal.result(await engine.describe({ map, showSecrets }));
  return code;
};
