// A result is data, so nothing is cut out of its text. Only a whole field is hidden, and only for its key.
import { isCredentialName } from "@spindrift/config";
import {
  isSecretKey,
  type Json,
  type JsonObject,
  MASK,
  type Masker,
  type Member,
  membersOf,
  withMembers,
} from "@spindrift/core";

/** Keys that may as well be a machine's name, a volume's id, a count or a command: `db-pass`, `key`, `pass`. */
const AMBIGUOUS_KEY = /\W|^(key|pass)$/i;

/**
 * Masks the fields that are secrets by their key. Where the key leaves doubt, as do the `declared` ones of a
 * driver's settings, the value must also be a known secret. A value with nothing to mask is not copied.
 */
export function maskSecretFields<Value extends Json>(
  masker: Masker,
  result: Value,
  declared: ReadonlySet<string> = new Set(),
): Value {
  const isSuspect = (key: string, keys: readonly string[]): boolean =>
    declared.has(key) || isCredentialName(key) || isSecretKey(key, keys);
  const isKnown = (value: string | number): boolean => masker.text(String(value)) === MASK;

  // Listings are large, so members are built only where something has changed.
  function masked(value: Json, isWithinSuspect: () => boolean): Json {
    if (value === null || typeof value === "boolean") return value;
    if (typeof value !== "object") return isKnown(value) && isWithinSuspect() ? MASK : value;
    const keys = Object.keys(value);
    let changed: Map<string, Json> | undefined;
    for (const key of keys) {
      const item = (value as JsonObject)[key] ?? null;
      const shown =
        isTelling(item) && isSecretKey(key, keys) && !AMBIGUOUS_KEY.test(key)
          ? MASK
          : masked(item, () => isSuspect(key, keys) || isWithinSuspect());
      if (!Object.is(shown, item)) changed = (changed ?? new Map<string, Json>()).set(key, shown);
    }
    if (!changed) return value;
    const members = membersOf(value).map((member): Member => {
      const shown = changed.get(String(member.key));
      return shown === undefined ? member : { key: member.key, value: shown };
    });
    return withMembers(value, members);
  }
  return masked(result, () => false) as Value;
}

/** Text that is empty, or that the provider has masked, gives nothing away. */
function isTelling(value: Json): boolean {
  return typeof value === "number" || (typeof value === "string" && /[^*]/.test(value));
}
