import { type Difference, flag, type StateReport } from "@spindrift/core";
import type { Session } from "../api/index.ts";
import { applyDefinition, setActive } from "../model/lifecycle.ts";
import { networkArgs } from "../model/network/declaration.ts";
import { type NetworkPlan, planNetwork } from "../model/network/plan.ts";
import { failedAfter, restartNote, type States, state, toReport } from "./define.ts";

function describeNetwork(plan: NetworkPlan): Difference {
  const { name, goal, handle, define, autostart, active, awaiting, losses } = plan;
  const flagged = autostart !== undefined;
  const updated = (define || flagged) && `updated${flagged ? ", autostart flag changed" : ""}`;
  const altered = handle ? updated : `defined${flagged ? ", marked for autostart" : ""}`;
  const start = goal.running && !active;
  const change = [altered, start && "started"].filter(Boolean).join(" and ");
  const power = start ? " and started" : " and is running";
  const notes = losses.map((loss) => `; ${loss}`).join("");
  return {
    pending: change !== "",
    comment: `Network ${name} ${altered || "unchanged"}${goal.running ? power : ""}${restartNote(awaiting)}${notes}`,
    changes: change ? { [name]: `Network ${change}` } : {},
  };
}

async function converge(session: Session, plan: NetworkPlan): Promise<StateReport> {
  const network = await applyDefinition(session, "network", plan);
  try {
    if (plan.goal.running && !plan.active) await setActive(session, "network", network, true);
  } catch (error) {
    return failedAfter(describeNetwork({ ...plan, goal: { ...plan.goal, running: false } }).changes, error);
  }
  return toReport(describeNetwork(plan));
}

function networkState(doc: string, running: boolean): States[string] {
  return state({
    doc,
    args: { ...networkArgs.shape, autostart: flag.nullish().describe("Default true.") },
    read: (session, name, args) =>
      planNetwork(session, name, args, { running, autostart: args.autostart ?? true }),
    diff: describeNetwork,
    apply: converge,
  });
}

export const networkStates: States = {
  "virt.network_defined": networkState("Makes sure that a network is defined as declared.", false),
  "virt.network_running": networkState(
    "Makes sure that a network is defined as declared, and running.",
    true,
  ),
};
