// What a resource is called. Resources of different kinds may share a name.
import type { Machine } from "@spindrift/core";

export interface Named {
  readonly name: string;
  /** Absent for a machine. */
  readonly kind?: string | undefined;
}

export const MACHINE = "machine";

export function kindOf({ kind }: Pick<Named, "kind">): string {
  return kind ?? MACHINE;
}

/** The reverse of `kindOf`: what a `Named` holds for a kind as a user writes it. */
export function parseKind(written: string | undefined): Named["kind"] {
  return written === MACHINE ? undefined : written;
}

export function isMachine<Found extends Pick<Named, "kind">>(found: Found): found is Found & Machine {
  return found.kind === undefined;
}

/** What a user may write for it: its name, or `KIND/NAME`, which tells it from namesakes of other kinds. */
export function spellingsOf(named: Named): string[] {
  return [named.name, `${kindOf(named)}/${named.name}`];
}

/** Equal for names that a provider takes for the same. */
export function nameKey(
  { ignoresCase }: { readonly ignoresCase?: boolean | undefined },
  name: string,
): string {
  return ignoresCase ? name.toLowerCase() : name;
}
