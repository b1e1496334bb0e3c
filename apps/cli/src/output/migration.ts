// The part of `check` that is about a master's states, reactors and schedules.
import type { CheckReport } from "@spindrift/engine";
import { type Colour, oneLine, type Paint, plural, shortPath, wrapWords } from "./style.ts";

type Migration = CheckReport["migration"];
type Use = Migration["uses"][number];

const WIDTH = 100;
/** Of one group. What must change is always listed whole. */
const MOST_ROWS = 20;
const WIDEST_PLACE = 60;

const STATUSES: readonly (readonly [status: Use["status"], heading: string, colour: Colour])[] = [
  ["works", "Works as it is", "green"],
  ["setup", "Works after setup", "yellow"],
  ["change", "Must change", "red"],
];

const KINDS: Readonly<Record<Use["kind"], string>> = {
  state: "state",
  function: "function",
  runner: "runner",
  command: "command",
  python: "Python's",
  event: "event",
  roster: "roster",
  pillar: "pillar key",
  file: "writes",
  module: "custom module:",
};

export function usesText(paint: Paint, { uses, unread }: Migration): string[] {
  const sections = STATUSES.flatMap(([status, heading, colour]) => {
    const some = uses.filter((use) => use.status === status);
    const groups = [...grouped(some, ({ advice }) => advice)].map(([advice, group]) =>
      [...indented(advice, 2), ...capped(rowsOf(group), status === "change" ? Infinity : MOST_ROWS)].join(
        "\n",
      ),
    );
    const title = paint(colour, `${heading}: ${plural(some.length, "use")} of the cloud`);
    return some.length > 0 ? [`${title}\n${groups.join("\n\n")}`] : [];
  });
  const missed = unread.map(({ at, reason }) =>
    oneLine(`    ${shortPath(at.file)}${at.line === undefined ? "" : `:${at.line}`}: ${reason}`),
  );
  const title = paint("yellow", "Not searched for uses of the cloud");
  return [...sections, ...(missed.length > 0 ? [[title, ...capped(missed, MOST_ROWS)].join("\n")] : [])];
}

export function usesTotal({ uses }: Migration): string {
  if (uses.length === 0) return "";
  const count = (wanted: Use["status"]): number => uses.filter(({ status }) => status === wanted).length;
  return `${plural(uses.length, "use")} of the cloud: ${count("works")} ready, ${count("setup")} to set up, ${count("change")} to change.`;
}

export function stepsText(paint: Paint, { steps }: Migration): string {
  if (steps.length === 0) return "";
  const items = steps.flatMap(({ text, lines }, index) => [
    `  ${index + 1}. ${indented(text, 5).join("\n").trimStart()}`,
    ...lines.map((line) => `       ${paint("cyan", oneLine(line))}`),
  ]);
  return [paint("bold", "To do"), ...items].join("\n");
}

/** One row for each name in each file. */
function rowsOf(uses: readonly Use[]): string[] {
  const rows = [...grouped(uses, ({ at, kind, name }) => JSON.stringify([at.file, kind, name])).values()].map(
    (same) => {
      const [{ at, kind, name }] = same;
      const place = oneLine(`${shortPath(at.file)}:${same.map((use) => use.at.line).join(", ")}`);
      return { place, what: oneLine(`${KINDS[kind]} ${name}`) };
    },
  );
  const width = rows.reduce(
    (most, { place }) => (place.length > WIDEST_PLACE ? most : Math.max(most, place.length)),
    0,
  );
  return rows.map(({ place, what }) =>
    wrapWords(place, WIDTH)
      .map(
        (part, index, all) =>
          `${index === 0 ? "    " : "      "}${index === all.length - 1 ? `${part.padEnd(width)}  ${what}` : part}`,
      )
      .join("\n"),
  );
}

function capped(rows: readonly string[], most: number): readonly string[] {
  if (rows.length <= most + 1) return rows;
  return [...rows.slice(0, most), `    and ${rows.length - most} more rows, which --out json lists`];
}

function indented(text: string, margin: number): string[] {
  return wrapWords(oneLine(text), WIDTH - margin).map((line) => " ".repeat(margin) + line);
}

function grouped(uses: readonly Use[], keyOf: (use: Use) => string): Map<string, [Use, ...Use[]]> {
  const groups = new Map<string, [Use, ...Use[]]>();
  for (const use of uses) {
    const group = groups.get(keyOf(use));
    if (group) group.push(use);
    else groups.set(keyOf(use), [use]);
  }
  return groups;
}
