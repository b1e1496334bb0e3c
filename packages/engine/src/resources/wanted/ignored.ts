// `ignore_changes`: settings that count for a new resource alone.
import { type Diagnostic, type JsonObject, parseAsWritten, pickMembers, suggest } from "@spindrift/core";
import type { DriverKeys } from "../../runtime/providers/driver-keys.ts";

export interface Ignored {
  readonly fields: readonly string[];
  /** The spec as it would be without them. Absent if that is the same spec, or none at all. */
  readonly specWithout?: unknown;
}

/** These arrive at a driver as `userdata`. */
const USERDATA_SOURCES = ["userdata_file", "userdata_template"];

export function ignoredOf({ definition }: DriverKeys, names: readonly string[], values: JsonObject): Ignored {
  const fields = names.some((name) => USERDATA_SOURCES.includes(name)) ? [...names, "userdata"] : names;
  const schema = definition?.spec;
  let rest = values;
  let specWithout: unknown;
  // One by one, since a key that is required cannot be left out.
  for (const field of fields.filter((name) => Object.hasOwn(values, name))) {
    const fewer = pickMembers(rest, (key) => key !== field);
    const parsed = schema && parseAsWritten(schema, fewer);
    if (parsed?.success) [rest, specWithout] = [fewer, parsed.data];
  }
  return { fields, specWithout };
}

/** A slip here would let an apply make the very change that was to be left out. */
export function mistakesIn(
  names: readonly string[],
  { entryKeys }: DriverKeys,
): Pick<Diagnostic, "message" | "hint">[] {
  return names.flatMap((name) => {
    const [key = name] = name.split(".");
    if (key === "protect")
      return { message: `"ignore_changes" cannot name "protect"`, hint: "Remove one of the two." };
    if (entryKeys.open || entryKeys.known.has(key)) return [];
    return {
      message: `"ignore_changes" names "${key}", which is not a setting here`,
      hint: suggest(key, entryKeys.known),
    };
  });
}
