import { isDeepStrictEqual } from "node:util";
import { DriverError, type JsonObject } from "@spindrift/core";
import type { Reachable } from "../../runtime/deployer.ts";
import { quietly } from "../../runtime/gate.ts";
import { groupBy } from "../../runtime/group.ts";
import type { Owner } from "../../runtime/marks/mark.ts";
import { type Connection, connect } from "../../runtime/providers/connect.ts";
import { profileLocations, providerNamed } from "../../runtime/providers/providers.ts";
import type { Report, StepResult } from "../../runtime/results.ts";
import { maskSecretFields } from "../../runtime/secrets/secret-fields.ts";
import type { Session } from "../../runtime/session.ts";
import { fleetOf } from "../api.ts";
import { filesOf, requireSameFiles } from "../observe/files.ts";
import type { PlanOptions, Step } from "../plan/plan.ts";
import { digestOf } from "../wanted/fixed-edits.ts";
import { locationsOf, type Wanted } from "../wanted/wanted.ts";
import { type Creation, createMachine } from "./create.ts";
import { type Destruction, destroyMachine, destroyTwin, NO_KEY_BY_NAME } from "./destroy.ts";
import { discardLeftovers } from "./discard.ts";
import { type Census, createCensus, namesakesOf } from "./listings.ts";
import { replaceMachine } from "./replace.ts";
import { conclude, failure, runTask, STOPPED, type Task } from "./step.ts";
import { updateMachine } from "./update.ts";

/** What holds for every step of an apply. */
export interface Terms {
  readonly options: PlanOptions;
  readonly onFailure?: "keep" | "destroy" | undefined;
  readonly destroyArgs?: JsonObject | undefined;
}

/** One go at one step. */
export interface Attempt extends Terms {
  /** Whose listener hears of the step. */
  readonly session: Session;
  readonly owner: Owner;
  readonly signal: AbortSignal;
  /** The map's master, once it is ready for minions. */
  master(): Promise<Reachable | undefined>;
}

/** Carries out one step. Whatever goes wrong is that step's result alone. */
export type Perform = (step: Step, attempt: Attempt) => Promise<StepResult>;

/** One provider's share of an apply. */
interface Lane {
  readonly connection: Connection;
  readonly census: Census;
  readonly locations: readonly string[];
}

export function makesMachine({ action }: Step): boolean {
  return action === "create" || action === "finish" || action === "replace";
}

/** `coming` are the steps that are known to be ahead, whose creates can then share listings. */
export function createPerformer(
  shared: Session,
  wanted: readonly Wanted[],
  coming: readonly Step[],
  lifetime: AbortSignal,
): Perform {
  const wantedByName = new Map(wanted.map((one) => [one.name, one]));
  const wantedAt = groupBy(wanted, ({ config }) => config.provider.id);
  const comingAt = groupBy(coming.filter(makesMachine), ({ provider }) => provider);
  const lanes = new Map<string, Promise<Lane>>();

  async function openLane(id: string): Promise<Lane> {
    const connection = await connect(shared, providerNamed(shared, id));
    const locations = [
      ...new Set([...profileLocations(shared, connection.provider), ...locationsOf(wantedAt.get(id) ?? [])]),
    ];
    const fleet = fleetOf(shared, connection, quietly(connection.log, lifetime));
    const census = createCensus(shared, fleet, locations);
    for (const { name } of comingAt.get(id) ?? []) census.expect(name);
    return { connection, census, locations };
  }

  return async (step, attempt) => {
    const { session, signal } = attempt;
    const opening = lanes.get(step.provider) ?? openLane(step.provider);
    lanes.set(step.provider, opening);
    // A provider that cannot be connected to fails its own steps, and no others.
    const [lane] = await Promise.allSettled([opening]);
    if (lane.status === "rejected") {
      lanes.delete(step.provider);
      return conclude(session, step, signal.aborted ? STOPPED : failure(session, lane.reason));
    }
    const namesake = wantedByName.get(step.name);
    // A pruned machine may have the name of one that the map puts elsewhere.
    const own = namesake?.config.provider.id === step.provider ? namesake : undefined;
    return runTask(session, lane.value.connection, step, signal, (task) =>
      carryOut(task, step, own, lane.value, attempt),
    );
  };
}

async function carryOut(
  task: Task,
  step: Step,
  wanted: Wanted | undefined,
  { connection, census, locations }: Lane,
  { options, owner, onFailure = "keep", destroyArgs, master }: Attempt,
): Promise<Report> {
  const machine = step.machine && { ...step.machine, details: {} };
  // Arguments that the plan did not know of are the user's later word on what stays.
  const args = destroyArgs ?? options.destroyArgs;
  const asPlanned = isDeepStrictEqual({ ...args }, { ...options.destroyArgs });
  const named = {
    parts: step.parts,
    keep: asPlanned ? step.parts?.filter(({ fate }) => fate === "stays") : [],
  };
  const settings = step.sharesName ? NO_KEY_BY_NAME : wanted?.values;
  const destruction: Destruction = { ...named, settings, protect: wanted?.protect, owner, args };
  if (step.action === "discard") return discardLeftovers(task, step.leftovers ?? [], locations);
  if (machine && step.twin) return destroyTwin(task, machine, undefined, named);
  if (machine && step.action === "destroy") {
    const destroyed = await destroyMachine(task, machine, destruction);
    if (!destroyed) return { status: "unchanged", message: "already gone" };
    const { kept, details = null } = destroyed;
    return { status: "done", kept, details: maskSecretFields(task.session.masker, details) };
  }
  if (!wanted) throw new DriverError("fatal", `The plan's step for ${step.name} matches nothing in the map`);
  if (machine && step.action === "update")
    return updateMachine(task, { wanted, owner, options, planned: step.changes ?? [] }, machine);

  if (step.files) {
    const how = { finishing: step.action === "finish", signal: task.signal };
    requireSameFiles(step.name, step.files, await filesOf(task.session, connection, wanted, how));
  }
  const old = step.action === "replace" ? machine : undefined;
  const creation: Creation = {
    wanted,
    owner,
    namesakes: namesakesOf(census, task.fleet, wanted, { predecessor: old, planned: step.scope }),
    made: await digestOf(task.session, connection, wanted),
    stack: options.stack,
    allowPartial: options.allowPartial === true || connection.limits.allowPartial,
    onFailure,
    master,
  };
  try {
    if (old) return await replaceMachine(task, creation, old, { overlap: step.overlap, destruction });
    return await createMachine(task, creation, machine);
  } finally {
    census.settle(step.name);
  }
}
