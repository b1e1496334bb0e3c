// What this login may do.
import type { Client } from "../api/client.ts";
import { fatal } from "../api/errors.ts";
import * as wire from "../api/wire.ts";

const PATH = "/access/permissions";

export type Grant = readonly [privilege: string, path: string];

/** Proxmox compares the login with this name, which a token never equals, even one of root's. */
export function isRoot({ settings: { login } }: Client): boolean {
  return "user" in login && login.user === "root@pam";
}

/** By path, for each path that has an entry of its own or is in a pool. A 1 means that the privilege propagates. */
export function allPrivileges(client: Client, signal: AbortSignal): Promise<wire.Permissions | undefined> {
  return client.tryShared(PATH, wire.permissions, signal);
}

/**
 * The server weighs groups, pools, `NoAccess` and a token's separation, so each path is asked about. Undefined
 * if it does not answer.
 */
export async function isGranted(
  client: Client,
  privilege: string,
  path: string,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const granted = await client.tryShared(PATH, wire.permissions, signal, { query: { path } });
  return granted && privilege in (granted[path] ?? {});
}

/** Refuses what this login is known not to be allowed. `purpose` is such as "migrating web1". */
export async function requireGrant(
  client: Client,
  [privilege, path]: Grant,
  purpose: string,
  signal: AbortSignal,
): Promise<void> {
  if ((await isGranted(client, privilege, path, signal)) !== false) return;
  throw fatal(
    `This login lacks ${privilege} on ${path}, which ${purpose} needs`,
    "Grant it to the user and its token.",
  );
}

/** Such as 8.4. Some of the rules changed with it. */
export async function pveVersion(client: Client, signal: AbortSignal): Promise<number | undefined> {
  return client.tryShared("/version", wire.version, signal);
}
