import type { PowerAction } from "@spindrift/core";
import pLimit from "p-limit";
import { vanished } from "../resources/api.ts";
import { whenFree } from "../resources/apply/lease.ts";
import { conclude, runTask, type Task } from "../resources/apply/step.ts";
import { type Match, type SelectOptions, select, whyNotOne } from "../resources/observe/selectors.ts";
import { type Outcome, type Report, succeeded } from "../runtime/results.ts";
import { type Session, signalFor } from "../runtime/session.ts";
import { listed } from "./query.ts";

export async function power(
  session: Session,
  action: PowerAction,
  selectors: readonly string[],
  options: SelectOptions = {},
): Promise<Outcome> {
  const signal = signalFor(session, options.signal);
  const { selected, surveys } = await select(session, selectors, options, signal);
  for (const { provider, reason } of new Set(selected.flatMap(({ gaps }) => gaps)))
    session.logger(provider).warn(reason);
  const limits = new Map(
    surveys.map(({ fleet }) => [fleet, pLimit(fleet?.connection.limits.concurrency ?? 1)]),
  );
  const started = new Set<string>();

  const results = await Promise.all(
    selected.flatMap((one) => {
      const [match, ...others] = one.matches;
      const limit = limits.get(match?.fleet);
      if (!match || !limit || others.length > 0) {
        const step = { key: one.selector, name: one.name, provider: "", driver: "", action };
        return conclude(session, step, { status: "blocked", message: whyNotOne(one) });
      }
      // A name and an id may select the same machine, which must not be rebooted twice.
      if (started.has(match.identity)) return [];
      started.add(match.identity);
      const { connection } = match.fleet;
      const { id: provider, driver } = connection.provider;
      const step = { key: one.selector, name: match.machine.name, provider, driver, action };
      return limit(() =>
        runTask(session, connection, step, signal, (task) => switchPower(task, match, action)),
      );
    }),
  );
  const ok = results.every(succeeded);
  return { ok, interrupted: signal.aborted && !ok, results };
}

async function switchPower(task: Task, match: Match, action: PowerAction): Promise<Report> {
  const { session, fleet, stage } = task;
  // Cutting the power is for emergencies, and waits for no other run.
  const reading = action === "poweroff" ? fleet.reread(match.machine) : whenFree(task, match.machine);
  const machine = (await reading) ?? vanished(match.machine);
  // A stop is always sent: a provider may have more than one stopped state, of which one is still billed.
  if (action === "start" && machine.state === "running") {
    return { status: "unchanged", message: "already running", machine: listed(session, fleet, machine) };
  }
  if (action !== "reboot") stage(action === "start" ? "starting" : "stopping", machine.id);
  const after = await fleet.power(machine, action, { protect: match.protect });
  const same = (action === "stop" || action === "poweroff") && after.status === machine.status;
  const report = same
    ? ({ status: "unchanged", message: "already stopped" } as const)
    : ({ status: "done" } as const);
  return { ...report, machine: listed(session, fleet, after) };
}
