// The commands that work on flash, which is where NAPALM keeps its candidates.
import type { Commands } from "../commands.ts";
import { md5, Rejection } from "../device.ts";
import { difference, editor, flatten, merged, render } from "../lines.ts";
import type { Tree } from "../tree.ts";
import { GRAMMAR, INDENT } from "./grammar.ts";
import { hasArchive, type Ios, replaceRunning, revert, startTimer, stopTimer } from "./state.ts";

export const INVALID = "% Invalid input detected at '^' marker.\n";
export const ARCHIVE_OFF = "%Please turn config archive on\n";
export const NO_TIMER = "%No Rollback Confirmed Change pending\n";

const SPACE = "\n7897796608 bytes total (6835294208 bytes free)\n";

function read({ flash }: Ios, file: string): string {
  const text = flash.get(file);
  if (text === undefined) throw new Rejection(`%Error opening flash:/${file} (No such file or directory)\n`);
  return text;
}

function write(ios: Ios, file: string, text: string): string {
  ios.flash.set(file, text);
  ios.staged.delete(file);
  return `${text.length} bytes copied in 0.010 secs\n`;
}

function remove(ios: Ios, file: string): string {
  ios.staged.delete(file);
  return ios.flash.delete(file) ? "" : `%Error deleting flash:/${file} (No such file or directory)\n`;
}

function directory(ios: Ios, file: string): string {
  const rows = (file ? [file] : [...ios.flash.keys()]).map(
    (name) => `  -rw-  ${read(ios, name).length}  ${name}\n`,
  );
  return `Directory of flash:/${file}\n\n${rows.join("")}${SPACE}`;
}

/** A file's lines, up to its `end`. */
export function linesOf(ios: Ios, file: string): string[] {
  const lines = read(ios, file).split(/\r?\n/);
  const end = lines.findIndex((line) => line.trim() === "end");
  return end < 0 ? lines : lines.slice(0, end);
}

/** Each line with the lines that it is indented under. */
function outlines(lines: readonly string[]): string[][] {
  const depth = (line: string): number => line.search(/\S/);
  let path: string[] = [];
  return lines
    .filter((line) => !/^\s*(!|exit$|$)/.test(line))
    .map((line) => {
      path = [...path.filter((parent) => depth(parent) < depth(line)), line];
      return path;
    });
}

/** Compares text, not meaning, as the device does: a `no` line or a bad line always shows. */
function incrementalDiff(ios: Ios, file: string, ignoreCase: string): string {
  const identity = (path: string[]): string =>
    path.map((line) => (ignoreCase ? line.toLowerCase() : line).trim()).join("\n");
  const present = new Set(outlines(flatten(ios.running.values(), INDENT)).map(identity));
  const listed = new Map<string, string>();
  for (const path of outlines(linesOf(ios, file))) {
    if (present.has(identity(path))) continue;
    for (const [index, line] of path.entries()) listed.set(identity(path.slice(0, index + 1)), line);
  }
  const verdict = listed.size === 0 ? "\n!No changes were found\n" : "";
  return `${["!List of Commands:", ...listed.values(), "end"].join("\n")}\n${verdict}`;
}

function parsed(ios: Ios, file: string): Tree {
  const lines = linesOf(ios, file);
  try {
    return merged(new Map(), GRAMMAR, lines);
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    throw new Rejection(
      `Failed to apply command ${error.culprit}\nThe original configuration has been successfully restored.\n`,
    );
  }
}

function contextualDiff(ios: Ios, file: string): string {
  const lines = difference(ios.running, parsed(ios, file), INDENT).map((line) => line.replace(/^ /, ""));
  return `!Contextual Config Diffs:\n${lines.join("\n") || "!No changes were found"}\n`;
}

/** Not atomic: the lines after a bad one are still applied. */
function merge(ios: Ios, file: string): string {
  const type = editor(ios.running, GRAMMAR);
  let complaints = "";
  for (const line of linesOf(ios, file)) {
    try {
      if (ios.chassis.traffic.rejects(line.trim())) throw new Rejection("Invalid input");
      type(line);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      complaints += `${line}\n^\n${INVALID}\n`;
    }
  }
  ios.staged.delete(file);
  if (!complaints) ios.chassis.traffic.counts.commits++;
  return `${complaints}${read(ios, file).length} bytes copied in 0.010 secs\n`;
}

function replace(ios: Ios, file: string, revertOptions: string, minutes: string): string {
  if (revertOptions && !hasArchive(ios)) return ARCHIVE_OFF;
  const tree = parsed(ios, file);
  if (minutes) startTimer(ios, Number(minutes));
  replaceRunning(ios, tree);
  if (ios.staged.delete(file)) ios.chassis.traffic.counts.commits++;
  return "Total number of passes: 1\nRollback Done\n";
}

function save(ios: Ios): string {
  ios.startup = structuredClone(ios.running);
  return "Building configuration...\n[OK]\n";
}

function endTimer(ios: Ios, verb: string): string {
  if (!ios.timer) return NO_TIMER;
  if (verb === "confirm") stopTimer(ios);
  else revert(ios);
  return "";
}

export const FILES: Commands<Ios, string> = [
  [/^dir(?: flash:\/?(\S*))?$/, directory],
  [/^more flash:\/?(\S+)$/, read],
  [
    /^verify \/md5 flash:\/?(\S+)$/,
    (ios, file) => `.Done!\nverify /md5 (flash:/${file}) = ${md5(read(ios, file))}\n`,
  ],
  [/^copy running-config flash:\/?(\S+)$/, (ios, file) => write(ios, file, render(ios.running, INDENT))],
  [/^delete \/force flash:\/?(\S+)$/, remove],
  [/^copy null: flash:\/?(\S+)$/, (ios, file) => write(ios, file, "")],
  [/^copy flash:\/?(\S+) running-config$/, merge],
  [/^(?:write(?: mem(?:ory)?)?|copy running-config startup-config)$/, save],
  [/^configure replace flash:\/?(\S+) force( revert(?: trigger error)?(?: timer (\d+))?)?$/, replace],
  [/^configure (confirm|revert now)$/, endTimer],
  [/^show archive config incremental-diffs flash:\/?(\S+)( ignorecase)?$/, incrementalDiff],
  [/^show archive config differences system:\/?running-config flash:\/?(\S+)$/, contextualDiff],
];
