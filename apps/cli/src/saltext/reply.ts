// What `spindrift saltext` prints: one line of JSON, with the result and all that is for Salt's log.
import type { Json } from "@spindrift/core";
import { painter, printable } from "../output/style.ts";
import { createNotes, type Terminal } from "../output/terminal.ts";
import { jsonOf, jsonText } from "../output/values.ts";
import type { CloudContext } from "../salt-cloud/mode.ts";
import { logLine } from "../salt-cloud/terminal.ts";
import type { Request } from "./request.ts";

/** With no `result`, Salt raises the errors. With one, a failure only sets the job's exit code. */
export interface Answer {
  readonly ok: boolean;
  readonly result?: Json | undefined;
}

export interface SaltContext extends CloudContext {
  /** Every error so far. */
  errors(): string;
}

export type SaltFunction = (context: SaltContext, request: Request) => Promise<Answer>;

export interface Reply {
  readonly terminal: Terminal;
  errors(): string;
  print(answer: Answer): void;
}

export function createReply(): Reply {
  const log: { level: "info" | "warning" | "error"; message: string }[] = [];
  const inform = (message: string): void =>
    void log.push({ level: "info", message: printable(message.trimEnd()) });
  const notes = createNotes(
    { write: inform },
    (diagnostic) => void log.push({ level: diagnostic.severity, message: printable(logLine(diagnostic)) }),
    (level, message) => level === "info" && inform(message),
  );
  const errors = (): string =>
    [...new Set(log.filter(({ level }) => level === "error").map(({ message }) => message))].join("\n");
  const write = (document: object): void =>
    void process.stdout.write(`\n${jsonText(jsonOf(document), "compact")}\n`);

  return {
    terminal: {
      ...notes,
      format: "json",
      paintNotes: painter(process.stderr, false),
      quiet: false,
      result: write,
    },
    errors,
    print({ ok, result }) {
      const error =
        result === undefined ? errors() || "spindrift was stopped. Run this again to finish." : null;
      // Salt shows these with the result.
      write({ ok, result: result ?? null, error, log: log.filter(({ level }) => level !== "error") });
    },
  };
}
