import type { Temporal } from "@spindrift/temporal";
import type { Paint } from "./style.ts";
import { table } from "./table.ts";

const COLOURS = { running: "cyan", succeeded: "green", failed: "red", stopped: "yellow" } as const;
const LONGEST_TITLE = 60;

export function runsText(paint: Paint, runs: Awaited<ReturnType<Temporal["list"]>>): string {
  const shortened = (title: string): string =>
    title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE - 1)}…` : title;
  const rows = runs.map(({ id, status, size, startedAt, user, title, missingKey }) => [
    id,
    [status, COLOURS[status]] as const,
    missingKey ? "" : String(size),
    startedAt.replace(/\.\d+Z$/, "Z"),
    user,
    missingKey ? `(needs the key ${missingKey})` : shortened(title),
  ]);
  return runs.length > 0
    ? table(paint, ["RUN", "STATUS", "SIZE", "STARTED", "BY", "COMMAND"], rows)
    : "No runs.";
}
