import { type Difference, describeError, flag, isDriverError, type StateReport } from "@spindrift/core";
import * as z from "zod";
import type { Session } from "../api/index.ts";
import { poolArgs } from "../model/pool/declaration.ts";
import { bringUp, definePool, type PoolPlan, planPool } from "../model/pool/plan.ts";
import { hasFixedVolumes } from "../model/pool/read.ts";
import {
  deletesStorage,
  type PoolRemoval,
  planPoolRemoval,
  REFUSED,
  removePool,
} from "../model/pool/removal.ts";
import { failedAfter, restartNote, type States, state, toReport } from "./define.ts";

function describePool(plan: PoolPlan): Difference {
  const { name, handle, goal, define, password, autostart, build, power, awaiting } = plan;
  const flagged = autostart !== undefined;
  const restart = power === "restarted";
  const altered = handle
    ? [
        (define || password || flagged) && "updated",
        build && !restart && "built",
        flagged && "autostart flag changed",
      ]
    : ["defined", flagged && "marked for autostart"];
  const change = [...altered, build && restart && "built", power].filter(Boolean).join(", ");
  const said =
    [change, goal.running && !power && "already running"].filter(Boolean).join(", ") || "unchanged";
  return {
    pending: change !== "",
    comment: `Pool ${name} ${said}${restartNote(awaiting)}`,
    changes: change ? { [name]: `Pool ${change}` } : {},
  };
}

async function convergePool(session: Session, plan: PoolPlan): Promise<StateReport> {
  const pool = await definePool(session, plan);
  try {
    await bringUp(session, pool, plan);
  } catch (error) {
    return failedAfter(describePool({ ...plan, build: false, power: undefined }).changes, error);
  }
  return toReport(describePool(plan));
}

function describePoolRemoval(plan: PoolRemoval): Difference {
  const { name, purge, found, volumes } = plan;
  if (!found) return { pending: false, comment: `Storage pool could not be found: ${name}`, changes: {} };
  const { active, type } = found;
  const deleted = deletesStorage(plan);
  const unsupported = [hasFixedVolumes(found) && "deleting volume", "deleting pool"]
    .filter(Boolean)
    .join(", ");
  const whyNot = active
    ? `Unsupported actions for pool of type "${type}": ${unsupported}`
    : "The pool was not running, so purge left its volumes where they are";
  return {
    pending: true,
    comment: purge && !deleted ? whyNot : "",
    changes: {
      stopped: active,
      deleted,
      undefined: true,
      deleted_volumes: volumes.map(({ volume }) => volume.name),
    },
  };
}

async function applyPoolRemoval(session: Session, plan: PoolRemoval): Promise<StateReport> {
  const predicted = toReport(describePoolRemoval(plan));
  if (!plan.found) return predicted;
  const changes = { stopped: false, deleted: false, undefined: false, deleted_volumes: [] };
  try {
    await removePool(session, plan, changes);
    return { ...predicted, changes: { ...changes, undefined: true } };
  } catch (error) {
    if (isDriverError(error) && error.code === REFUSED) throw error;
    return { ...failedAfter(changes, error), comment: `Failed deleting pool: ${describeError(error)}` };
  }
}

function poolState(doc: string, running: boolean): States[string] {
  return state({
    doc,
    args: {
      ...poolArgs.shape,
      transient: flag.nullish().describe("Start it without defining it."),
      autostart: flag.nullish().describe("Default true, unless it is transient."),
    },
    check: z.refine<{ transient?: unknown; autostart?: unknown }>(
      ({ transient, autostart }) => !(transient && autostart),
      {
        path: ["autostart"],
        error: "a transient pool cannot start with its host",
      },
    ),
    read: (session, name, args) =>
      planPool(session, name, args, {
        running,
        transient: args.transient,
        autostart: args.autostart ?? true,
      }),
    diff: describePool,
    apply: convergePool,
  });
}

export const poolStates: States = {
  "virt.pool_defined": poolState("Makes sure that a storage pool is defined as declared.", false),
  "virt.pool_running": poolState(
    "Makes sure that a storage pool is running as declared, restarting it if it has changed.",
    true,
  ),
  "virt.pool_deleted": state({
    doc: "Makes sure that a storage pool is gone.",
    args: { purge: flag.nullish().describe("Also delete a running pool's volumes and storage.") },
    read: (session, name, { purge }) => planPoolRemoval(session, name, purge ?? false),
    diff: describePoolRemoval,
    destroys: async (_, { losses }) => losses,
    apply: applyPoolRemoval,
  }),
};
