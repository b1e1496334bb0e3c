// Planning, describing and making the change from the pool that exists to the one that is declared.
import {
  type Difference,
  DriverError,
  describeError,
  isDriverError,
  type StateReport,
} from "@spindrift/core";
import { ErrorCode, hasCode, type Pool, PoolXml } from "../../api/rpc/index.ts";
import { element, parseXml, serializeXml, type XmlElement } from "../../api/xml.ts";
import { failedAfter, type Hypervisor, restartNote } from "../../functions/define.ts";
import { checkKept, type Edits, edited } from "../edit.ts";
import { type PoolArgs, poolEdits } from "./declaration.ts";
import { WITH_BUILD } from "./directories.ts";
import { findPool } from "./read.ts";
import { type NewPassword, planLogin, storePassword } from "./secrets.ts";

export interface PoolGoal {
  readonly running: boolean;
  readonly transient: boolean;
  /** Undefined leaves it as it is. */
  readonly autostart: boolean | undefined;
}

export interface PoolPlan {
  readonly name: string;
  readonly pool: Pool | undefined;
  readonly goal: PoolGoal;
  readonly edits: Edits;
  readonly after: XmlElement;
  readonly define: boolean;
  readonly password: NewPassword | undefined;
  readonly autostart: boolean | undefined;
  readonly build: boolean;
  readonly power: "started" | "restarted" | undefined;
  readonly awaiting: readonly string[];
}

/** Building these only makes a directory, so it can be repeated. */
const DIRECTORY_TYPES = ["dir", "fs", "netfs", "vstorage"];
/** Building these labels a device. libvirt refuses one that holds data, which is then used as it is. */
const DEVICE_TYPES = ["disk", "logical", "zfs"];

async function readXml(hypervisor: Hypervisor, pool: Pool, flags: number): Promise<XmlElement> {
  return parseXml(await hypervisor.call("poolGetXml", { pool, flags }));
}

export async function planPool(
  hypervisor: Hypervisor,
  name: string,
  args: PoolArgs,
  goal: PoolGoal,
): Promise<PoolPlan> {
  const pool = await findPool(hypervisor, name);
  if (!pool && !args.ptype)
    throw new DriverError("fatal", `Pool ${name} does not exist, and cannot be defined without ptype`);
  const [before, active, persistent, autostart] = pool
    ? await Promise.all([
        readXml(hypervisor, pool, PoolXml.persistent),
        hypervisor.call("poolIsActive", { pool }),
        hypervisor.call("poolIsPersistent", { pool }),
        hypervisor.call("poolGetAutostart", { pool }),
      ])
    : [element("pool", {}, element("name", {}, name)), false, false, false];
  const { login, password } = await planLogin(hypervisor, name, args, before);
  const edits = poolEdits(args, login, false);
  const { document: after, changed } = edited(before, edits);
  if (pool && goal.transient && (persistent || changed.length > 0)) {
    const problem = persistent ? "is persistent" : `differs in ${changed.join(", ")}`;
    throw new DriverError("unsupported", `transient: the pool ${name} exists and ${problem}`, {
      hint: "Remove it first, with virt.pool_deleted.",
    });
  }
  const stale =
    pool && active ? edited(await readXml(hypervisor, pool, 0), poolEdits(args, login, true)).changed : [];
  const outdated = active ? [...new Set([...changed, ...stale])] : [];
  const restart = goal.running && outdated.length > 0;
  const define = goal.transient ? !pool : changed.length > 0 || !persistent;
  const type = after.attributes.type ?? "";
  return {
    name,
    pool,
    goal,
    edits,
    after,
    define,
    password,
    autostart: goal.transient || goal.autostart === autostart ? undefined : goal.autostart,
    build: DIRECTORY_TYPES.includes(type)
      ? restart || (define && !active)
      : DEVICE_TYPES.includes(type) && define && !active,
    power: restart ? "restarted" : goal.running && !active ? "started" : undefined,
    awaiting: restart ? [] : stale,
  };
}

export function describePool({
  name,
  pool,
  goal,
  define,
  password,
  autostart,
  build,
  power,
  awaiting,
}: PoolPlan): Difference {
  const flagged = autostart !== undefined;
  const restart = power === "restarted";
  const altered = pool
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

/** Succeeds if the pool is there already, as it is when someone else got there first. */
export async function setActive(hypervisor: Hypervisor, pool: Pool, active: boolean): Promise<void> {
  try {
    await hypervisor.call(active ? "poolCreate" : "poolDestroy", { pool });
  } catch (error) {
    if (!hasCode(error, ErrorCode.wrongState) || (await hypervisor.call("poolIsActive", { pool })) !== active)
      throw error;
  }
}

export async function definePool(hypervisor: Hypervisor, plan: PoolPlan): Promise<Pool> {
  const { after, autostart, password } = plan;
  const xml = serializeXml(after);
  if (password) await storePassword(hypervisor, password);
  if (plan.goal.transient) {
    const flags = DIRECTORY_TYPES.includes(after.attributes.type ?? "") ? WITH_BUILD : 0;
    return plan.pool ?? hypervisor.call("poolCreateXml", { xml, flags });
  }
  const pool = plan.pool && !plan.define ? plan.pool : await hypervisor.call("poolDefineXml", { xml });
  if (plan.define)
    checkKept(`the pool ${plan.name}`, await readXml(hypervisor, pool, PoolXml.persistent), plan.edits);
  if (autostart !== undefined) await hypervisor.call("poolSetAutostart", { pool, autostart });
  return pool;
}

export async function bringUp(
  hypervisor: Hypervisor,
  pool: Pool,
  { goal, after, build, power }: PoolPlan,
): Promise<void> {
  if (goal.transient) return;
  const isDirectory = DIRECTORY_TYPES.includes(after.attributes.type ?? "");
  if (power === "restarted") await setActive(hypervisor, pool, false);
  try {
    // Before any start too: the run that defined the pool may have been cut short.
    if (build || (power && isDirectory)) await hypervisor.call("poolBuild", { pool });
  } catch (error) {
    if (isDirectory || !isDriverError(error, "fatal")) throw error;
    hypervisor.context.log.warn(`The pool ${pool.name} was not built: ${describeError(error)}`);
  }
  if (power) await setActive(hypervisor, pool, true);
}

export async function convergePool(hypervisor: Hypervisor, plan: PoolPlan): Promise<StateReport> {
  const pool = await definePool(hypervisor, plan);
  try {
    await bringUp(hypervisor, pool, plan);
  } catch (error) {
    return failedAfter(describePool({ ...plan, build: false, power: undefined }).changes, error);
  }
  const { comment, changes } = describePool(plan);
  return { comment, changes };
}
