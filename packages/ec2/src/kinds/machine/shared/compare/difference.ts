import type { Change, Json } from "@spindrift/core";
import { compare } from "@spindrift/core/kit";
import type { RegionClient } from "../../../../api/client.ts";
import type { Tags } from "../../../../api/params.ts";
import { waitForState } from "../../../../api/tasks.ts";
import { type Instance, type MachineClient, requireInstance } from "../../../../model/instances.ts";
import { setTags } from "../../../../model/tags.ts";

/** An instance that is being compared with its settings. */
export interface DiffContext {
  readonly aws: RegionClient;
  readonly instance: Instance;
}

/** Given the fields that are being changed. Differences that share one function are applied by one call. */
export type Apply = (fields: ReadonlySet<string>) => Promise<unknown>;

export interface Fix {
  readonly needs?: Change["needs"];
  /** Throws, without writing, if the change is bound to fail. */
  readonly verify?: () => Promise<unknown>;
  readonly apply?: Apply;
}

export type Difference = Change & Fix;

export const REPLACE: Fix = { needs: "replace" };

/** As `compare`, with the way to make the change. */
export function differ(field: string, from: Json | undefined, to: Json | undefined, fix: Fix): Difference[] {
  return compare(field, from, to).map((change) => ({ ...change, ...fix }));
}

/** Tags that are not declared stay. */
export function tagDifferences(
  { aws }: DiffContext,
  prefix: string,
  { id, tagSet }: { readonly id: string; readonly tagSet: ReadonlyMap<string, string> },
  wanted: Tags = {},
): Difference[] {
  const tags = Object.entries(wanted);
  const apply: Apply = (fields) =>
    setTags(aws, id, Object.fromEntries(tags.filter(([key]) => fields.has(`${prefix}.${key}`))));
  return tags.flatMap(([key, value]) => differ(`${prefix}.${key}`, tagSet.get(key), value, { apply }));
}

/** For work that may not stop the machine. */
export const inPlace = ({ needs }: Change): boolean => needs === undefined;

/**
 * Applies what `find` finds, each field once, and returns the instance when EC2 no longer shows any of it. A disk or
 * interface that one round adds gets its own settings in the next.
 */
export async function reconcile(
  aws: MachineClient,
  find: (context: DiffContext) => Promise<readonly Difference[]>,
  seen?: Instance,
): Promise<Instance> {
  const applied = new Set<string>();
  let looks = 0;

  async function round(): Promise<{ instance: Instance; left: readonly Difference[] }> {
    const first = looks++ === 0;
    const instance = (first && seen) || (await requireInstance(aws, looks > 2));
    const left = await find({ aws, instance });
    const fresh = left.filter(({ field }) => !applied.has(field));
    const fields = new Set(fresh.map(({ field }) => field));
    for (const { verify } of fresh) await verify?.();
    for (const apply of new Set(fresh.map(({ apply }) => apply))) await apply?.(fields);
    for (const field of fields) applied.add(field);
    return { instance, left };
  }

  // Outside the wait, which would take a write's failure for a reason to look again.
  const { instance, left } = await round();
  if (left.length === 0) return instance;
  const { name, id } = aws.machine;
  return waitForState(aws, `${name} (${id}) to show its new ${[...applied].join(", ")}`, async () => {
    const now = await round();
    return now.left.length === 0 ? now.instance : undefined;
  });
}
