import { qualifiedName } from "@spindrift/core";
import type { EngineEvent, StepResult } from "@spindrift/engine";
import { STATUS_COLOURS, statusWord } from "./outcome.ts";
import { oneLine, printable } from "./style.ts";
import type { Terminal } from "./terminal.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

interface Display {
  show(event: EngineEvent): void;
  close?(): void;
}

/** Shows `work` as it goes: a live line for each machine on a terminal, and plain lines elsewhere. */
export async function withProgress<T>(terminal: Terminal, total: number, work: () => Promise<T>): Promise<T> {
  if (terminal.quiet || total === 0) return work();
  const live = process.stderr.isTTY && process.env.TERM !== "dumb";
  const display = live ? await liveLines(terminal, total) : plainLines(terminal);
  terminal.listeners.add(display.show);
  try {
    return await work();
  } finally {
    terminal.listeners.delete(display.show);
    display.close?.();
  }
}

function plainLines({ note, paintNotes: paint }: Terminal): Display {
  const latest = new Map<string, string>();
  const ending = (result: StepResult): string => paint(STATUS_COLOURS[result.status], statusWord(result));
  return {
    show(event) {
      if (event.type === "step-start") latest.set(event.step.key, "");
      if (event.type === "step-progress" && latest.get(event.step.key) !== event.message) {
        latest.set(event.step.key, event.message);
        note(printable(`${oneLine(qualifiedName(event.step))}: ${event.message}`));
      }
      if (event.type === "step-end" && latest.delete(event.result.key)) {
        note(`${oneLine(qualifiedName(event.result))}: ${ending(event.result)}`);
      }
    },
  };
}

async function liveLines(terminal: Terminal, total: number): Promise<Display> {
  const { createLogUpdate } = await import("log-update");
  const update = createLogUpdate(process.stderr, { showCursor: true });
  const paint = terminal.paintNotes;
  const active = new Map<string, { name: string; doing: string; since: number }>();
  let ended = 0;
  let failed = 0;

  function draw(): void {
    const { rows, columns } = process.stderr;
    const now = Date.now();
    const spinner = paint("cyan", SPINNER.charAt(Math.floor(now / FRAME_MS) % SPINNER.length));
    const shown = [...active.values()].slice(0, Math.max(1, (rows || 24) - 3));
    const width = Math.max(0, ...shown.map(({ name }) => name.length));
    const lines = shown.map(({ name, doing, since }) => {
      const elapsed = `${Math.floor((now - since) / 1000)} s`.padStart(5);
      return `${spinner} ${`${name.padEnd(width)}  ${elapsed}  ${doing}`.slice(0, (columns || 80) - 3)}`;
    });
    const failures = failed > 0 ? paint("red", `, ${failed} failed`) : "";
    update(
      [...lines, paint("dim", `${ended} of ${total} ended, ${active.size} under way`) + failures].join("\n"),
    );
  }

  const timer = setInterval(draw, FRAME_MS);
  terminal.divert(update.persist);
  return {
    show(event) {
      if (event.type === "step-start") {
        active.set(event.step.key, {
          name: oneLine(qualifiedName(event.step)),
          doing: event.step.action,
          since: Date.now(),
        });
      } else if (event.type === "step-progress") {
        const line = active.get(event.step.key);
        if (line) line.doing = printable(event.message).replace(/\s+/g, " ");
      } else if (event.type === "step-end" && active.delete(event.result.key)) {
        ended++;
        if (event.result.status === "failed") failed++;
      }
    },
    close() {
      clearInterval(timer);
      terminal.divert(undefined);
      update.clear();
      update.done();
    },
  };
}
