import type { Change } from "@spindrift/core";
import { isCovered } from "../../runtime/guards.ts";
import type { Seen } from "../../runtime/marks/ownership.ts";
import type { ProviderView } from "../observe/observation.ts";
import type { Wanted } from "../wanted/wanted.ts";
import type { PlannedChange, PlanOptions } from "./plan.ts";

/** Whether the machine may be changed only after `adopt`. */
export function isForeign({ standing }: Seen, { stack }: PlanOptions): boolean {
  const own = standing.mark?.stack;
  return standing.kind === "unmarked" || (own !== undefined && stack !== undefined && own !== stack);
}

/** The state to bring the machine to: the declared one, or running if a restart was cut short. */
export function wantedPower(wanted: Wanted, { standing }: Seen): "running" | "stopped" | undefined {
  const declared = wanted.ignored.fields.includes("power") ? undefined : wanted.power;
  return declared ?? (standing.mark?.restart ? "running" : undefined);
}

/** The driver's differences and the engine's own, each with the flag that it still waits for. */
export function plannedChanges(
  wanted: Wanted,
  view: ProviderView,
  seen: Seen,
  differences: readonly Change[],
  options: PlanOptions,
): PlannedChange[] {
  const { machine, standing } = seen;
  const power = wantedPower(wanted, seen);
  const changes = [...differences];
  // Under another run's hands it is stopped only for the moment, and that run will start it.
  const state = standing.held && standing.mark?.restart ? "running" : machine.state;
  if (power && state !== power) changes.push({ field: "power", from: state, to: power });
  else if (standing.mark?.restart) changes.push({ field: "mark", from: "restarting", to: "done" });
  else if (standing.mark?.lease) changes.push({ field: "mark", from: "changing", to: "done" });
  const protect = standing.protect || (wanted.protect === false && isCovered(standing, view.protect));
  if (wanted.protect !== undefined && wanted.protect !== protect) {
    changes.push({ field: "protect", from: protect, to: wanted.protect });
  }
  if (options.stack !== undefined && options.stack !== standing.mark?.stack) {
    changes.push({ field: "stack", from: standing.mark?.stack ?? null, to: options.stack });
  }
  if (options.adopt && standing.kind === "unmarked") changes.push({ field: "mark", from: null, to: "done" });

  const mayStop = options.restart || state === "stopped" || power === "stopped" || standing.mark?.restart;
  return changes.map((change): PlannedChange => {
    if (isForeign(seen, options) && !options.adopt) return { ...change, waitsFor: "adopt" };
    if (change.needs === "replace") return { ...change, waitsFor: "replace" };
    return change.needs === "restart" && !mayStop ? { ...change, waitsFor: "restart" } : change;
  });
}
