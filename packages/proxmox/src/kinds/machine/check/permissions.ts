// Whether this login has what the new guest needs.
import type { Finding } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { ROOT_HINT } from "../../../api/errors.ts";
import { ifAnswered } from "../../../api/optional.ts";
import * as wire from "../../../api/wire.ts";
import { error, unproved, warning } from "../../../create/findings.ts";
import { allPrivileges, holds, isRoot, releaseOf } from "../../../model/permissions.ts";
import type { Draft } from "../shared/preview.ts";
import { GUEST, type Need, needsOf, type Right, ZONE } from "./requirements.ts";

/** An id with no entry of its own, which has what every new guest inherits. */
const ANY_GUEST = "/vms/999999999";
const STARTING: Need = { key: undefined, anyOf: [["VM.PowerMgmt", GUEST]] };

/** Undefined if that cannot be told. */
export async function holdsAny(
  client: Client,
  rights: readonly Right[],
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const answers = await Promise.all(
    rights.map(([privilege, path]) => holds(client, privilege, path, signal)),
  );
  return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
}

/** A destroy removes the old guest's entries and takes it out of its pool, so what it has says nothing. */
async function guestPaths(client: Client, { spec, predecessor, signal }: Draft): Promise<string[]> {
  const old = predecessor ? Number(predecessor.id) : Infinity;
  const pool = spec.pool === undefined ? [] : [`/pool/${spec.pool}`];
  if (spec.vmid !== undefined) return [spec.vmid === old ? ANY_GUEST : `/vms/${spec.vmid}`, ...pool];
  // Rights may have been given on free ids in advance.
  const next = await ifAnswered(client, signal, client.shared("/cluster/nextid", wire.nextId, signal));
  const granted = next !== undefined && next < old && (await allPrivileges(client, signal))?.[`/vms/${next}`];
  return [ANY_GUEST, ...pool, ...(granted ? [`/vms/${next}`] : [])];
}

export async function checkRights(client: Client, draft: Draft): Promise<Finding[]> {
  if (isRoot(client)) return [];
  const { signal } = draft;
  const [release, granted = {}, guest] = await Promise.all([
    releaseOf(client, signal),
    allPrivileges(client, signal),
    guestPaths(client, draft),
  ]);
  // A VNet's zone cannot be read with SDN.Use alone, so each zone in which the login has rights is tried.
  const zones = new Set([
    "localnetwork",
    ...Object.keys(granted).flatMap((path) => /^\/sdn\/zones\/([^/]+)/.exec(path)?.[1] ?? []),
  ]);
  const placed = ([privilege, path]: Right): Right[] => {
    const tried = /\/vmbr\d+(\/|$)/.test(path) ? ["localnetwork"] : [...zones];
    const paths = path === GUEST ? guest : new Set(tried.map((zone) => path.replace(ZONE, zone)));
    return [...paths].map((each) => [privilege, each]);
  };

  const judged = await Promise.all(
    [...needsOf(draft, release), STARTING].map(async (need): Promise<Finding[]> => {
      const { key } = need;
      const rights = need.anyOf.flatMap(placed);
      const [privilege, path] = rights[0] ?? [];
      if (!path) {
        const what =
          key === "clone_from" ? "clone a guest that has a device of the host" : `set \`${key}\` like this`;
        return [error(key, `Proxmox lets only root@pam ${what}`, ROOT_HINT)];
      }
      const held = await holdsAny(client, rights, signal);
      if (held !== false) return held ? [] : unproved(draft, "/access/permissions");
      const pool = need.anyOf[0]?.[1] === GUEST && draft.spec.pool ? ` and on /pool/${draft.spec.pool}` : "";
      const where = `${path === ANY_GUEST ? "/vms" : path}${pool}`;
      const message = `This login lacks ${privilege} on ${where}, which ${key ? `\`${key}\`` : "a new guest"} needs`;
      // A machine with `power: stopped` is never started.
      const report = need === STARTING && !draft.replacing ? warning : error;
      return [report(key, message, "Grant it to the user and its token.")];
    }),
  );
  return [...judged.flat(), ...(release === undefined ? unproved(draft, "/version") : [])];
}
