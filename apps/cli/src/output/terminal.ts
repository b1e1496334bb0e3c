import { dumpYaml } from "@spindrift/config";
import { type Diagnostic, formatPosition } from "@spindrift/core";
import type { EngineEvent } from "@spindrift/engine";
import { type Format, type LogLevel, shows } from "./choices.ts";
import { nested } from "./salt/nested.ts";
import { hang, type Paint, painter, printable, shortPath } from "./style.ts";
import { jsonOf, jsonText } from "./values.ts";

/** The result goes to standard output, as one document. Everything else goes to standard error. */
export interface Terminal extends Notes {
  readonly format: Format;
  /** For standard error. */
  readonly paintNotes: Paint;
  /** The log level hides progress and warnings. */
  readonly quiet: boolean;
  /** Prints the document in the chosen format; `table` means `forPeople`, or YAML without one. */
  result(document: object, forPeople?: (paint: Paint) => string): void;
}

/** What goes to standard error. */
interface Notes {
  note(text: string): void;
  diagnose(diagnostic: Diagnostic): void;
  warn(message: string, hint?: string): void;
  error(message: string, hint?: string): void;
  /** Prints the engine's log lines and diagnostics, and passes every event to the listeners. */
  report(event: EngineEvent): void;
  readonly listeners: Set<(event: EngineEvent) => void>;
  /** Sends notes through `write`, or back to standard error, so that they stay clear of live lines. */
  divert(write: ((text: string) => void) | undefined): void;
}

export interface TerminalOptions {
  readonly out: Format;
  readonly logLevel: LogLevel;
  /** Unset means: on a terminal, unless `NO_COLOR` is set. */
  readonly color?: boolean | undefined;
}

interface Stream {
  /** Whether it takes colour. Default: on a terminal, unless `NO_COLOR` is set. */
  readonly colour?: boolean;
  write(text: string): void;
}

/** Whose output this is: the process's own, or that of a proxy's client. */
export interface Streams {
  readonly stdout: Stream;
  readonly stderr: Stream;
  readonly cwd?: string;
}

/** A call prints its targets one after another as one document, which an end marker would cut short. */
const YAML_END = /\n(\.\.\.\n)?$/;

export function createTerminal(
  { out: format, logLevel, color }: TerminalOptions,
  { stdout, stderr, cwd }: Streams = { stdout: process.stdout, stderr: process.stderr },
): Terminal {
  const paint = painter(process.stdout, color ?? stdout.colour);
  const paintNotes = painter(process.stderr, color ?? stderr.colour);
  const quiet = !shows(logLevel, "warning");
  const notes = createNotes(stderr, diagnose, (level, message) => {
    if (shows(logLevel, level)) notes.note(paintNotes("dim", `${level}: ${printable(message)}`));
  });

  function diagnose({ severity, message, hint, at }: Diagnostic): void {
    if (severity === "warning" && quiet) return;
    const place = at
      ? `${paintNotes("bold", printable(formatPosition({ ...at, file: shortPath(at.file, cwd) })))}: `
      : "";
    const label = paintNotes(severity === "error" ? "red" : "yellow", severity);
    notes.note(`${place}${label}: ${hang(printable(hint ? `${message}\n${hint}` : message), 2)}`);
  }

  function render(document: object, forPeople?: (paint: Paint) => string): string {
    if (format === "table" && forPeople) return forPeople(paint);
    const data = jsonOf(document);
    if (format === "json") return jsonText(data, 2);
    return format === "nested" ? nested(paint, data) : dumpYaml(data).replace(YAML_END, "");
  }

  return {
    ...notes,
    format,
    paintNotes,
    quiet,
    result(document, forPeople) {
      const text = render(document, forPeople);
      if (text) stdout.write(`${text}\n`);
    },
  };
}

export function createNotes(
  stderr: Stream,
  diagnose: Notes["diagnose"],
  log: (level: "debug" | "info", message: string) => void,
): Notes {
  const listeners: Notes["listeners"] = new Set();
  let diverted: ((text: string) => void) | undefined;
  return {
    note: (text) => (diverted ? diverted(text) : stderr.write(`${text}\n`)),
    diagnose,
    warn: (message, hint) => diagnose({ severity: "warning", message, hint }),
    error: (message, hint) => diagnose({ severity: "error", message, hint }),
    report(event) {
      if (event.type === "diagnostic") diagnose(event.diagnostic);
      if (event.type === "log") {
        const message = event.target ? `${event.target}: ${event.message}` : event.message;
        if (event.level === "warn") diagnose({ severity: "warning", message });
        else log(event.level, message);
      }
      for (const listener of listeners) listener(event);
    },
    listeners,
    divert(write) {
      diverted = write;
    },
  };
}
