import { isJsonArray, isJsonObject, type Json, type JsonObject } from "@spindrift/core";
import { peekData } from "../sdb/resolve.ts";
import type { Sdb } from "../sdb/sdb.ts";
import { namedCredentials } from "../secrets.ts";
import { fromJson } from "../tree.ts";

/** What is named like a credential or looks like one, at any depth. */
export function credentialsIn(value: Json): string[] {
  return [...namedCredentials(fromJson(value, { file: "" })), ...communityNames(value)];
}

/** SNMP's communities are often written as `community: {NAME: {mode: ro}}`, where the key is the secret. */
function communityNames(value: Json, isCommunity = false): string[] {
  if (isJsonArray(value)) return value.flatMap((item) => communityNames(item, isCommunity));
  if (!isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    isCommunity && isJsonObject(item) ? [key] : communityNames(item, /communit(y|ies)$/i.test(key)),
  );
}

/** A pillar's credentials, and what its sdb addresses hold. No store is asked for the sake of this. */
export function pillarSecrets(pillar: JsonObject, sdb: Sdb): string[] {
  const fromSdb: string[] = [];
  const { value } = peekData({ value: pillar }, sdb, { pillar }, (secret) => fromSdb.push(secret));
  return [...fromSdb, ...credentialsIn(value)];
}
