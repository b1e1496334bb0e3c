// What differs between a machine and its settings.
import { isDeepStrictEqual } from "node:util";
import type { Change, Diagnostic, Machine } from "@spindrift/core";
import { markOf } from "../../runtime/marks/ownership.ts";
import type { Session } from "../../runtime/session.ts";
import type { Fleet } from "../api.ts";
import { fixedChanges, isWithin } from "../wanted/fixed-edits.ts";
import { safeToShow, type Wanted } from "../wanted/wanted.ts";

/** What the driver finds, but for the fields that the user has it ignore. */
export async function differences(
  fleet: Fleet,
  machine: Machine,
  { spec, ignored }: Wanted,
): Promise<Change[]> {
  const { fields, specWithout } = ignored;
  const found = await fleet.diff(machine, spec, fields);
  const changes = found.filter(({ field }) => !fields.some((key) => isWithin(field, key)));
  if (changes.length === 0 || specWithout === undefined) return changes;
  // A key may show under another field, as `disk_size` does under `scsi0.size`. What it has no part in is found anyway.
  const anyway = await fleet.diff(machine, specWithout, fields);
  return changes.filter((change) =>
    anyway.some(({ field, to }) => field === change.field && isDeepStrictEqual(to, change.to)),
  );
}

/** `found`, safe to show, with the edits to keys that the provider never reports. */
export async function withFixedChanges(
  session: Session,
  { connection }: Fleet,
  wanted: Wanted,
  machine: Machine,
  found: readonly Change[],
): Promise<{ changes: Change[]; warnings: Diagnostic[] }> {
  const shown = found.map((change) => ({
    ...change,
    from: safeToShow(session, connection, change.field, change.from),
    to: safeToShow(session, connection, change.field, change.to),
  }));
  const made = markOf(machine)?.made;
  if (!made) return { changes: shown, warnings: [] };
  const { changes, warnings } = await fixedChanges(session, connection, wanted, { machine, made, found });
  return { changes: [...shown, ...changes], warnings };
}
