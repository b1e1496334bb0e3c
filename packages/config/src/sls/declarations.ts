import type { Position } from "@spindrift/core";
import type { Report } from "../report.ts";
import { isNull, kindOf, type Node, textOf } from "../tree.ts";
import type { SlsRef } from "./roots.ts";

/** One state under one ID, as written. */
export interface Declaration {
  readonly id: string;
  readonly sls: string;
  readonly env: string;
  readonly module: string;
  /** An `extend` may leave it out. */
  readonly fun: string | undefined;
  readonly args: ReadonlyMap<string, Node>;
  /** Further arguments, from the states that it names under `use`. */
  readonly borrowed?: ReadonlyMap<string, Node> | undefined;
  readonly at: Position;
}

const SHAPE = "Write the ID, then `module.function:` under it, then `- argument: value` lines under that.";

/** Reads `id: module.fun`, `id: {module.fun: [args]}` and `id: {module: [fun, args]}`. */
export function readDeclarations(
  key: string,
  body: Node,
  { sls, env }: SlsRef,
  report: Report,
): Declaration[] {
  const id = body.keyText ?? key;
  const short = textOf(body);
  if (body.kind !== "mapping" && !short?.includes(".")) {
    report.error(`ID "${id}" is ${kindOf(body)}, where a state was expected`, { at: body.at, hint: SHAPE });
    return [];
  }
  const states: Iterable<readonly [string, Node]> =
    body.kind === "mapping" ? body.entries : [[short ?? "", { kind: "list", at: body.at, items: [] }]];

  const declarations = new Map<string, Declaration>();
  for (const [written, list] of states) {
    const { at } = list;
    const [module = "", ...dotted] = written.split(".");
    if (list.kind !== "list" && !isNull(list)) {
      report.error(`the arguments of ${written} in "${id}" are ${kindOf(list)}, not a list`, {
        at,
        hint: SHAPE,
      });
    } else if (declarations.has(module)) {
      report.error(`ID "${id}" has more than one ${module} state`, {
        at,
        hint: "Give each an ID of its own.",
      });
    } else {
      const { funs, args } = readArguments(id, list.kind === "list" ? list.items : [], report);
      const [fun, extra] = dotted.length > 0 ? [dotted.join("."), ...funs] : funs;
      if (extra !== undefined) {
        const hint = "An argument needs a colon and a space after its name.";
        report.error(`"${id}" has an item that is neither its function nor \`name: value\``, { at, hint });
      }
      declarations.set(module, { id, sls, env, module, fun, args, at });
    }
  }
  return [...declarations.values()];
}

/** One item may hold several arguments, but after a requisite or a bare key they lack an indent. */
function wantsChildren(key: string, value: Node): boolean {
  return (
    /^(require|watch|onchanges|prereq)$/.test(key) ||
    (value.kind === "scalar" && isNull(value) && !value.bare)
  );
}

function readArguments(
  id: string,
  items: readonly Node[],
  report: Report,
): { funs: string[]; args: Map<string, Node> } {
  const funs: string[] = [];
  const args = new Map<string, Node>();
  for (const item of items.filter((each) => !isNull(each))) {
    if (item.kind !== "mapping") {
      funs.push(textOf(item) ?? "");
      continue;
    }
    const [first, second] = item.entries;
    if (first && second && wantsChildren(...first)) {
      const hint = `Start it with "- ", or if it belongs to "${first[0]}", indent it by two more spaces.`;
      report.error(`"${second[0]}" shares a list item with "${first[0]}" in "${id}"`, {
        at: second[1].at,
        hint,
      });
      continue;
    }
    for (const [key, value] of item.entries) {
      const earlier = args.get(key);
      if (earlier) {
        const message = `"${key}" is repeated in "${id}", and replaces the one on line ${earlier.at.line}`;
        report.warn(message, { at: value.at, hint: "Join the two." });
      }
      args.set(key, value);
    }
  }
  return { funs, args };
}
