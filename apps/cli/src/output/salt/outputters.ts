import { isJsonArray, isJsonObject, type Json, type JsonObject, membersOf } from "@spindrift/core";
import { oneLine, type Paint, printable } from "../style.ts";
import { type Item, jsonText, sortedMembers } from "../values.ts";
import { nested } from "./nested.ts";
import { pformat, repr, str } from "./python.ts";
import { pyYaml } from "./yaml.ts";

interface Style {
  readonly paint: Paint;
  readonly indent: number | undefined;
  /** No terminal is there to obey control characters, so plain text keeps them. */
  readonly toFile?: boolean;
}

type Outputter = (result: JsonObject, style: Style) => string;

const tree: Outputter = (result, { paint }) => nested(paint, result);

const plainText = (lines: readonly string[], { toFile }: Style): string =>
  toFile ? lines.join("\n") : printable(lines.join("\n"));

const txt: Outputter = (result, style) =>
  plainText(
    membersOf(result).flatMap((member) =>
      str(member)
        .split("\n")
        .map((line) => `${oneLine(String(member.key))}: ${line}`),
    ),
    style,
  );

const valuesOnly: Outputter = (result, style) =>
  plainText(
    membersOf(result)
      .flatMap((member) => (isJsonArray(member.value) ? membersOf(member.value) : member))
      .map(str),
    style,
  );

const OUTPUTTERS = {
  nested: tree,
  // Salt takes this to mean "the usual one", and a Saltfile or main file often says it.
  highstate: tree,
  json: (result, { indent = 4 }) => jsonText(result, indent < 0 ? "spaced" : indent),
  yaml: (result, { indent = 2 }) => pyYaml(result, indent),
  txt,
  text: txt,
  raw: (result) => repr({ value: result }),
  pprint: (result, { indent = 1 }) => pformat({ value: result }, indent < 0 ? 1 : indent),
  quiet: () => "",
  table: (result) => printable(tables({ value: result }, 0).join("\n")),
  newline_values_only: valuesOnly,
} satisfies Record<string, Outputter>;

type OutputterName = keyof typeof OUTPUTTERS;

export const OUTPUTTER_NAMES = Object.keys(OUTPUTTERS) as OutputterName[];

export function render(name: OutputterName, result: JsonObject, style: Style): string {
  const outputter: Outputter = OUTPUTTERS[name];
  return outputter(result, style).trimEnd();
}

/** Salt's layout: keys as headings, and lists as grids. Salt leaves other values out; here they are shown. */
function tables(item: Item, depth: number): string[] {
  const { value } = item;
  const indented = (lines: readonly string[]): string[] => lines.map((line) => " ".repeat(depth) + line);
  if (isJsonArray(value)) return indented(grid(value));
  if (!isJsonObject(value)) return indented(str(item).split("\n"));
  return sortedMembers(value).flatMap((member) => [
    ...indented([`${oneLine(String(member.key))}:`, "----------"]),
    ...tables(member, depth + 4),
  ]);
}

function grid(items: readonly Json[]): string[] {
  const keys = items.every(isJsonObject) ? [...new Set(items.flatMap(Object.keys))].sort() : [];
  const title = (key: string): string =>
    key
      .replaceAll("_", " ")
      .toLowerCase()
      .replace(/\b\w/g, (letter) => letter.toUpperCase());
  const cells = (item: Item): readonly Item[] => {
    const { value } = item;
    if (keys.length === 0 || !isJsonObject(value)) return isJsonArray(value) ? membersOf(value) : [item];
    const members = new Map(membersOf(value).map((member) => [String(member.key), member]));
    return keys.map((key) => ({ ...members.get(key), value: value[key] ?? "" }));
  };
  const rows = [
    ...(keys.length > 0 ? [keys.map(title)] : []),
    ...membersOf(items).map((item) => cells(item).map(str)),
  ].map((row) => row.map(oneLine));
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
