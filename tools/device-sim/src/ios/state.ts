import type { Undo } from "../clock.ts";
import type { Chassis } from "../device.ts";
import { merged } from "../lines.ts";
import { type Tree, valueAt } from "../tree.ts";
import { factoryConfig, GRAMMAR } from "./grammar.ts";

/** The running config is changed in place, a line at a time. */
export interface Ios {
  readonly chassis: Chassis;
  readonly running: Tree;
  startup: Tree;
  readonly flash: Map<string, string>;
  /** The files that were uploaded and have been neither applied, overwritten nor deleted. */
  readonly staged: Set<string>;
  timer: { readonly minutes: number; readonly before: Tree; cancel: Undo } | undefined;
  timerSetAt: number;
}

export function createIos(chassis: Chassis, config: string): Ios {
  const lines = [...factoryConfig(chassis.hostname, chassis.username), ...config.split("\n")];
  const running = merged(new Map(), GRAMMAR, lines);
  return {
    chassis,
    running,
    startup: structuredClone(running),
    flash: new Map(),
    staged: new Set(),
    timer: undefined,
    timerSetAt: 0,
  };
}

export const hostname = ({ running }: Ios): string => valueAt(running, "hostname") ?? "Router";

export const hasArchive = ({ running }: Ios): boolean =>
  running.get("archive")?.children.has("path") ?? false;

export function replaceRunning({ running }: Ios, tree: Tree): void {
  running.clear();
  for (const [key, statement] of tree) running.set(key, statement);
}

export function stopTimer(ios: Ios): void {
  ios.timer?.cancel();
  ios.timer = undefined;
}

export function revert(ios: Ios): void {
  if (ios.timer) replaceRunning(ios, ios.timer.before);
  stopTimer(ios);
}

export function startTimer(ios: Ios, minutes: number): void {
  const { clock } = ios.chassis;
  stopTimer(ios);
  const cancel = clock.after(minutes * 60_000, () => revert(ios));
  // The clock may stand still, but no two timers start in the same second.
  ios.timerSetAt = Math.max(clock.now(), ios.timerSetAt + 1000);
  ios.timer = { minutes, before: structuredClone(ios.running), cancel };
}
