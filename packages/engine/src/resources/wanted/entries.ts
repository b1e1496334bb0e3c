// The kind of each entry of a map, and which entries a command means by the names that it was given.
import type { MachineConfig } from "@spindrift/config";
import { type Diagnostic, type Position, suggest } from "@spindrift/core";
import { groupBy } from "../../runtime/group.ts";
import { type Named, parseKind, spellingsOf } from "../../runtime/names.ts";
import type { Session } from "../../runtime/session.ts";

type Written = Pick<MachineConfig, "provider" | "settings">;

/** The `kind` of a profile or map entry. A provider's or the main file's would make every machine something else. */
export async function writtenKind(
  session: Session,
  { provider, settings }: Written,
): Promise<string | undefined> {
  const { kind = null } = settings.values;
  const level = kind !== null && settings.origin(["kind"])?.level;
  if (level !== "profile" && level !== "map") return undefined;
  // A driver's machines may have a setting of this name. One that does not load is its provider's gap.
  const driver = await session.loader.load(provider.driver).catch(() => undefined);
  return driver && session.keysOf(driver).specKeys.known.has("kind") ? undefined : String(kind);
}

/** Each with its kind, as a `Named` has it. */
export async function withKinds<Entry extends Written & { readonly name: string }>(
  session: Session,
  entries: Iterable<Entry>,
): Promise<(Named & { readonly entry: Entry })[]> {
  const named: (Named & { readonly entry: Entry })[] = [];
  for (const entry of entries)
    named.push({ entry, name: entry.name, kind: parseKind(await writtenKind(session, entry)) });
  return named;
}

/** The one that each name means. A name that means none or several adds to `mistakes`, where `absent` ends the message. */
export function pickNamed<One extends Named>(
  all: readonly One[],
  names: readonly string[],
  { flag = "", absent, at }: { readonly flag?: string; readonly absent: string; readonly at?: Position },
  mistakes: Diagnostic[],
): One[] {
  const bySpelling = groupBy(names.length > 0 ? all : [], spellingsOf);
  return names.flatMap((name) => {
    const meant = bySpelling.get(name) ?? [];
    if (meant.length === 1) return meant;
    const choices = meant.map((one) => spellingsOf(one)[1]).join(" or ");
    const message = `${flag}"${name}" is ${choices ? "the name of several resources" : absent}`;
    const known = all.map((one) => one.name);
    const hint = choices ? `Write ${choices}.` : suggest(name, known);
    mistakes.push({ severity: "error", at, message, hint });
    return [];
  });
}
