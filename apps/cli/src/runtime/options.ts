import { type Command, InvalidArgumentError, Option } from "commander";
import { FORMATS, LOG_LEVELS } from "../output/choices.ts";
import type { TerminalOptions } from "../output/terminal.ts";

export interface GlobalOptions extends TerminalOptions {
  readonly configDir?: string | undefined;
  /** A file, or `-` for standard input. Only some commands take it. */
  readonly data?: string | undefined;
}

export function addGlobalOptions(program: Command): Command {
  return program
    .option("-c, --config-dir <dir>", "the directory of providers and profiles")
    .addOption(new Option("--out <format>", "how to print the result").choices(FORMATS).default("table"))
    .option("-l, --log-level <level>", "debug, info, warning, error or quiet", logLevel, "warning")
    .option("--color", "colour even without a terminal")
    .option("--no-color", "no colour (as does NO_COLOR)");
}

/** Where a command's work is done, and how cautiously. */
export interface RunnerFlags {
  readonly temporal?: string;
  readonly detach?: boolean;
  readonly canary?: number;
  readonly batch?: string;
  readonly batchWait?: number;
  readonly maxFailures?: number;
}

export const temporalOption = (
  help = "have the workers of each site do it, through this Temporal server",
): Option => new Option("--temporal <address>", help);

export const dataOption = (): Option =>
  new Option(
    "--data <file>",
    "take more providers, profiles and maps from this file, or - for standard input",
  ).conflicts("temporal");

export function addRolloutOptions(command: Command, things: string): Command {
  return command
    .option("--canary <count>", `do this many ${things} first, and the rest only if they all succeed`, count)
    .option("-b, --batch <size>", `work on this many ${things} at a time, or a share such as 25%`)
    .option("--batch-wait <seconds>", "wait before giving a place in the batch to the next", seconds)
    .option("--max-failures <count>", "start nothing further once more than this many have failed", count)
    .addOption(temporalOption())
    .option("--detach", "with --temporal: print the run's id, and do not wait for it");
}

export function count(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

export function seconds(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a number of seconds.");
}

function logLevel(text: string): string {
  if (LOG_LEVELS.some((level) => level === text)) return text;
  throw new InvalidArgumentError("Use debug, info, warning, error or quiet.");
}
