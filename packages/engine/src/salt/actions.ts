import {
  type ActionRequest,
  type Driver,
  type Json,
  type JsonObject,
  type Machine,
  type MachineAction,
  type Operation,
  suggest,
} from "@spindrift/core";
import pLimit, { type LimitFunction } from "p-limit";
import * as z from "zod";
import { machineLifecycle } from "../machines/lifecycle.ts";
import { switchPower } from "../machines/power.ts";
import { machineApi, type ObservedResource } from "../resources/api.ts";
import { whenFree } from "../resources/apply/lease.ts";
import { runStep } from "../resources/apply/step.ts";
import type { StepContext } from "../resources/lifecycle.ts";
import { type SelectOptions, select, whyNotOne } from "../resources/observe/selectors.ts";
import { listedMachine, vanished } from "../resources/records.ts";
import type { ResourceSession } from "../resources/session.ts";
import { quietly, refuseInTestMode } from "../runtime/gate.ts";
import { encodeMark, markName } from "../runtime/marks/mark.ts";
import { newOwner } from "../runtime/marks/owner.ts";
import { markOf } from "../runtime/marks/ownership.ts";
import { connect } from "../runtime/providers/connect.ts";
import type { ProviderConnection } from "../runtime/providers/connection.ts";
import { providerNamed } from "../runtime/providers/providers.ts";
import type { StepReport } from "../runtime/results.ts";
import { deployContext, signalFor } from "../runtime/session.ts";
import { providerJob } from "./call/context.ts";
import { argumentsFor, callDriver, requestOf } from "./job/calls.ts";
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
  /** It was not found, but may exist: a provider could not be read, for instance. */
  readonly uncertain?: true | undefined;
}

type Acted = Omit<ActionResult, "selector">;
type Chosen = { connection: ProviderConnection; machine: Machine; protect: true | undefined };

const POWER_ACTIONS = ["start", "stop", "reboot"] as const;

/** salt-cloud's `-a`. One machine's failure is its own result, and the rest go on. */
export async function act(
  session: ResourceSession,
  name: string,
  selectors: readonly string[],
  named: JsonObject,
  options: SelectOptions = {},
): Promise<ActionResult[]> {
  const signal = signalFor(session, options.signal);
  const limits = new Map<string, LimitFunction>();
  async function withinLimit(
    { resource: machine, provider }: ObservedResource<Machine>,
    protect: true | undefined,
  ): Promise<Acted> {
    const connection = await connect(session, providerNamed(session, provider));
    const limit = limits.get(provider) ?? pLimit(connection.limits.concurrency);
    limits.set(provider, limit);
    return limit(() => actOn(session, { connection, machine, protect }, name, named, signal));
  }
  // A name and an id may select the same machine, which must not be acted on twice.
  const started = new Map<string, Promise<Acted>>();

  return Promise.all(
    (await select(session, selectors, options)).map(async (one): Promise<ActionResult> => {
      const { selector, matches } = one;
      const [match] = matches;
      if (!match || matches.length > 1) {
        const status = match ? "ambiguous" : "not-found";
        const uncertain = (!match && (one.gaps.length > 0 || one.doubt !== undefined)) || undefined;
        return {
          selector,
          name: one.name,
          provider: "",
          driver: "",
          status,
          message: whyNotOne(one),
          uncertain,
        };
      }
      const running = started.get(match.identity) ?? withinLimit(match, one.protect);
      started.set(match.identity, running);
      return { selector, ...(await running) };
    }),
  );
}

async function actOn(
  session: ResourceSession,
  { connection, machine, protect }: Chosen,
  name: string,
  named: JsonObject,
  signal: AbortSignal,
): Promise<Acted> {
  const who = { name: machine.name, provider: connection.provider.id, driver: connection.provider.driver };
  const offered = actionsOf(connection.driver);
  const action = offered.get(name);
  if (!action) {
    const advice = suggest(name, offered.keys()) ?? `It has ${[...offered.keys()].sort().join(", ")}.`;
    const message = `The ${connection.driver.name} driver has no action "${name}". ${advice}`;
    return { ...who, status: "unknown-action", message };
  }

  const power = POWER_ACTIONS.find((each) => each === name);
  const owner = newOwner();
  let result: Json = null;
  const perform = async (context: StepContext<Machine>): Promise<StepReport> => {
    const args = argumentsFor(session, name, action, { named });
    if (!action.readOnly) refuseInTestMode(session, name);
    // Ids are reused, and this machine may have waited long for its turn.
    const current = action.readOnly ? machine : ((await whenFree(context, machine)) ?? vanished(machine));
    if (power && power !== "reboot") context.stage(power === "start" ? "starting" : "stopping", machine.id);
    if ("run" in action) {
      const { progress } = context;
      const job = { ...(await providerJob(session, connection.provider, signal)), progress };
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
      if (!action.readOnly) await followRename(context, current);
    } else if (power) {
      const switched = await switchPower(context.api, current, power, { protect });
      result = listedMachine(context.api, switched).summary;
    } else {
      const { summary, details } = listedMachine(context.api, current);
      result = Object.keys(details).length > 0 ? details : summary;
    }
    return { status: "done" };
  };

  try {
    signal.throwIfAborted();
    if (power) {
      const step = { key: `${who.provider}:${machine.id}`, ...who, action: power };
      const { status, message } = await runStep(session, connection, step, { signal, owner }, (context) =>
        perform(context as StepContext<Machine>),
      );
      if (status !== "done") return { ...who, status: "failed", message };
    } else {
      const operation = quietly(connection.log, signal);
      const api = machineApi(session, connection, operation);
      const lifecycle = machineLifecycle;
      await perform({ ...operation, session, api, lifecycle, owner, stage: () => undefined });
    }
    return { ...who, status: "done", result };
  } catch (error) {
    return { ...who, status: "failed", message: session.explain(error) };
  }
}

/** One that the engine carries out itself has no `run`. */
type Offered = MachineAction<unknown> | Pick<MachineAction<unknown>, "args" | "readOnly">;

function actionsOf({ machines }: Driver): Map<string, Offered> {
  const args = z.object({});
  return new Map<string, Offered>([
    ["show_instance", { args, readOnly: true }],
    ...(machines?.power ? POWER_ACTIONS : []).map((name) => [name, { args, readOnly: false }] as const),
    ...Object.entries(machines?.actions ?? {}),
  ]);
}

/** A mark names its machine, so one that kept the old name would drop out of its stack. */
async function followRename({ session, api }: StepContext<Machine>, before: Machine): Promise<void> {
  const after = await api.reread(before);
  if (!after || after.name === before.name) return;
  const mark = markOf({ ...after, name: before.name });
  if (mark) await api.mark(after, encodeMark({ ...mark, name: markName(after) }));
  await session.deployer?.rename(deployContext(session, after.name), { machine: before, name: after.name });
}
