import { relative } from "node:path";
import { dumpYaml } from "@spindrift/config";
import { type Diagnostic, formatPosition } from "@spindrift/core";
import type { EngineEvent } from "@spindrift/engine";
import { LOG_LEVELS } from "../log-levels.ts";
import type { Format, GlobalOptions } from "../runtime/options.ts";
import { nested } from "./salt/nested.ts";
import { hang, type Paint, painter, printable } from "./style.ts";
import { jsonOf, jsonText } from "./values.ts";

/** The result goes to standard output, as one document. Everything else goes to standard error. */
export interface Terminal {
  readonly format: Format;
  /** For standard output. */
  readonly paint: Paint;
  /** For standard error. */
  readonly paintNotes: Paint;
  /** The log level hides progress and warnings. */
  readonly quiet: boolean;
  /** Prints the document in the chosen format; `table` means `forPeople`, or YAML without one. */
  result(document: object, forPeople?: (paint: Paint) => string): void;
  note(text: string): void;
  diagnose(diagnostic: Diagnostic): void;
  /** Prints the engine's log lines and diagnostics. */
  report(event: EngineEvent): void;
  /** Sends notes through `write`, or back to standard error, so that they stay clear of live lines. */
  divert(write: ((text: string) => void) | undefined): void;
}

interface Outlet {
  /** Whether it takes colour. Default: on a terminal, unless `NO_COLOR` is set. */
  readonly colour?: boolean;
  write(text: string): void;
}

/** Whose output this is: the process's own, or that of a proxy's client. */
export interface Screen {
  readonly stdout: Outlet;
  readonly stderr: Outlet;
  readonly cwd?: string;
}

const SEVERITY = { debug: 0, info: 1, warn: 2, error: 3 } as const;
/** A call prints its targets one after another as one document, which an end marker would cut short. */
const YAML_END = /\n(\.\.\.\n)?$/;

export function createTerminal(
  { out: format, logLevel, color }: GlobalOptions,
  { stdout, stderr, cwd }: Screen = { stdout: process.stdout, stderr: process.stderr },
): Terminal {
  const paint = painter(process.stdout, color ?? stdout.colour);
  const paintNotes = painter(process.stderr, color ?? stderr.colour);
  const threshold = SEVERITY[LOG_LEVELS[logLevel]];
  let diverted: ((text: string) => void) | undefined;

  function note(text: string): void {
    if (diverted) diverted(text);
    else stderr.write(`${text}\n`);
  }

  function diagnose({ severity, message, hint, at }: Diagnostic): void {
    if (severity === "warning" && threshold > SEVERITY.warn) return;
    const place = at
      ? `${paintNotes("bold", printable(formatPosition({ ...at, file: shortPath(at.file, cwd) })))}: `
      : "";
    const label = paintNotes(severity === "error" ? "red" : "yellow", severity);
    note(`${place}${label}: ${hang(printable(hint ? `${message}\n${hint}` : message), 2)}`);
  }

  function render(document: object, forPeople?: (paint: Paint) => string): string {
    if (format === "table" && forPeople) return forPeople(paint);
    const data = jsonOf(document);
    if (format === "json") return jsonText(data, 2);
    return format === "nested" ? nested(paint, data) : dumpYaml(data).replace(YAML_END, "");
  }

  return {
    format,
    paint,
    paintNotes,
    quiet: threshold > SEVERITY.warn,
    note,
    diagnose,
    result(document, forPeople) {
      const text = render(document, forPeople);
      if (text) stdout.write(`${text}\n`);
    },
    report(event) {
      if (event.type === "diagnostic") diagnose(event.diagnostic);
      if (event.type !== "log" || SEVERITY[event.level] < threshold) return;
      const message = event.target ? `${event.target}: ${event.message}` : event.message;
      if (event.level === "warn") diagnose({ severity: "warning", message });
      else note(paintNotes("dim", `${event.level}: ${printable(message)}`));
    },
    divert(write) {
      diverted = write;
    },
  };
}

/** Relative to the working directory, if it lies within it. */
export function shortPath(path: string, cwd = process.cwd()): string {
  const short = path.startsWith("/") ? relative(cwd, path) : path;
  return short.startsWith("..") || cwd === "/" ? path : short || ".";
}
