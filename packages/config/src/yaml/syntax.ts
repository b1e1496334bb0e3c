import { ConfigError, type Position } from "@spindrift/core";
import { type Event, parseEvents, YAMLException } from "js-yaml";
import { LIMITS } from "../limits.ts";

/** Turns a line and column of the text being read into a place in the user's file. */
export type Locate = (line: number, column: number | undefined) => Position;

export interface Parsed {
  /** What the events' offsets refer to. Its lines are those of the input, though some may be indented. */
  readonly text: string;
  readonly events: readonly Event[];
}

/** Throws a `ConfigError` that quotes nothing from the text, since any line may hold a secret. */
export function parseSyntax(text: string, locate: Locate): Parsed {
  try {
    return { text, events: parseEvents(text, { maxDepth: LIMITS.nesting }) };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const indented = error.reason === "deficient indentation" ? indentContinuations(text) : text;
    if (indented !== text) return parseSyntax(indented, locate);
    const lines = text.split("\n");
    const index = Math.min(error.mark?.line ?? 0, lines.length - 1);
    const { line = index, message, hint } = explain(error.reason, lines, index);
    const column = line === index && error.mark ? error.mark.column + 1 : undefined;
    throw new ConfigError([{ severity: "error", message, hint, at: locate(line + 1, column) }]);
  }
}

const BEFORE_VALUE = /^ *(?:- +)*(?:(?:"[^"]*"|'[^']*'|[^\s"'[{#][^#]*?):(?: +|$))?(?:[&!]\S* +)*/;

interface Opening {
  readonly line: number;
  /** Its last line. Undefined if it is never closed. */
  readonly end: number | undefined;
}

/** The quoted texts and bracketed collections that go on past their first line. */
function findOpenings(lines: readonly string[]): Opening[] {
  const openings: Opening[] = [];
  for (let line = 0; line < lines.length; line++) {
    const text = startOf(lines, line);
    const column = BEFORE_VALUE.exec(text)?.[0].length ?? 0;
    if (/[|>]/.test(text.charAt(column))) {
      const indent = /^ *(?:- +(?=.*: ))*/.exec(text)?.[0].length ?? 0;
      while (line + 1 < lines.length && indentOf(lines[line + 1] ?? "") > indent) line++;
    } else if (/["'[{]/.test(text.charAt(column))) {
      const end = findClose(lines, line, column);
      if (end !== line) openings.push({ line, end });
      line = end ?? lines.length;
    }
  }
  return openings;
}

/** Enough of a line to tell its form, so that no pattern has to work through a huge one. */
function startOf(lines: readonly string[], index: number): string {
  return (lines[index] ?? "").slice(0, 1000);
}

function indentOf(line: string): number {
  return line.trim() === "" ? Number.POSITIVE_INFINITY : line.search(/[^ ]/);
}

function findClose(lines: readonly string[], first: number, column: number): number | undefined {
  let depth = 0;
  let quote = "";
  let previous = ",";
  for (let line = first; line < lines.length; line++) {
    const text = lines[line] ?? "";
    for (let i = line === first ? column : 0; i < text.length; i++) {
      const char = text.charAt(i);
      if (quote) {
        if (quote === '"' ? char === "\\" : text.startsWith("''", i)) i++;
        else if (char === quote) quote = "";
      } else if (char === "#" && (i === 0 || text[i - 1] === " ")) break;
      else if (`"'`.includes(char) && "[{,:".includes(previous)) quote = char;
      else if ("[{".includes(char)) depth++;
      else if ("]}".includes(char)) depth--;
      if (char !== " ") previous = char;
      if (depth === 0 && !quote) return line;
    }
  }
  return undefined;
}

/** PyYAML lets a closing bracket, or the rest of a quoted text, start in any column. js-yaml does not. */
function indentContinuations(text: string): string {
  const lines = text.split("\n");
  let added = 0;
  for (const { line, end = line } of findOpenings(lines)) {
    const width = (lines[line] ?? "").search(/[^ -]/) + 1;
    added += width * (end - line);
    if (added > LIMITS.fileBytes) return text;
    for (let next = line + 1; next <= end; next++) {
      const rest = lines[next] ?? "";
      if (indentOf(rest) < width) lines[next] = " ".repeat(width) + rest.trimStart();
    }
  }
  return lines.join("\n");
}

interface Explanation {
  /** From 0, when the mistake is not on the line where the parser gave up. */
  readonly line?: number;
  readonly message: string;
  readonly hint: string;
}

function explain(reason: string, lines: readonly string[], index: number): Explanation {
  const current = startOf(lines, index);
  const before = lines.findLastIndex((line, i) => i < index && !/^\s*(#|$)/.test(line));
  const previous = startOf(lines, before);

  if (reason.startsWith("tab ") || /^ *\t/.test(current)) {
    return { message: "a tab is used for indentation", hint: "YAML is indented with spaces only." };
  }
  if (reason.startsWith("nesting")) {
    return { message: `values are nested more than ${LIMITS.nesting} deep`, hint: "Flatten them." };
  }
  if (/^(<{7}|={7}|>{7})/.test(current)) {
    return { message: "the file holds a merge conflict marker", hint: "Finish the merge." };
  }
  const fence = lines.findIndex((line) => line.startsWith("```"));
  if (fence !== -1) {
    return { line: fence, message: "the file holds a Markdown code fence", hint: "Remove the ``` lines." };
  }
  const open = findOpenings(lines).find(({ line, end = index }) => line <= index && index <= end);
  if (open) {
    const message = "the quote or bracket that opens here is not closed properly";
    return { line: open.line, message, hint: "Close it, and separate the items in brackets with commas." };
  }
  if (/\btag\b/i.test(reason) || reason.includes("alias") || reason.includes("anchor")) {
    return {
      message: "a value starts with !, & or *, which YAML reserves",
      hint: "Put the value in quotes.",
    };
  }
  for (const line of [index, before]) {
    if (/^ *[\w.-]+:[^\s:]/.test(startOf(lines, line))) {
      return { line, message: "there is no space after the colon", hint: "Write `key: value`." };
    }
  }
  if (/^ *- +[^:]+$/.test(previous) && indentOf(current) > indentOf(previous)) {
    const hint = "End the name with a colon, and indent its settings four spaces past the dash.";
    return { line: before, message: "this item has settings indented under it, but no colon", hint };
  }
  if (/^[ -]*[\w.-]+: +([@`%]|[^\s"'[{].*:( |$))/.test(current)) {
    const message = "an unquoted value holds a colon and a space, or starts with a reserved character";
    return { message, hint: "Put the value in quotes." };
  }
  if (/indentation|document separator/.test(reason)) {
    const hint = "Line it up with its neighbours, and check the line above for a missing colon.";
    return { message: "this line's indentation does not fit the lines above it", hint };
  }
  return {
    message: `this is not valid YAML: ${reason}`,
    hint: "Check the colons and quotes here and above.",
  };
}
