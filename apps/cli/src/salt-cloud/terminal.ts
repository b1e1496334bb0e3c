import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Diagnostic, describeError, formatPosition, type JsonObject } from "@spindrift/core";
import { shows } from "../output/choices.ts";
import { render } from "../output/salt/outputters.ts";
import { painter, printable } from "../output/style.ts";
import type { Terminal } from "../output/terminal.ts";
import { jsonOf } from "../output/values.ts";
import { Refusal } from "./exit.ts";
import type { CloudOptions } from "./options.ts";

const COLOURS = { debug: "cyan", info: "green", warning: "yellow", error: "red" } as const;
type Kind = keyof typeof COLOURS;

function label(kind: Kind): string {
  return `[${kind.toUpperCase().padEnd(8)}]`;
}

/** A terminal that prints as salt-cloud does: its outputters, and its log lines. */
export function createConsole(options: CloudOptions): Terminal {
  const { log_level: level, log_file: logFile, output_file: outputFile } = options;
  const colour = options.force_color || (options.no_color ? false : undefined);
  const paint = painter(process.stdout, outputFile === undefined ? colour : options.force_color);
  const paintNotes = painter(process.stderr, colour);
  let diverted: ((text: string) => void) | undefined;
  // Found out now, and not once machines have been made.
  if (outputFile !== undefined) requireWritable("--out-file", outputFile, 0o666);
  if (logFile !== undefined) requireWritable("--log-file", logFile, 0o640);

  function note(text: string): void {
    if (diverted) diverted(text);
    else process.stderr.write(`${text}\n`);
  }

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
      note(`${label("warning")} ${logFile} cannot be written: ${describeError(error)}`);
    }
  }

  function log(kind: Kind, message: string): void {
    if (shows(level, kind)) note(`${paintNotes(COLOURS[kind], label(kind))} ${printable(message)}`);
    record(kind, message);
  }

  function diagnose({ severity, message, hint, at }: Diagnostic): void {
    const text = `${at ? `${formatPosition(at)}: ` : ""}${message}`;
    log(severity, hint ? `${text}${/[.!?]$/.test(text) ? "" : "."} ${hint}` : text);
  }

  return {
    format: "nested",
    paint,
    paintNotes,
    // Scripts and cron jobs expect silence when all goes well.
    quiet: !shows(level, process.stderr.isTTY ? "warning" : "info"),
    note,
    diagnose,
    result(document) {
      const text = render(options.output, jsonOf(document) as JsonObject, {
        paint,
        indent: options.output_indent,
        toFile: outputFile !== undefined,
      });
      if (outputFile !== undefined)
        writeFileSync(outputFile, `${text}\n`, { flag: options.output_file_append ? "a" : "w" });
      else if (text) process.stdout.write(`${text}\n`);
    },
    report(event) {
      if (event.type === "diagnostic") diagnose(event.diagnostic);
      if (event.type === "log")
        log(
          event.level === "warn" ? "warning" : event.level,
          event.target ? `${event.target}: ${event.message}` : event.message,
        );
      if (event.type === "step-progress") record("info", `${event.step.name}: ${event.message}`);
    },
    divert(write) {
      diverted = write;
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
