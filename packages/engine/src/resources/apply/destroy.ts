import {
  type Destroyed,
  DriverError,
  describeError,
  type JsonObject,
  type Part,
  type Resource,
} from "@spindrift/core";
import type { Owner } from "../../runtime/marks/mark.ts";
import { markOf } from "../../runtime/marks/ownership.ts";
import type { StepReport } from "../../runtime/results.ts";
import type { DestroyCall } from "../api.ts";
import type { DestroyNotice, StepContext } from "../lifecycle.ts";
import { forgetLocation } from "../observe/outliers.ts";
import { isLeasedTo, whenFree } from "./lease.ts";

/** The code of a destroy that removed the resource, and failed only at what its lifecycle does afterwards. */
export const NOT_FORGOTTEN = "not-forgotten";
const TAKEN_UP = "another run took it up";

export interface Destruction extends DestroyNotice {
  /** Its `protect`, when a map gave one. */
  readonly protect?: boolean | undefined;
  readonly args?: JsonObject | undefined;
  /** What the plan named. Nothing else may go. */
  readonly parts?: readonly Part[] | undefined;
  readonly keep?: readonly Part[] | undefined;
  readonly successor?: unknown;
  /** The last word before each attempt. Refuses by rejecting. */
  readonly confirm?: (() => Promise<void>) | undefined;
}

/**
 * Destroys the resource that was planned, and not one that has since been renamed, protected, taken up by
 * another run or given more to lose. Undefined if it was already gone.
 */
export async function destroyResource(
  context: StepContext,
  resource: Resource,
  destruction: Destruction,
): Promise<Destroyed | undefined> {
  const { owner } = context;
  const free = await outwait(context, resource);
  context.stage("destroying", resource.id);
  context.progress("destroying");
  const guard = { protect: destruction.protect, run: markOf(free)?.lease?.run ?? owner.run };
  const object = (current: Resource): string | undefined =>
    renaming(resource, current) ?? (isTakenUp(free, current, owner) ? TAKEN_UP : undefined);
  return destroyAndForget(context, resource, { ...destruction, guard }, object);
}

export function renaming(planned: Resource, { name }: Resource): string | undefined {
  return name === planned.name ? undefined : `it is now called ${name}`;
}

/** The resource once the lease that the plan saw on it is over. */
async function outwait(context: StepContext, resource: Resource): Promise<Resource> {
  const leased = markOf(resource)?.lease && !isLeasedTo(resource, context.owner);
  return (leased && (await whenFree(context, resource))) || resource;
}

function isTakenUp(free: Resource, current: Resource, owner: Owner): boolean {
  const lease = markOf(current)?.lease;
  return lease !== undefined && lease.run !== owner.run && current.mark !== free.mark;
}

async function unnamedLosses(
  { api }: StepContext,
  resource: Resource,
  { parts: named, args = {}, successor }: Destruction,
): Promise<string | undefined> {
  const parts = named && (await api.parts(resource, args, successor));
  const unnamed = (parts ?? [])
    .filter(
      ({ kind, id, fate }) => fate === "goes" && !named?.some((one) => one.kind === kind && one.id === id),
    )
    .map(({ kind, id }) => `${kind} ${id}`);
  return unnamed.length > 0
    ? `the plan did not name ${unnamed.join(", ")}, which would go too. Plan again`
    : undefined;
}

async function destroyAndForget(
  context: StepContext,
  resource: Resource,
  destruction: Destruction & Pick<DestroyCall, "guard">,
  object: (current: Resource) => string | undefined,
): Promise<Destroyed | undefined> {
  const { api, lifecycle, stage } = context;
  const { args, keep, successor, guard } = destruction;
  const what = `${resource.name} (id ${resource.id})`;
  async function allow(current: Resource): Promise<void> {
    const objection = object(current) ?? (await unnamedLosses(context, current, destruction));
    const refusal = `${what} changed after the plan, and was not destroyed`;
    if (objection) throw new DriverError("conflict", `${refusal}: ${objection}`);
    await destruction.confirm?.();
    await lifecycle.beforeDestroy?.(api, resource, destruction);
  }
  const destroyed = await api.destroy(resource, { args, keep, successor, guard, allow });
  if (destroyed) stage("destroyed", resource.id);
  try {
    forgetLocation(api, resource);
    await lifecycle.afterDestroy?.(api, resource, destroyed && destruction);
  } catch (cause) {
    const message = `${what} was destroyed, but what was kept for it is still there: ${describeError(cause)}`;
    throw new DriverError("fatal", message, { code: NOT_FORGOTTEN, cause });
  }
  return destroyed;
}

/** Its name lives on in another resource, so no event is sent. */
export async function destroyTwin(
  context: StepContext,
  resource: Resource,
  named: Pick<Destruction, "parts" | "keep"> = {},
): Promise<StepReport> {
  const silent = { ...context, stage: () => undefined };
  const free = await outwait(context, resource);
  const destroyed = await destroyAndForget(silent, resource, { ...named, sharesName: true }, (current) =>
    markOf(current)?.phase !== "pending" || isTakenUp(free, current, context.owner) ? TAKEN_UP : undefined,
  );
  return { status: "done", kept: destroyed?.kept };
}
