import { type Json, type Part, qualifiedName } from "@spindrift/core";
import type {
  Action,
  Plan,
  PlanGap,
  PlannedChange,
  ProviderGap,
  Source,
  Step,
  StepRef,
} from "@spindrift/engine";
import stringWidth from "string-width";
import { type Colour, hang, oneLine, type Paint, printable, shortPath, wrap } from "./style.ts";
import type { Terminal } from "./terminal.ts";

const LOOKS: Readonly<Record<Action, { sign: string; colour: Colour; counted: string }>> = {
  create: { sign: "+", colour: "green", counted: "to create" },
  finish: { sign: "+", colour: "green", counted: "to finish" },
  update: { sign: "~", colour: "yellow", counted: "to update" },
  replace: { sign: "±", colour: "magenta", counted: "to replace" },
  destroy: { sign: "-", colour: "red", counted: "to destroy" },
  discard: { sign: "-", colour: "red", counted: "to clear up" },
  hold: { sign: "?", colour: "cyan", counted: "waiting for a flag" },
  blocked: { sign: "!", colour: "red", counted: "blocked" },
  none: { sign: "=", colour: "dim", counted: "unchanged" },
};

const MARGIN = 6;
const LINE_WIDTH = 100;
/** What is agreed to must be seen: two lists of keys or disks may differ only at their ends. */
const LONGEST_VALUE = 4000;

export function planText(paint: Paint, plan: Plan): string {
  const shown = plan.steps.filter(({ action, reason }) => action !== "none" || reason);
  const width = shown.reduce(
    (widest, step) => Math.max(widest, stringWidth(oneLine(qualifiedName(step)))),
    0,
  );
  const names = new Map(plan.steps.map((step) => [step.key, qualifiedName(step)]));
  const blocks = shown.map((step, index) => {
    const after = step.after
      .flatMap((key) => names.get(key) ?? [])
      .filter((name) => name !== qualifiedName(step));
    const lines = [headline(paint, step, width, after), ...details(paint, step, shown[index - 1])];
    return hang(lines.join("\n"), MARGIN);
  });
  const top = [heading(plan), ...providerLines(paint, plan)].join("\n");
  const text = [top, blocks.join("\n"), paint("bold", summary(plan))].filter(Boolean).join("\n\n");
  const { destroyed, members } = plan.pruning ?? {};
  return isLargePrune(plan) ? `${text}\nThis prunes ${destroyed} of the ${members} in the stack.` : text;
}

/** A map that was cut short looks like one that was trimmed on purpose, so a large prune needs a second word. */
export function isLargePrune({ pruning }: Plan): boolean {
  return pruning !== undefined && pruning.destroyed * 2 > pruning.members;
}

function heading({ source, configDir, options }: Plan): string {
  const what = source && titleOf(source);
  const stack = options.stack === undefined ? "" : ` as stack ${options.stack}`;
  return `Plan${what ? ` for ${what}` : ""}${stack}, with the configuration in ${configDir}`;
}

function titleOf(source: Source): string {
  if ("map" in source) return shortPath(source.map);
  return "profile" in source ? `profile ${source.profile}` : `provider ${source.provider}`;
}

/** Which account each provider reached, and the values that the files do not show. */
function providerLines(paint: Paint, { providers = {}, steps }: Plan): string[] {
  const used = new Set(steps.map(({ provider }) => provider));
  return Object.entries(providers).flatMap(([id, { scope, settings = {} }]) => {
    const facts = [
      scope,
      ...Object.entries(settings).map(([key, value]) => `${key}: ${valueText(value)}`),
    ].filter(Boolean);
    return used.has(id) && facts.length > 0 ? paint("dim", printable(`  ${id} is ${facts.join(", ")}`)) : [];
  });
}

