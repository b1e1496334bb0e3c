import { matchesGlob } from "@spindrift/config";
import type { ListedResource } from "@spindrift/engine";
import { arranger, columnNamed, type ListingFlags } from "../output/listing.ts";
import { gapRows, machineTable, rowOf } from "../output/machines.ts";
import { oneLine, plural } from "../output/style.ts";
import type { Terminal } from "../output/terminal.ts";
import type { Handler } from "../runtime/context.ts";
import { reportListingGaps } from "../runtime/errors.ts";
import type { RunnerFlags } from "../runtime/options.ts";
import { withRunner } from "../runtime/runner.ts";

export const run: Handler<ListingFlags & RunnerFlags & { addresses?: boolean }> = withRunner(
  async ({ engine, runner, terminal, signal }, [written = "*"], flags) => {
    const { kind = "machine", addresses } = flags;
    const arrange = arranger(flags);
    const columns = flags.columns?.map((word) => columnNamed("--columns", word, kind));
    const colon = written.lastIndexOf(":");
    const providers = colon > 0 ? [written.slice(0, colon)] : undefined;
    const pattern = written.slice(colon + 1) || "*";
    const found = await runner.queryKind(kind, { providers, addresses, withoutDetails: true, signal });

    const shown = arrange(
      found.resources.filter(({ name, id }) => id === pattern || matchesGlob(name, pattern)),
    );
    const gaps = gapRows(found.gaps);
    const rows = shown.map((listed) => rowOf(listed, columns));
    terminal.result({ [kind === "machine" ? "machines" : "resources"]: rows, gaps }, (paint) =>
      machineTable(paint, shown, columns),
    );

    if (terminal.format === "table" && shown.length + gaps.length === 0) {
      const { providers, directory } = engine.config;
      const none = found.resources.length > 0 ? `No ${kind} matches.` : `No ${kind}s.`;
      terminal.note(
        providers.size > 0
          ? none
          : `There are no providers in ${directory}. \`spindrift init DRIVER\` writes one.`,
      );
    }
    reportUnfinished(terminal, kind, shown);
    return reportListingGaps(terminal, found.gaps);
  },
);

/** The provider calls such a machine running, like any other. */
function reportUnfinished(terminal: Terminal, kind: string, listed: readonly ListedResource[]): void {
  const names = listed.flatMap(({ provider, name, unfinished }) =>
    unfinished ? oneLine(`${provider}:${name}`) : [],
  );
  if (names.length === 0) return;
  terminal.warn(
    `An earlier run left ${plural(names.length, kind)} unfinished: ${names.join(", ")}`,
    "Run the same apply or create again to finish the work, or destroy what is not wanted.",
  );
}
