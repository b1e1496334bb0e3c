// Whether the storages and the pool that a guest is to be put in exist.
import { type Finding, type SpecRequest, suggest } from "@spindrift/core";
import { nodePath } from "../api/api.ts";
import * as wire from "../api/wire.ts";
import type { Client } from "../client.ts";
import { storagesOf } from "../disks.ts";
import { declaredConfig, type Spec } from "../spec.ts";

/** A node lists each storage that the login may put a disk on. `nodes` are those that the guest passes through. */
export async function checkStorages(
  client: Client,
  { spec, signal }: SpecRequest<Spec>,
  type: wire.GuestType,
  nodes: readonly (string | undefined)[],
): Promise<Finding[]> {
  const wanted = [
    ...(spec.storage && spec.clone?.full !== false ? [{ key: "storage", storage: spec.storage }] : []),
    ...Object.entries(declaredConfig(spec, type)).flatMap(([key, value]) =>
      storagesOf({ [key]: value }).map((storage) => ({ key, storage })),
    ),
  ];
  const asked = [...new Set(nodes)].filter((node) => node !== undefined);
  if (wanted.length === 0 || asked.length === 0) return [];
  const lists = asked.map((node) => client.shared(nodePath(node, "storage"), wire.storages, signal));
  const visible = (await Promise.all(lists)).flat().map(({ storage }) => storage);
  return wanted
    .filter(({ storage }) => !visible.includes(storage))
    .map(({ key, storage }) => ({
      severity: "error",
      key,
      message: `${asked[0]} has no storage ${storage} that this login can see`,
      hint: suggest(storage, visible) ?? "It needs Datastore.AllocateSpace there.",
    }));
}

export async function checkPool(client: Client, { spec, signal }: SpecRequest<Spec>): Promise<Finding[]> {
  const { pool } = spec;
  if (pool === undefined) return [];
  // A login can use a pool that it may not list.
  const granted = await client.shared("/access/permissions", wire.permissions, signal);
  if (!Number(granted["/pool"]?.["Pool.Audit"])) return [];
  const pools = (await client.shared("/pools", wire.pools, signal)).map(({ poolid }) => poolid);
  if (pools.includes(pool)) return [];
  const hint = suggest(pool, pools) ?? "Make it with `pveum pool add`.";
  return [{ severity: "error", key: "pool", message: `There is no pool ${pool}`, hint }];
}
