import { missingFrom, type Statement, shared, type Tree } from "../tree.ts";
import { IMPLIED } from "./schema.ts";
import { type Element, escapeXml, fields, tag } from "./xml.ts";

function split(line: string): [keyword: string, argument: string | undefined] {
  const space = line.indexOf(" ");
  return space < 0 ? [line, undefined] : [line.slice(0, space), line.slice(space + 1)];
}

function written(line: string): string {
  const [keyword, argument] = split(line);
  if (argument === undefined) return keyword;
  const word = /^[\w./:-]+$/.test(argument) ? argument : `"${argument.replace(/["\\]/g, "\\$&")}"`;
  return Object.values(IMPLIED).includes(keyword) ? word : `${keyword} ${word}`;
}

export function braceLines(statements: Iterable<Statement>): string[] {
  return [...statements].flatMap(({ line, children }) =>
    children.size === 0
      ? [`${written(line)};`]
      : [`${written(line)} {`, ...braceLines(children.values()).map((inner) => `    ${inner}`), "}"],
  );
}

export const asText = (tree: Tree): string => `${braceLines(tree.values()).join("\n")}\n`;

function commandLines(tree: Tree, prefix: string): string[] {
  return [...tree.values()].flatMap(({ line, children }) => {
    const command = `${prefix} ${written(line)}`;
    return children.size === 0 ? [command] : commandLines(children, command);
  });
}

export const asCommands = (tree: Tree): string => `${commandLines(tree, "set").join("\n")}\n`;

/** The statements that the filter names. An element of the filter with no children takes everything below it. */
export function asXml(tree: Tree, filter: readonly Element[] = []): string {
  const elements = [...tree].map(([key, { line, children }]) => {
    const [keyword, argument] = split(line);
    const wanted = filter.find(({ name }) => name === keyword);
    if (filter.length > 0 && !wanted) return "";
    if (key !== line) return tag(keyword, escapeXml(argument ?? ""));
    return tag(keyword, fields({ name: argument }), asXml(children, wanted?.children));
  });
  return elements.join("");
}

/** As `show | compare` gives it. */
export function comparison(before: Tree, after: Tree, path: readonly string[] = []): string[] {
  const own = [
    ...braceLines(missingFrom(after, before)).map((line) => `-   ${line}`),
    ...braceLines(missingFrom(before, after)).map((line) => `+   ${line}`),
  ];
  return [
    ...(own.length > 0 ? [`[${["edit", ...path].join(" ")}]`, ...own] : []),
    ...shared(before, after).flatMap(([line, old, current]) =>
      comparison(old, current, [...path, written(line)]),
    ),
  ];
}
