import { isJsonArray, isJsonObject, type Json, type JsonObject } from "@spindrift/core";
import { nested } from "../../output/nested.ts";
import { type Paint, printable } from "../../output/style.ts";
import { dumps, pformat, repr, str } from "./python.ts";
import { pyYaml } from "./yaml.ts";

interface Style {
  readonly paint: Paint;
  readonly indent: number | undefined;
}

type Outputter = (result: JsonObject, style: Style) => string;

const tree: Outputter = (result, { paint }) => nested(paint, result);

const txt: Outputter = (result) =>
  Object.entries(result)
    .flatMap(([key, value]) =>
      str(value)
        .split("\n")
        .map((line) => printable(`${key}: ${line}`)),
    )
    .join("\n");

const OUTPUTTERS = {
  nested: tree,
  // Salt takes this to mean "the usual one", and a Saltfile or main file often says it.
  highstate: tree,
  json: (result, { indent = 4 }) => dumps(result, indent < 0 ? undefined : indent),
  yaml: (result, { indent = 2 }) => pyYaml(result, indent),
  txt,
  text: txt,
  raw: (result) => repr(result),
  pprint: (result, { indent = 1 }) => pformat(result, indent < 0 ? 1 : indent),
  quiet: () => "",
  table: (result) => printable(tables(result, 0).join("\n")),
  newline_values_only: (result) => printable(Object.values(result).flat().map(str).join("\n")),
} satisfies Record<string, Outputter>;

export type OutputterName = keyof typeof OUTPUTTERS;

export const OUTPUTTER_NAMES = Object.keys(OUTPUTTERS) as OutputterName[];

export function render(name: OutputterName, result: JsonObject, style: Style): string {
  const outputter: Outputter = OUTPUTTERS[name];
  return outputter(result, style).trimEnd();
}

/** Salt's layout: keys as headings, and lists as grids. Salt leaves other values out; here they are shown. */
function tables(value: Json, depth: number): string[] {
  const indented = (lines: readonly string[]): string[] => lines.map((line) => " ".repeat(depth) + line);
  if (isJsonArray(value)) return indented(grid(value));
  if (!isJsonObject(value)) return indented(str(value).split("\n"));
  return Object.keys(value)
    .sort()
    .flatMap((key) => [...indented([`${key}:`, "----------"]), ...tables(value[key] ?? null, depth + 4)]);
}

function grid(items: readonly Json[]): string[] {
  const keys = items.every(isJsonObject) ? [...new Set(items.flatMap(Object.keys))].sort() : [];
  const title = (key: string): string =>
    key
      .replaceAll("_", " ")
      .toLowerCase()
      .replace(/\b\w/g, (letter) => letter.toUpperCase());
  const cells = (item: Json): readonly Json[] => {
    if (keys.length > 0 && isJsonObject(item)) return keys.map((key) => item[key] ?? "");
    return isJsonArray(item) ? item : [item];
  };
  const rows = [...(keys.length > 0 ? [keys.map(title)] : []), ...items.map((item) => cells(item).map(str))];
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  // As Python centres: a spare space goes to the left only in a column of odd width.
  const centred = (cell: string, width: number): string =>
    cell.padStart(Math.floor((width + cell.length + (width % 2)) / 2)).padEnd(width);
  const lines = rows.map(
    (row) => `| ${widths.map((width, at) => centred(row[at] ?? "", width)).join(" | ")} |`,
  );
  const rule = "-".repeat(lines[0]?.length ?? 0);
  return lines.length > 0 ? [rule, ...lines.flatMap((line) => [line, rule])] : [];
}
