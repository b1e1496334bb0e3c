// Settings as a plan may show them.
import { isUserDataKey } from "@spindrift/config";
import {
  isSecretKey,
  type Json,
  MASK,
  type Member,
  maskSecretKeys,
  membersOf,
  withMembers,
} from "@spindrift/core";
import type { DriverKeys } from "../../runtime/providers/driver-keys.ts";
import type { Session } from "../../runtime/session.ts";

/** JSON would turn `1.10` into `1.1`. */
export function asWritten({ value, written }: Member): Json {
  if (typeof value !== "object" || value === null)
    return typeof value === "number" && written !== undefined && written !== String(value) ? written : value;
  const members = membersOf(value).map((member) => ({ key: member.key, value: asWritten(member) }));
  return withMembers(value, members);
}

/** A setting's value as a plan may show it. One from sdb is shown, unless it is a credential. */
export function safeToShow(session: Session, keys: DriverKeys, key: string, value: Json): Json {
  if (value === null || typeof value === "boolean") return value;
  if (keys.entryKeys.secret.has(key) || isSecretKey(key) || isUserDataKey(key)) return MASK;
  return session.fileSecrets.credentials.json(maskSecretKeys(value));
}
