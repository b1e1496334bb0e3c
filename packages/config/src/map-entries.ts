import type { Position } from "@spindrift/core";
import { nameFault } from "./machines.ts";
import type { Report } from "./report.ts";
import { isNull, itemsOf, kindOf, type Mapping, mapping, type Node, textOf } from "./tree.ts";
import { faultIn } from "./unusable.ts";

/** One machine as a map writes it. */
export interface MapEntry {
  readonly name: string;
  readonly at: Position;
  /** Undefined if the entry is malformed, which has been reported. */
  readonly overrides: Mapping | undefined;
}

/** Settings that hold a mapping, and so would pass for a machine when indented too little. */
const NESTED_SETTINGS = /^(map_)?(minion|grains|master|tags?|script_env|file_map|create|clone)$/;
const OLD_SPELLING = /^map_(grains|minion|master|volumes|requires)$/;

/** The machines under one profile: a name, a list of names with or without settings, or a mapping by name. */
export function readEntries(group: Node, report: Report): MapEntry[] {
  if (group.kind === "mapping") return readMappingForm(group, report);
  return itemsOf(group).flatMap((item) => readItem(item, report) ?? []);
}

function readItem(item: Node, report: Report): MapEntry | undefined {
  const { at } = item;
  const [first, ...strays] = item.kind === "mapping" ? item.entries : [];
  if (first) {
    const entry = readNamed(first[0], first[1], report);
    for (const [key, node] of strays) reportLevelWithName(key, node, entry.name, report);
    return strays.length > 0 ? { ...entry, overrides: undefined } : entry;
  }
  const name = textOf(item);
  const fault = faultIn(name ?? "");
  if (fault) {
    report.error(`a machine's name cannot be used: ${fault.message}`, { at, hint: fault.hint });
    return undefined;
  }
  if (item.kind !== "scalar" || name === undefined) {
    report.error(`this item is ${kindOf(item)}, where a machine's name was expected`, {
      at,
      hint: "Write `- NAME`.",
    });
    return undefined;
  }
  // YAML joins the lines of a badly indented list into one text.
  if (item.bare && /[\s,;]|^[-–—•]/.test(name)) {
    const hint =
      "Give each machine a line of its own, as `- NAME`, with the dashes lined up. Quote a name that is meant so.";
    report.error("this is not one machine's name: it holds a space or separator, or starts with a dash", {
      at,
      hint,
    });
    return undefined;
  }
  return { name, at, overrides: checkName(name, !item.bare, at, report) ? mapping(at) : undefined };
}

function readMappingForm(group: Mapping, report: Report): MapEntry[] {
  const entries: MapEntry[] = [];
  let bareName: string | undefined;
  for (const [key, node] of group.entries) {
    const isSetting = node.kind === "mapping" ? NESTED_SETTINGS.test(key) : !isNull(node);
    if (bareName !== undefined && isSetting) {
      reportLevelWithName(key, node, bareName, report);
      continue;
    }
    entries.push(readNamed(key, node, report));
    bareName = isNull(node) ? key : undefined;
  }
  return entries;
}

function reportLevelWithName(key: string, { at }: Node, machine: string, report: Report): void {
  report.error(
    `"${key}" is indented level with the machine "${machine}", so it would be taken for a machine`,
    {
      at,
      key,
      hint: `Indent it further than "${machine}" to make it a setting, or give it a dash of its own.`,
    },
  );
}

/** What is more likely a slip than a name, unless it is quoted. */
function slipIn(name: string): ReturnType<typeof nameFault> {
  if (name === "None") {
    const hint = "Check the lookup that gives this name. Quote a name that is meant so.";
    return { message: `"None" is what a template prints when it finds nothing, so it is no name`, hint };
  }
  if (!/[*?[\]{}]/.test(name)) return undefined;
  const hint = "Write out each name, or make them with a Jinja loop. Quote a name that is meant so.";
  return { message: `"${name}" is a pattern or a range, and a map does not expand those`, hint };
}

function checkName(name: string, quoted: boolean, at: Position, report: Report): boolean {
  const fault = nameFault(name) ?? (quoted ? undefined : slipIn(name));
  if (fault) report.error(fault.message, { at, hint: fault.hint });
  return !fault;
}

function readNamed(key: string, node: Node, report: Report): MapEntry {
  const { at, keyText: name = key } = node;
  if (!checkName(name, node.keyQuoted === true, at, report)) return { name, at, overrides: undefined };
  if (node.kind === "mapping") return { name, at, overrides: readOverrides(node, report) };
  if (isNull(node)) return { name, at, overrides: mapping(at) };
  report.error(`"${name}" stands where a machine should, but holds ${kindOf(node)} instead of settings`, {
    at,
    key: name,
    hint: "A machine's settings are indented under its name, each as `key: value`, without dashes.",
  });
  return { name, at, overrides: undefined };
}

export function readOverrides(written: Mapping, report: Report): Mapping {
  report.survey(written, (key) => (/^(map_)?requires\b|^provider$/.test(key) ? "all" : "readers"));
  const entries = new Map<string, Node>();
  for (const [key, node] of written.entries) {
    const details = { at: node.at, key };
    const modern = OLD_SPELLING.exec(key)?.[1];
    if (modern) report.warn(`"${key}" is an old spelling`, { ...details, hint: `Rename it to "${modern}".` });
    if (modern && written.entries.has(modern)) {
      report.error(`"${key}" and "${modern}" are the same setting`, { ...details, hint: "Keep only one." });
    }
    if (key === "extends" || key === "driver" || key === "profile") {
      const hint = "List the machine under another profile, or set its provider.";
      report.warn(`"${key}" has no effect in a map`, { ...details, hint });
    } else entries.set(modern ?? key, node);
  }
  return { ...written, entries };
}