function headline(paint: Paint, step: Step, width: number, after: readonly string[]): string {
  const { sign, colour } = LOOKS[step.action];
  const name = oneLine(qualifiedName(step));
  const verb = { hold: "differs", none: "" }[step.action as string] ?? step.action;
  const existing = step.machine ?? step.resource;
  const facts = [
    step.provider && `on ${step.provider}`,
    existing && `id ${existing.id}`,
    step.settings && step.profile && `profile ${step.profile}`,
    step.overlap && "new before old",
    step.deploy && "then deploy",
    verb && after.length > 0 && `after ${after.join(", ")}`,
  ].filter(Boolean);
  const padding = " ".repeat(width - stringWidth(name));
  return `  ${paint(colour, `${sign} ${name}`)}${padding}  ${verb && `${paint(colour, verb)} `}${printable(facts.join(", "))}`.trimEnd();
}

function details(paint: Paint, step: Step, previous: Step | undefined): string[] {
  const settings = Object.entries(step.settings ?? {}).map(([key, value]) =>
    printable(`${key}: ${valueText(value)}`),
  );
  const width = Math.min(LINE_WIDTH, (process.stdout.isTTY && process.stdout.columns) || LINE_WIDTH);
  const repeated = (key: "settings" | "files"): boolean =>
    JSON.stringify(step[key]) === JSON.stringify(previous?.[key]);
  return [
    ...(step.reason ? [paint(step.action === "blocked" ? "red" : "dim", printable(step.reason))] : []),
    ...(step.changes ?? []).map((change) => changeText(paint, step, change)),
    ...lossLines(paint, step),
    ...(repeated("settings") ? [] : wrap(settings, "   ", width - MARGIN).map((line) => paint("dim", line))),
    ...(step.files && !repeated("files")
      ? [paint("dim", printable(`sends: ${valueText(step.files.names.join(", "))}`))]
      : []),
  ];
}

/** What a step removes for good, and what it leaves. */
export function lossLines(paint: Paint, { action, kind, driver, parts, leftovers = [] }: Step): string[] {
  if ((action === "destroy" || action === "replace") && !parts && !kind)
    return [paint("dim", `the ${driver} driver does not say which disks and addresses go with it`)];
  const all: Part[] = [...(parts ?? []), ...leftovers.map((one) => ({ ...one, fate: "goes" as const }))];
  return (["goes", "stays"] as const).flatMap((fate) =>
    all
      .filter((part) => part.fate === fate)
      .map(({ kind, id, note }) => {
        const label = paint(fate === "goes" ? "red" : "green", `${fate}:`.padEnd(6));
        return `${label} ${printable(`${kind} ${id}`)}${note ? paint("dim", printable(` (${note})`)) : ""}`;
      }),
  );
}

function changeText(paint: Paint, step: Step, change: PlannedChange): string {
  const { field, from, to, needs } = change;
  const values = `${paint("red", printable(valueText(from)))} → ${paint("green", printable(valueText(to)))}`;
  const remark = change.waitsFor
    ? `waits for ${flagFor(step, change)}`
    : needs === "restart" && step.action !== "replace" && "made while it is stopped";
  return `${printable(field)}: ${values}${remark ? paint("cyan", `  (${remark})`) : ""}`;
}

export function flagFor(step: StepRef, { waitsFor }: PlannedChange): string {
  return waitsFor === "replace" ? `--replace ${oneLine(qualifiedName(step))}` : `--${waitsFor}`;
}

function valueText(value: Json): string {
  if (value === null) return "(none)";
  const text = typeof value === "string" && /^\S[^\n]*$/.test(value) ? value : JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

function summary({ steps, kind }: Plan): string {
  const counts = Object.entries(LOOKS).flatMap(([action, { counted }]) => {
    const count = steps.filter((step) => step.action === action).length;
    return count > 0 ? `${count} ${counted}` : [];
  });
  if (steps.some(({ action }) => action !== "none")) return `${counts.join(", ")}.`;
  if (kind === "destroy") return "Nothing to destroy.";
  return steps.length > 0 ? `No changes: ${counts.join()}.` : "No changes: there are no machines in the map.";
}

export function reportGaps(terminal: Terminal, gaps: readonly (ProviderGap | PlanGap)[]): void {
  for (const gap of gaps) {
    const severity = "tolerated" in gap && gap.tolerated ? "warning" : "error";
    terminal.diagnose({ severity, message: `${gap.provider}: ${gap.reason}` });
  }
}
