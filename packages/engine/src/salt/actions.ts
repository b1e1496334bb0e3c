import {
  type ActionRequest,
  type Json,
  type JsonObject,
  type Machine,
  type MachineAction,
  type Operation,
  suggest,
} from "@spindrift/core";
import pLimit from "p-limit";
import * as z from "zod";
import { listed } from "../machines/query.ts";
import { type Fleet, vanished } from "../resources/api.ts";
import { whenFree } from "../resources/apply/lease.ts";
import { runTask, type Task } from "../resources/apply/step.ts";
import { type Match, type SelectOptions, select, whyNotOne } from "../resources/observe/selectors.ts";
import { refuseInTestMode } from "../runtime/gate.ts";
import { encodeMark, markName } from "../runtime/marks/mark.ts";
import { markOf } from "../runtime/marks/ownership.ts";
import { deployContext, signalFor } from "../runtime/session.ts";
import { type Caller, providerJob } from "./call/caller.ts";
import { argumentsFor, callDriver, requestOf } from "./job/job.ts";
import { shownResult } from "./job/shown.ts";

export interface ActionResult {
  readonly selector: string;
  readonly name: string;
  /** Empty unless the selector gave exactly one machine. */
  readonly provider: string;
  readonly driver: string;
  readonly status: "done" | "failed" | "not-found" | "ambiguous" | "unknown-action";
  readonly result?: Json;
  readonly message?: string | undefined;
}

const POWER_ACTIONS = ["start", "stop", "reboot"] as const;

/** salt-cloud's `-a`. One machine's failure is its own result, and the rest go on. */
export async function act(
  caller: Caller,
  name: string,
  selectors: readonly string[],
  named: JsonObject,
  options: SelectOptions = {},
): Promise<ActionResult[]> {
  const { session } = caller;
  const signal = signalFor(session, options.signal);
  const { selected, surveys } = await select(session, selectors, options, signal);
  for (const { provider, reason } of new Set(selected.flatMap(({ gaps }) => gaps))) {
    session.logger(provider).warn(reason);
  }
  const limits = new Map(
    surveys.map(({ fleet }) => [fleet, pLimit(fleet?.connection.limits.concurrency ?? 1)]),
  );
  // A name and an id may select the same machine, which must not be acted on twice.
  const started = new Map<string, Promise<Omit<ActionResult, "selector">>>();

  return Promise.all(
    selected.map(async (one): Promise<ActionResult> => {
      const { selector, matches } = one;
      const [match] = matches;
      const limit = limits.get(match?.fleet);
      if (!match || !limit || matches.length > 1) {
        const status = match ? "ambiguous" : "not-found";
        return { selector, name: one.name, provider: "", driver: "", status, message: whyNotOne(one) };
      }
      const running = started.get(match.identity) ?? limit(() => actOn(caller, match, name, named, signal));
      started.set(match.identity, running);
      return { selector, ...(await running) };
    }),
  );
}

async function actOn(
  caller: Caller,
  { fleet, machine, protect }: Match,
  name: string,
  named: JsonObject,
  signal: AbortSignal,
): Promise<Omit<ActionResult, "selector">> {
  const { session } = caller;
  const { connection } = fleet;
  const who = { name: machine.name, provider: connection.provider.id, driver: connection.provider.driver };
  const offered = actionsOf(fleet);
  const action = offered.get(name);
  if (!action) {
    const advice = suggest(name, offered.keys()) ?? `It has ${[...offered.keys()].sort().join(", ")}.`;
    const message = `The ${connection.driver.name} driver has no action "${name}". ${advice}`;
    return { ...who, status: "unknown-action", message };
  }

  const power = POWER_ACTIONS.find((each) => each === name);
  let result: Json = null;
  const work = async (task: Task): Promise<void> => {
    const args = argumentsFor(session, name, action, { named });
    if (!action.readOnly) refuseInTestMode(session, name);
    // Ids are reused, and this machine may have waited long for its turn.
    const current = action.readOnly ? machine : ((await whenFree(task, machine)) ?? vanished(machine));
    if (power && power !== "reboot") task.stage(power === "start" ? "starting" : "stopping", machine.id);
    if ("run" in action) {
      const job = { ...(await providerJob(caller, connection.provider, signal)), progress: task.progress };
      const request = (operation: Operation, reading: boolean): ActionRequest<unknown> => ({
        ...requestOf(job, operation, reading),
        args,
        machine: current,
      });
      const returned = await callDriver(job, connection, {
        doing: name,
        readOnly: action.readOnly,
        destroys: async (operation) =>
          (await action.destroys?.(connection.client, request(operation, true)))?.map((loss) =>
            loss.machine?.id === current.id ? { ...loss, protect } : loss,
          ),
        run: (operation) => action.run(connection.client, request(operation, action.readOnly)),
      });
      result = shownResult(job, action, returned ?? null);
      if (!action.readOnly) await followRename(task, current);
    } else if (power) {
      result = listed(session, fleet, await task.fleet.power(current, power, { protect })).summary;
    } else {
      const { summary, details } = listed(session, fleet, current);
      result = Object.keys(details).length > 0 ? details : summary;
    }
  };

  try {
    signal.throwIfAborted();
    if (power) {
      const step = { key: `${who.provider}:${machine.id}`, ...who, action: power };
      const { status, message } = await runTask(session, connection, step, signal, async (task) => {
        await work(task);
        return { status: "done" };
      });
      if (status !== "done") return { ...who, status: "failed", message };
    } else {
      await work({ session, fleet, signal, progress: connection.log.info, stage: () => undefined });
    }
    return { ...who, status: "done", result };
  } catch (error) {
    return { ...who, status: "failed", message: session.explain(error) };
  }
}

/** One that the engine carries out itself has no `run`. */
type Offered = MachineAction<unknown> | Pick<MachineAction<unknown>, "args" | "readOnly">;

function actionsOf({ supports }: Fleet): Map<string, Offered> {
  const args = z.object({});
  return new Map<string, Offered>([
    ["show_instance", { args, readOnly: true }],
    ...(supports.power ? POWER_ACTIONS : []).map((name) => [name, { args, readOnly: false }] as const),
    ...Object.entries(supports.actions ?? {}),
  ]);
}

/** A mark names its machine, so one that kept the old name would drop out of its stack. */
async function followRename({ session, fleet }: Task, before: Machine): Promise<void> {
  const after = await fleet.reread(before);
  if (!after || after.name === before.name) return;
  const mark = markOf({ ...after, name: before.name });
  if (mark) await fleet.mark(after, encodeMark({ ...mark, name: markName(after.name) }));
  await session.deployer?.rename(deployContext(session, after.name), { machine: before, name: after.name });
}
