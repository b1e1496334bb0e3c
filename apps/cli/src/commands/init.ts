import { lstatSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Config } from "@spindrift/config";
import { DriverError, describeError, usageError } from "@spindrift/core";
import { type Starter, starterFor } from "../output/starter.ts";
import { shellWord, shortPath } from "../output/style.ts";
import { table } from "../output/table.ts";
import type { Handler } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import type { GlobalOptions } from "../runtime/options.ts";
import { manualOf } from "./drivers.ts";

export const run: Handler<GlobalOptions> = async ({ engine, terminal }, [driver = ""], { configDir }) => {
  const { directory } = engine.config;
  const starter = starterFor(await manualOf(engine, driver));
  try {
    const clash = findClash(engine.config, starter);
    if (clash) {
      const hint = `Name an empty directory with -c, and copy what you need from there.`;
      throw usageError(`${clash}, so nothing was written`, hint);
    }
    for (const { path, text } of starter.files) {
      await mkdir(dirname(join(directory, path)), { recursive: true });
      // Whatever holds a login is for its owner alone.
      const mode = /^(cloud\.pro|pillar\/device)/.test(path) ? 0o600 : 0o666;
      await writeFile(join(directory, path), text, { flag: "wx", mode });
    }
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    const hint = "Name a directory that you can write to with -c.";
    throw new DriverError("fatal", `Cannot write to ${directory}: ${describeError(error)}`, { hint });
  }

  const where = configDir === undefined ? [] : ["-c", shortPath(directory)];
  const next = ["spindrift", ...starter.next((path) => shortPath(join(directory, path))), ...where];
  const files = starter.files.map(({ path, blanks }) => ({ path, blanks }));
  const rows = files.map(({ path, blanks }) => [path, [blanks.join(", "), "yellow"] as const]);
  terminal.result({ directory, files }, (paint) =>
    [
      `Wrote these in ${directory}:`,
      table(paint, ["FILE", "TO FILL IN"], rows),
      `Then run: ${paint("bold", next.map(shellWord).join(" "))}`,
    ].join("\n\n"),
  );
  return EXIT.done;
};

/** A file that would be overwritten, or a setting that the new files would be merged with or override. */
function findClash(
  { directory, main, master, providers, profiles }: Config,
  starter: Starter,
): string | undefined {
  const { files, provider, profile, clashes } = starter;
  const existing = files.find(({ path }) => lstatSync(join(directory, path), { throwIfNoEntry: false }));
  if (existing) return `${shortPath(join(directory, existing.path))} exists`;
  if (provider && providers.has(provider)) return `There is a provider "${provider}" already`;
  if (profile && profiles.has(profile)) return `There is a profile "${profile}" already`;
  const key = clashes.find((name) => (main.values[name] ?? master.values[name]) !== undefined);
  if (key) return `The configuration in ${directory} sets "${key}"`;
  const usesSaltsPillar = !provider && Object.keys(master.values).length > 0;
  return usesSaltsPillar ? `The Salt master in ${directory} has a pillar of its own` : undefined;
}
