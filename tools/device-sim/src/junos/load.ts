// Reads configuration text into a tree. A list entry's key is `keyword name`, and a leaf's line is `keyword value`.
import { Rejection } from "../device.ts";
import { put, type Tree } from "../tree.ts";
import { IMPLIED, SCHEMA, type Schema } from "./schema.ts";

const TOKEN = /"(?:\\.|[^"\\])*"|\/\*[\s\S]*?\*\/|#.*|[{};"]|[^\s{};"]+/g;

const tokens = (text: string): string[] =>
  (text.match(TOKEN) ?? []).filter((token) => !/^(#|\/\*)/.test(token));

function unquoted(token: string): string {
  if (/^[{};"]$/.test(token)) throw new Rejection("syntax error", token);
  return token.startsWith('"') ? token.slice(1, -1).replace(/\\(["\\])/g, "$1") : token;
}

/** Takes the next keyword off `words`, with its name or value if there is one. */
function takeStatement(schema: Schema, parent: string, words: string[]) {
  const word = IMPLIED[parent] ?? words.shift() ?? "";
  const keyword = Object.hasOwn(schema, word) ? schema[word] : undefined;
  if (!keyword) throw new Rejection("syntax error", word);
  const pattern = keyword.name ?? keyword.value;
  const argument = pattern && words.shift();
  if (argument !== undefined && !pattern?.test(argument)) throw new Rejection("invalid value", argument);
  const line = argument === undefined ? word : `${word} ${argument}`;
  const incomplete = pattern !== undefined && argument === undefined;
  return { word, line, incomplete, key: keyword.name ? line : word, inner: keyword.children };
}

function set(tree: Tree, words: string[], schema = SCHEMA, parent = ""): void {
  while (words.length > 0) {
    const { word, key, line, incomplete, inner } = takeStatement(schema, parent, words);
    if (incomplete) throw new Rejection("syntax error, expecting <data>", word);
    const { children } = put(tree, key, line);
    if (inner) set(children, words, inner, word);
  }
}

/** Says whether anything was there. A group that it leaves empty goes too. */
function remove(tree: Tree, words: string[], schema = SCHEMA, parent = ""): boolean {
  const { word, key, incomplete, inner } = takeStatement(schema, parent, words);
  if (words.length === 0) {
    const doomed = [...tree.keys()].filter(
      (other) => other === key || (incomplete && other.startsWith(`${word} `)),
    );
    return doomed.filter((other) => tree.delete(other)).length > 0;
  }
  const children = tree.get(key)?.children ?? new Map();
  const found = remove(children, words, inner ?? {}, word);
  if (key === word && children.size === 0) tree.delete(key);
  return found;
}

/** Applies `set` and `delete` commands, and gives the warnings. */
export function loadCommands(tree: Tree, text: string): Rejection[] {
  const warnings: Rejection[] = [];
  let level: string[] = [];
  for (const line of text.split("\n")) {
    const [verb, ...words] = tokens(line).map(unquoted);
    const path = [...level, ...words];
    if (verb === "set") set(tree, path);
    else if (verb === "edit") level = path;
    else if (verb === "top") level = [];
    // Nothing is ever inactive, so it only has to exist.
    else if (verb === "activate" && remove(structuredClone(tree), path)) continue;
    else if (verb === "delete") {
      if (!remove(tree, path)) warnings.push(new Rejection("statement not found", words.at(-1)));
    } else if (verb !== undefined) throw new Rejection("unknown command", verb);
  }
  return warnings;
}

/** Applies text in braces, with its `replace:` and `delete:` tags. */
export function loadBraces(tree: Tree, text: string): void {
  const levels: string[][] = [];
  let words: string[] = [];
  for (const token of tokens(text)) {
    if (token === "}") {
      if (words.length > 0 || !levels.pop()) throw new Rejection("syntax error", token);
    } else if (token === "{" || token === ";") {
      const label = /^(replace|delete):$/.test(words[0] ?? "") ? words.shift() : undefined;
      const path = [...levels.flat(), ...words];
      if (label) remove(tree, [...path]);
      if (label !== "delete:") set(tree, path);
      if (token === "{") levels.push(words);
      words = [];
    } else words.push(unquoted(token));
  }
  if (levels.length > 0 || words.length > 0) throw new Rejection("syntax error", words[0]);
}

/** For text in either form. */
export function loadText(tree: Tree, text: string): void {
  if (/^\s*(set|delete|edit) /.test(text)) loadCommands(tree, text);
  else loadBraces(tree, text);
}
