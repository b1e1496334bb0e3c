import { describeError, type Gap, isDriverError } from "@spindrift/core";
import { type Client, nodePath } from "../api/client.ts";
import * as wire from "../api/wire.ts";

/** Its `name` is undefined when the guest has none yet, or its node did not answer. */
export interface ListedGuest extends wire.GuestRow {
  /** Whether the guest's own node said so. */
  readonly live: boolean;
  readonly row: wire.Row;
}

export interface GuestList {
  readonly guests: readonly ListedGuest[];
  readonly gaps: Gap[];
}

const LOOKS = 3;

/**
 * `/cluster/resources` knows which ids exist and where. Its names and states come from statistics, which
 * may be missing, old or another guest's, so those are asked of each node. `full` also tells a paused
 * virtual machine from a running one, at the cost of the node asking each.
 */
export async function listGuests(
  client: Client,
  signal: AbortSignal,
  { full }: { full: boolean },
): Promise<GuestList> {
  const guests = new Map<number, ListedGuest>();
  for (let look = 1; ; look++) {
    const resources = await client.get("/cluster/resources", wire.rows, signal);
    const gaps: Gap[] = [];
    const offline = resources
      .filter((row) => row.type === "node" && row.status === "offline")
      .map((row) => row.node);
    const rows = resources.filter(({ type }) => type === "qemu" || type === "lxc");
    const listed = rows.flatMap((row) => parseRow(row, false, gaps));
    const byId = new Map(listed.map((guest) => [guest.vmid, guest]));
    // A later look is only for guests that moved or went while the earlier one was being taken.
    const sought = listed.filter(({ vmid }) => !guests.get(vmid)?.live);
    const groups = new Map(sought.map(({ node, type }) => [`${node}/${type}`, { node, type }]));
    const silent = new Map<string, string>();

    await Promise.all(
      [...groups.values()].map(async ({ node, type }) => {
        if (offline.includes(node)) return void silent.set(node, "it is offline");
        try {
          const query = full && type === "qemu" ? { full } : {};
          const own = await client.get(nodePath(node, type), wire.rows, signal, { query, impatient: true });
          for (const row of own) {
            const { name, lock, template, ...lasting } = byId.get(Number(row.vmid))?.row ?? {};
            const whole = { ...lasting, ...row, id: `${type}/${row.vmid}`, node, type };
            for (const guest of parseRow(whole, true, gaps)) guests.set(guest.vmid, guest);
          }
        } catch (error) {
          if (!isDriverError(error) || signal.aborted) throw error;
          silent.set(node, describeError(error));
        }
      }),
    );

    const unseen = sought.filter(({ vmid }) => !guests.has(vmid));
    if (look < LOOKS && gaps.length === 0 && unseen.some(({ node }) => !silent.has(node))) continue;
    for (const node of new Set(unseen.map((guest) => guest.node))) {
      const ids = unseen.filter((guest) => guest.node === node && !guest.template).map(({ vmid }) => vmid);
      const why = silent.get(node) ?? "it does not list them";
      if (ids.length > 0)
        gaps.push({ reason: `Node ${node} cannot name its guests ${abridge(ids)}: ${why}` });
    }
    return { guests: [...guests.values(), ...unseen].sort((a, b) => a.vmid - b.vmid), gaps };
  }
}

function parseRow(row: wire.Row, live: boolean, gaps: Gap[]): ListedGuest[] {
  const { data, error } = wire.guestRow.safeParse(row);
  if (!data) {
    const fields = error.issues.map(({ path }) => path.join(".")).join(", ");
    gaps.push({ reason: `The record of guest ${row.id ?? row.vmid} has an unreadable ${fields}` });
    return [];
  }
  const { vmid, name } = data;
  const named = live && name !== `VM ${vmid}` && name !== `CT${vmid}`;
  const status = live ? (data.qmpstatus ?? data.status) : "unknown";
  return [{ ...data, name: named ? name : undefined, status, live, row }];
}

function abridge(ids: readonly number[]): string {
  const shown = ids
    .toSorted((a, b) => a - b)
    .slice(0, 10)
    .join(", ");
  return ids.length > 10 ? `${shown} and ${ids.length - 10} more` : shown;
}
