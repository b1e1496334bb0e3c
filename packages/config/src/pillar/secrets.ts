import { isJsonArray, isJsonObject, type Json, type JsonObject } from "@spindrift/core";
import { peekData } from "../sdb/resolve.ts";
import type { Sdb } from "../sdb/sdb.ts";
import { namedCredentials } from "../secrets.ts";
import { fromJson } from "../tree.ts";

/** What is named like a credential or looks like one, at any depth. */
export function credentialsIn(value: Json): string[] {
  return [...namedCredentials(fromJson(value, { file: "" })), ...communityNames(value)];
}

const SNMP_SETTING = /^(mode|acl|access|authorization|view|permissions?|ro|rw|clients)$/i;
/** OpenConfig's own containers. */
const NO_NAME = /^(config|state)$/;

/** SNMP's communities are often written as `community: {NAME: {mode: ro}}`, where the key is the secret. BGP's are none. */
function communityNames(value: Json, isCommunity = false, inSnmp = false): string[] {
  if (isJsonArray(value)) return value.flatMap((item) => communityNames(item, isCommunity, inSnmp));
  if (!isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    if (!isCommunity || !isJsonObject(item))
      return communityNames(item, /communit(y|ies)$/i.test(key), inSnmp || /snmp/i.test(key));
    const settings = Object.keys(item);
    const isSnmp = inSnmp || settings.length === 0 || settings.some((each) => SNMP_SETTING.test(each));
    return isSnmp && !NO_NAME.test(key) ? [key] : [];
  });
}

/** A pillar's credentials, and what its sdb addresses hold. No store is asked for the sake of this. */
export function pillarSecrets(pillar: JsonObject, sdb: Sdb): string[] {
  const fromSdb: string[] = [];
  const { value } = peekData({ value: pillar }, sdb, { pillar }, (secret) => fromSdb.push(secret));
  return [...fromSdb, ...credentialsIn(value)];
}
