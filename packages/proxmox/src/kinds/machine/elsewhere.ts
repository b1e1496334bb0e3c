import { DriverError, flag, type JsonObject, type Machine, type Operation, text } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../api/client.ts";
import { fatal } from "../../api/errors.ts";
import { findGuest, locate, refOf } from "../../model/guests.ts";
import { readNotes } from "../../model/notes.ts";
import { type Pool, poolOf } from "../../model/pools.ts";
import { vmid } from "./spec.ts";

// A destroy needs no valid spec, so whatever is not understood counts as not said.
const id = vmid.optional().catch(undefined);
const pool = text.optional().catch(undefined);
const placement = z.object({
  vmid: id,
  pool,
  create: z.object({ vmid: id, pool }).catch({}),
  clone: z.object({ newid: id, pool }).catch({}),
});
const listed = z.object({ pool, config: z.object({ description: text.optional() }).catch({}) });

/** Salt gives a clone a free id whatever `vmid` says, so this guest may be the profile's own or another's. */
async function refuseSaltClone(
  client: Client,
  machine: Machine,
  wantedId: number,
  signal: AbortSignal,
): Promise<void> {
  const ref = await locate(client, wantedId, signal);
  const owner = ref && (await findGuest(client, ref, signal));
  if (owner?.name === machine.name) return;
  throw fatal(
    `Cannot tell whether ${machine.name} (${machine.id}) is the map's machine, since Salt ignores \`vmid: ${wantedId}\` on a clone`,
    `If it is, remove \`vmid\` or set \`vmid: ${machine.id}\`. If not, remove \`clone: True\`, which \`clone_from\` implies.`,
  );
}

/** A guest's node is no part of where it belongs, since guests migrate. */
export async function elsewhere(
  machine: Machine,
  settings: JsonObject,
  { client, signal }: Operation & { readonly client: Client },
): Promise<string | undefined> {
  const { create, clone, ...flat } = placement.parse(settings);
  const { vmid: actual } = refOf(machine);
  const details = listed.parse(machine.details);
  const notes = readNotes(actual, details.config.description);
  const { birth, pool: madeIn } = notes.meta ?? {};
  const wantedId = clone.newid ?? create.vmid ?? flat.vmid ?? actual;
  if (wantedId !== actual) {
    if (!birth && flag.safeParse(settings.clone).data)
      await refuseSaltClone(client, machine, wantedId, signal);
    return `guest ${actual}, not ${wantedId}`;
  }

  const wanted = clone.pool ?? create.pool ?? flat.pool;
  // People put guests in pools by hand, so only the pool of the profile that made one counts against silence.
  if (!wanted) return madeIn && `pool ${madeIn}, and these settings name no pool`;
  if (madeIn === wanted) return undefined;
  const { name, hidden }: Pool = details.pool
    ? { name: details.pool }
    : await poolOf(client, { vmid: actual, notes }, signal);
  if (name !== undefined) return name === wanted ? undefined : `pool ${name}, not ${wanted}`;
  // Salt leaves a clone out of its profile's pool, so being in none says something only of a guest that we made.
  if (!hidden) return birth ? `no pool, not ${wanted}` : undefined;
  if (hidden.ruledOut(wanted)) return `a pool that this login cannot see, not ${wanted}`;
  // A guest joins its pool a moment before it is unlocked, and has no notes until then.
  if (machine.state === "pending") return undefined;
  const message = `This login cannot tell whether ${machine.name} (${actual}) is in pool ${wanted}`;
  const hint = `Grant Pool.Audit on /pool/${wanted} to the user and its token.`;
  throw new DriverError("denied", message, { hint });
}
