import { matchesGlob } from "@spindrift/config";
import { suggest, usageError } from "@spindrift/core";
import { COLUMNS, type Column } from "./choices.ts";
import { fieldOf, type Listed, STATE_COLOURS, textOf } from "./machines.ts";

export interface ListingFlags {
  readonly kind?: string;
  readonly filter?: readonly string[];
  readonly sort?: readonly string[];
  readonly columns?: readonly string[];
}

/** Filters and sorts. It checks the flags at once, so that a slip is reported before any provider is asked. */
export function arranger({
  filter = [],
  sort = [],
  kind,
}: ListingFlags): (machines: readonly Listed[]) => Listed[] {
  const tests = filter.map((written) => parseFilter(written, kind));
  const order = [...sort, "provider", "name", "id"].map((word) => ({
    column: columnNamed("--sort", word.replace(/^-/, ""), kind),
    direction: word.startsWith("-") ? -1 : 1,
  }));
  const collator = new Intl.Collator("en", { numeric: true });

  function compare(a: Listed, b: Listed): number {
    for (const { column, direction } of order) {
      const result = collator.compare(textOf(a, column), textOf(b, column));
      if (result !== 0) return result * direction;
    }
    return 0;
  }

  return (machines) => machines.filter((machine) => tests.every((passes) => passes(machine))).sort(compare);
}

export function columnNamed(flag: string, word: string, kind = "machine"): Column {
  const columns: readonly Column[] = kind === "machine" ? COLUMNS : ["name", "provider", "id", "driver"];
  const column = columns.find((name) => name.toLowerCase() === word.replace("_", "").toLowerCase());
  return column ?? refuse(`${flag}: there is no column "${word}"`, word, columns);
}

function checkStates(globs: readonly string[]): void {
  const states = Object.keys(STATE_COLOURS);
  const stray = globs.find((glob) => !states.some((state) => matchesGlob(state, glob)));
  if (stray !== undefined) refuse(`--filter: there is no state "${stray}"`, stray, states);
}

function refuse(message: string, word: string, known: readonly string[]): never {
  throw usageError(message, suggest(word, known) ?? `There are ${known.join(", ")}.`);
}

function parseFilter(written: string, kind: string | undefined): (machine: Listed) => boolean {
  const [, word, negated, globs = ""] = /^(\w+)(!?)=(.*)$/s.exec(written) ?? [];
  if (word === undefined) {
    throw usageError(
      `--filter: "${written}" is not COLUMN=GLOB or COLUMN!=GLOB`,
      "Try --filter state=running.",
    );
  }
  const column = columnNamed("--filter", word, kind);
  // A size such as "2 CPU, 2G" has a comma of its own.
  const patterns = [globs, ...globs.split(",")];
  if (column === "state") checkStates(globs.split(","));
  return (machine) => {
    const values = [fieldOf(machine, column)].flat();
    const matches = (value: string): boolean => patterns.some((pattern) => matchesGlob(value, pattern));
    return (values.length > 0 ? values : [""]).some(matches) !== Boolean(negated);
  };
}
