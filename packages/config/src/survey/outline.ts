// The shape of YAML that has not been rendered. Both branches of an `if` are there at once, so a parser would refuse it.
import { isConfigError } from "@spindrift/core";
import { type Node, textOf } from "../tree.ts";
import { readYaml } from "../yaml/read.ts";

/** `key: value`, or a list's item without a key. The keys in a list's items count as the list's own. */
export interface Entry {
  /** Of a block text, the line on which the text begins. */
  readonly line: number;
  readonly key?: string | undefined;
  readonly value?: string | undefined;
  readonly children: readonly Entry[];
}

const LINE = /^([ \t]*(?:-[ \t]+|-$)*)(?:("[^"]*"|'[^']*'|[^\s"'[{#](?:(?! #).)*?):(?:[ \t]+|$))?(.*)$/s;
/** A line is rarely this long unless it is data, such as a packed key. */
const LONGEST_LINE = 10_000;
const DEEPEST = 100;

export function outline(text: string): Entry[] {
  const lines = text
    .replaceAll("\u00a0", " ")
    .split("\n")
    .map((line) => line.slice(0, LONGEST_LINE).trimEnd());
  const top: Entry[] = [];
  const open: { column: number; children: Entry[] }[] = [];

  for (let index = 0; index < lines.length; index++) {
    const [, lead = "", key, written = ""] = LINE.exec(lines[index] ?? "") ?? [];
    const rest = written.replace(/^[&!]\S+\s*/, "");
    // A line that only prints something, such as a macro, has no indentation to go by.
    const isPrinted = /^…+$/.test(rest) && !lead.includes("-");
    if (key === undefined && (isPrinted || /^(#|$|---$)/.test(rest))) continue;
    while ((open.at(-1)?.column ?? -1) >= lead.length) open.pop();
    const siblings = open.at(-1)?.children ?? top;
    const line = index + 1;
    const name = key === undefined ? undefined : unquoted(key.trimEnd());
    if (rest === "" || rest.startsWith("#")) {
      const children: Entry[] = [];
      siblings.push({ line, key: name, children });
      if (open.length < DEEPEST) open.push({ column: lead.length, children });
      continue;
    }

    // A value runs on for as long as the lines are indented past its key, or its dash.
    const margin = key === undefined ? lead.lastIndexOf("-") : lead.length;
    const isFlow = /^[[{]/.test(rest);
    const isBlock = /^[|>][-+\d]*(\s+#.*)?$/.test(rest);
    const runsOn = (next: string): boolean =>
      next === "" ||
      (isFlow && /^\s*[\]}],?$/.test(next)) ||
      ((isFlow || isBlock || margin >= 0) && next.search(/\S/) > margin);
    const more: string[] = [];
    const isWhole = /^…+$/.test(rest);
    while (!isWhole && index + 1 < lines.length && runsOn(lines[index + 1] ?? ""))
      more.push(lines[++index] ?? "");

    if (isFlow) {
      const children = flowEntries([rest, ...more].join("\n"), line);
      if (name !== undefined) siblings.push({ line, key: name, children });
      else for (const child of children) siblings.push(child);
    } else if (isBlock) {
      const value = more.join(rest.startsWith(">") ? " \\\n" : "\n");
      siblings.push({ line: line + 1, key: name, value, children: [] });
    } else {
      const parts = [rest, ...more].map((part) => part.trim()).filter((part) => /^[^#]/.test(part));
      const children: Entry[] = [];
      siblings.push({ line, key: name, value: unquoted(parts.join(" ")), children });
      if (isWhole && open.length < DEEPEST) open.push({ column: lead.length, children });
    }
  }
  return top;
}

function unquoted(text: string): string {
  const [, double, single] =
    /^(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)')/.exec(text.slice(0, LONGEST_LINE)) ?? [];
  return (
    double?.replaceAll('\\"', '"') ?? single?.replaceAll("''", "'") ?? text.replace(/\s#.*/, "").trimEnd()
  );
}

function flowEntries(text: string, first: number): Entry[] {
  try {
    return entriesOf(readYaml(text, (line) => ({ file: "", line: first + line - 1 })).root);
  } catch (error) {
    if (!isConfigError(error)) throw error;
    // Jinja's branches have broken it. Its words still say which functions it names.
    return text.split("\n").flatMap((part, step) =>
      Array.from(part.matchAll(/([\w./*…-]+)["']?(:)?/g), ([, word, colon]) => ({
        line: first + step,
        ...(colon ? { key: word } : { value: word }),
        children: [],
      })),
    );
  }
}

/** The outline of what has been parsed. */
export function entriesOf(node: Node): Entry[] {
  const line = ({ at }: Node): number => at.line ?? 1;
  if (node.kind === "scalar") return [{ line: line(node), value: textOf(node), children: [] }];
  if (node.kind === "list") return node.items.flatMap(entriesOf);
  return Array.from(node.entries, ([key, item]) =>
    item.kind === "scalar"
      ? { line: line(item), key, value: textOf(item), children: [] }
      : { line: line(item), key, children: entriesOf(item) },
  );
}

/** Each entry at any depth, in the order written. */
export function descendants(entries: readonly Entry[]): Entry[] {
  return entries.flatMap((entry) => [entry, ...descendants(entry.children)]);
}

/** The entries that hold the values of these keys: themselves, or the items of their lists. */
export function valuesOf(entries: readonly Entry[], ...keys: string[]): Entry[] {
  return entries
    .filter(({ key }) => key !== undefined && keys.includes(key))
    .flatMap((entry) => (entry.value === undefined ? entry.children : [entry]));
}

/** A state as it is written. */
export interface WrittenState {
  /** Such as `pkg.installed`. */
  readonly name: string;
  readonly line: number;
  readonly args: readonly Entry[];
  /** Its `name` or `names`, or else its ID. */
  readonly subjects: readonly Entry[];
}

const STATE = /^\w+\.[\w…]+$/;

export function statesIn(top: readonly Entry[]): WrittenState[] {
  const ids = top.flatMap((id) =>
    id.key === "extend" ? id.children : id.key === "include" || id.key === "exclude" ? [] : [id],
  );
  return ids.flatMap((id) => {
    const state = (name: string, line: number, args: readonly Entry[]): WrittenState[] => {
      const named = valuesOf(args, "name", "names").map((each) => ({
        ...each,
        value: each.value ?? each.key,
      }));
      const subjects = named.length > 0 ? named : [{ line: id.line, value: id.key, children: [] }];
      return STATE.test(name) ? [{ name, line, args, subjects }] : [];
    };
    const found = id.children.flatMap(({ key, value, line, children }) => {
      if (key === undefined) return id.children.length === 1 ? state(value ?? "", line, []) : [];
      if (value !== undefined && !/^…+$/.test(value)) return [];
      if (key.includes(".")) return state(key, line, children);
      // Each branch of an `if` may give its own function. A lone printed item may be an argument.
      const funs = children.filter((each) => each.key === undefined && each.value !== undefined);
      const literal = funs.filter((each) => each.value !== "…");
      return (literal.length > 0 ? literal : funs.slice(0, 1)).flatMap((fun) =>
        state(`${key}.${fun.value}`, literal.length > 1 ? fun.line : line, children),
      );
    });
    return id.key !== undefined && id.value !== undefined
      ? [...state(id.value, id.line, []), ...found]
      : found;
  });
}

/** The functions that a `module.run` state calls, in its old spelling and its new one. */
export function functionsRunBy({ name, args, subjects }: WrittenState): WrittenState[] {
  if (name !== "module.run" && name !== "module.wait") return [];
  const listed = args.flatMap(({ key, value, line, children }) => {
    const fun = (key ?? value ?? "").replace(/:.*/, "");
    return STATE.test(fun) ? [{ name: fun, line, args: children, subjects: [] }] : [];
  });
  if (listed.length > 0) return listed;
  const own = args
    .filter(({ key }) => key !== "name" && key !== "names")
    .map((each) => ({ ...each, key: each.key?.replace(/^m_/, "") }));
  return subjects.flatMap(({ value = "", line }) =>
    STATE.test(value) ? [{ name: value, line, args: own, subjects: [] }] : [],
  );
}
