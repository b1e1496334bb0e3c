import type { Json, JsonObject } from "@spindrift/core";
import * as z from "zod";
import { type Colour, hang, type Paint, printable, wrapWords } from "../style.ts";
import { nested, pythonScalar } from "./nested.ts";

export interface StateStyle {
  /** `full`, `terse`, `mixed` or `changes`. With `_id` after it, the ID stands in for the name. */
  readonly mode: string;
  /** False hides the states that needed no change. */
  readonly verbose: boolean;
}

const stateResult = z.object({
  // `module.run` gives a list of its functions here.
  name: z.string().optional().catch(undefined),
  __id__: z.string(),
  __run_num__: z.number(),
  result: z.boolean().nullable(),
  comment: z.string(),
  changes: z.custom<JsonObject>(),
  start_time: z.string(),
  duration: z.number(),
  warnings: z.array(z.string()).optional(),
});
type State = z.output<typeof stateResult> & {
  readonly name: string;
  readonly fun: string;
  readonly changed: boolean;
};

const VALUE_COLUMN = 14;

/** Salt's `highstate` outputter. */
export function highstate(paint: Paint, target: string, results: Json, style: StateStyle): string {
  const states = Object.entries(z.record(z.string(), stateResult).parse(results))
    .map(([tag, state]): State => {
      const parts = tag.split("_|-");
      return {
        ...state,
        name: state.name ?? parts[2] ?? "",
        fun: `${parts[0]}.${parts.at(-1)}`,
        changed: Object.keys(state.changes).length > 0,
      };
    })
    .sort((a, b) => a.__run_num__ - b.__run_num__);
  const shown = states.filter((state) => style.verbose || !isClean(state));
  const worst = states.find(({ result }) => result === false) ?? states.find(({ result }) => result === null);
  return [
    paint(worst ? colourOf(worst) : "green", `${printable(target)}:`),
    ...shown.map((state) => describe(paint, state, style.mode)),
    "",
    ...summary(paint, printable(target), states),
  ].join("\n");
}

function isClean({ result, changed }: State): boolean {
  return result === true && !changed;
}

function colourOf({ result, changed }: State): Colour {
  if (result === true) return changed ? "cyan" : "green";
  return result === null ? "yellow" : "red";
}

function describe(paint: Paint, state: State, mode: string): string {
  const { __id__: id, fun, result, changed, start_time: started } = state;
  const name = mode.endsWith("_id") ? id : state.name;
  const duration = `${Number.isInteger(state.duration) ? state.duration.toFixed(1) : state.duration} ms`;
  const tint = (text: string): string => paint(colourOf(state), printable(text));
  const warnings = state.warnings ? [paint("red", printable(warningsOf(state.warnings)))] : [];

  const terse =
    mode.startsWith("terse") ||
    (mode.startsWith("mixed") && result !== false) ||
    (mode.startsWith("changes") && isClean(state));
  if (terse) {
    const outcome = { true: changed ? "Changed" : "Clean", false: "Failed", null: "Differs" }[`${result}`];
    const line = `  Name: ${name} - Function: ${fun} - Result: ${outcome} - Started: ${started} - Duration: ${duration}`;
    return [tint(line), ...warnings].join("\n");
  }
  const field = (label: string, value: string): string =>
    tint(`${label}: `.padStart(VALUE_COLUMN) + hang(value, VALUE_COLUMN));
  return [
    tint("----------"),
    field("ID", id),
    field("Function", fun),
    ...(name === id ? [] : [field("Name", name)]),
    field("Result", pythonScalar(result)),
    field("Comment", state.comment.trim()),
    field("Started", started),
    field("Duration", duration),
    field("Changes", "  "),
    ...(changed ? [nested(paint, state.changes, VALUE_COLUMN)] : []),
    ...warnings,
  ].join("\n");
}

/** One paragraph, 80 columns wide. */
function warningsOf(warnings: readonly string[]): string {
  return (
    "Warnings: ".padStart(VALUE_COLUMN) +
    hang(wrapWords(warnings.join(" "), 80 - VALUE_COLUMN).join("\n"), VALUE_COLUMN)
  );
}

function summary(paint: Paint, target: string, states: readonly State[]): string[] {
  const count = (wanted: boolean | null): number => states.filter(({ result }) => result === wanted).length;
  const [succeeded, predicted, failed] = [count(true), count(null), count(false)];
  const changed = states.filter((state) => state.changed).length;
  const warned = states.filter(({ warnings }) => warnings).length;
  const digits = states.length === 0 ? 0 : String(Math.max(succeeded, predicted, failed, warned)).length;
  const width = "Succeeded: ".length + digits;
  const row = (label: string, value: number): string =>
    `${label}: ${String(value).padStart(width - label.length - 2)}`;
  const notes = [
    ...(predicted > 0 ? [paint("yellow", `unchanged=${predicted}`)] : []),
    ...(changed > 0 ? [paint("green", `changed=${changed}`)] : []),
  ];
  const totalMs = states.reduce((sum, { duration }) => sum + duration, 0);
  const [total, unit] = totalMs > 999 ? [totalMs / 1000, "s"] : [totalMs, "ms"];
  const rule = paint("cyan", "-".repeat(width));
  return [
    paint("cyan", `Summary for ${target}`),
    rule,
    paint("green", row("Succeeded", succeeded + predicted)) +
      (notes.length > 0 ? ` (${notes.join(", ")})` : ""),
    paint(failed > 0 ? "red" : "cyan", row("Failed", failed)),
    ...(warned > 0 ? [paint("red", row("Warnings", warned))] : []),
    rule,
    paint("cyan", `Total states run: ${String(states.length).padStart(width - 7)}`),
    paint("cyan", `Total run time: ${total.toFixed(3).padStart(width - 5)} ${unit}`),
  ];
}
