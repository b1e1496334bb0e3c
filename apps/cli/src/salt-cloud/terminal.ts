import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Diagnostic, describeError, formatPosition, type JsonObject } from "@spindrift/core";
import { shows } from "../output/choices.ts";
import { render } from "../output/salt/outputters.ts";
import { painter, printable } from "../output/style.ts";
import { createNotes, type Terminal } from "../output/terminal.ts";
import { jsonOf } from "../output/values.ts";
import { Refusal } from "./exit.ts";
import type { CloudOptions } from "./options.ts";

const COLOURS = { debug: "cyan", info: "green", warning: "yellow", error: "red" } as const;
type Kind = keyof typeof COLOURS;

function label(kind: Kind): string {
  return `[${kind.toUpperCase().padEnd(8)}]`;
}

/** A diagnostic as Salt's log would have it, which shows the level itself. */
export function logLine({ message, hint, at }: Diagnostic): string {
  const text = `${at ? `${formatPosition(at)}: ` : ""}${message}`;
  return hint ? `${text}${/[.!?]$/.test(text) ? "" : "."} ${hint}` : text;
}

/** A terminal that prints as salt-cloud does: its outputters, and its log lines. */
export function createSaltTerminal(options: CloudOptions): Terminal {
  const { log_level: level, log_file: logFile, output_file: outputFile } = options;
  const colour = options.force_color || (options.no_color ? false : undefined);
  const paint = painter(process.stdout, outputFile === undefined ? colour : options.force_color);
  const paintNotes = painter(process.stderr, colour);
  const notes = createNotes(process.stderr, diagnose, log);
  notes.listeners.add((event) => {
    if (event.type === "step-progress") record("info", `${event.step.name}: ${event.message}`);
  });
  // Found out now, and not once machines have been made.
  if (outputFile !== undefined) requireWritable("--out-file", outputFile, 0o666);
  if (logFile !== undefined) requireWritable("--log-file", logFile, 0o640);

  function record(kind: Kind, message: string): void {
    if (logFile === undefined || !shows(options.log_level_logfile ?? level, kind)) return;
    const time = new Date().toISOString().replace("T", " ").replace(".", ",").slice(0, -1);
    try {
      appendFileSync(
        logFile,
        `${time} [spindrift.cloud]${label(kind)}[${process.pid}] ${printable(message)}\n`,
      );
    } catch (error) {
      // A full disk must not stop a create half way.
      notes.note(`${label("warning")} ${logFile} cannot be written: ${describeError(error)}`);
    }
  }

  function log(kind: Kind, message: string): void {
    if (shows(level, kind)) notes.note(`${paintNotes(COLOURS[kind], label(kind))} ${printable(message)}`);
    record(kind, message);
  }

  function diagnose(diagnostic: Diagnostic): void {
    log(diagnostic.severity, logLine(diagnostic));
  }

  return {
    ...notes,
    format: "nested",
    paintNotes,
    // Scripts and cron jobs expect silence when all goes well.
    quiet: !shows(level, process.stderr.isTTY ? "warning" : "info"),
    result(document) {
      const style = { paint, indent: options.output_indent, toFile: outputFile !== undefined };
      const text = render(options.output, jsonOf(document) as JsonObject, style);
      if (outputFile !== undefined)
        writeFileSync(outputFile, `${text}\n`, { flag: options.output_file_append ? "a" : "w" });
      else if (text) process.stdout.write(`${text}\n`);
    },
  };
}

function requireWritable(flag: string, path: string, mode: number): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, "", { mode });
  } catch (error) {
    throw new Refusal(`${flag}: ${path} cannot be written: ${describeError(error)}`);
  }
}
