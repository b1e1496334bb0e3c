import { type Client, ifAnswered } from "../api/client.ts";
import * as wire from "../api/wire.ts";
import type { Guest } from "./guests.ts";

export interface Pool {
  readonly name?: string | undefined;
  /** The guest may be in a pool that this login cannot name. */
  readonly hidden?: {
    /** Pools that it is certainly not in. */
    readonly ruledOut: (pool: string) => boolean;
  };
}

/**
 * Proxmox names a guest's pool only to a login with Pool.Audit on it. Failing that, the guest is taken to be
 * where spindrift made it, or in the only pool through which this login could see it.
 */
export async function poolOf(
  client: Client,
  { vmid, notes }: Pick<Guest, "vmid" | "notes">,
  signal: AbortSignal,
): Promise<Pool> {
  const rows = await client.recent("/cluster/resources", wire.rows, signal, { query: { type: "vm" } });
  const { pool } = rows.find((row) => Number(row.vmid) === vmid) ?? {};
  if (pool !== undefined) return { name: String(pool) };

  const read = client.recent("/access/permissions", wire.permissions, signal);
  const granted = await ifAnswered(client, signal, read);
  const name = notes.meta?.pool;
  if (!granted) return { name };
  // Each member of a pool has a line of its own there.
  if (Number(granted["/pool"]?.["Pool.Audit"]) || !granted[`/vms/${vmid}`]) return {};
  const ruledOut = (other: string): boolean => "Pool.Audit" in (granted[`/pool/${other}`] ?? {});
  if (name && !ruledOut(name)) return { name };
  const [only, ...others] = Object.keys(granted).filter(
    (path) => /^\/($|vms$|pool)/.test(path) && "VM.Audit" in (granted[path] ?? {}),
  );
  const confining = others.length === 0 ? /^\/pool\/(.+)/.exec(only ?? "")?.[1] : undefined;
  // What a guest has from its pool does not propagate, unlike a grant on the guest itself.
  const throughPool = !Number(granted[`/vms/${vmid}`]?.["VM.Audit"]);
  return confining && throughPool && !ruledOut(confining) ? { name: confining } : { hidden: { ruledOut } };
}
