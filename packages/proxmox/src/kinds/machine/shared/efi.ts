// An EFI disk's type and Secure Boot keys are copied into its volume when that is made, so a clone that declares
// others needs a volume of its own.

import type { Client } from "../../../api/client.ts";
import { writeSettings } from "../../../model/config.ts";
import { ALLOCATION, diskSetting, displaces, volumeIn, volumesOf } from "../../../model/disks.ts";
import { type Guest, withGuest } from "../../../model/guests.ts";
import { writeNotes } from "../../../model/notes.ts";
import { formatProperties, parseProperties, splitList } from "../../../model/properties.ts";
import { declaredConfig, type GuestRequest, type Spec } from "../spec.ts";

const SLOT = "efidisk0";

/** What to write for a new volume, if the inherited one will not do. Under `protection` that one could not go. */
export function newEfiDisk({ type, config }: Pick<Guest, "type" | "config">, spec: Spec): string | undefined {
  const declared = declaredConfig(spec, type)[SLOT];
  const wanted = parseProperties(SLOT, declared);
  if (!declared || !ALLOCATION.test(wanted.get("volume") ?? "") || config.protection === "1")
    return undefined;
  const next = diskSetting(SLOT, declared, config[SLOT]);
  if (!next || !displaces(SLOT, config[SLOT], next)) return undefined;
  const inherited = [...parseProperties(SLOT, config[SLOT])].filter(
    ([name]) => name !== "size" && name !== "ms-cert",
  );
  return formatProperties(SLOT, new Map([...inherited, ...wanted]));
}

/** Only for a clone that owes it, and so has never been started. Says whether it wrote. */
export async function renewEfiDisk(client: Client, request: GuestRequest, guest: Guest): Promise<boolean> {
  const { text, meta } = guest.notes;
  const owed = splitList(meta?.owes);
  const efidisk0 = newEfiDisk(guest, request.spec);
  if (!meta || !owed.includes(SLOT) || !efidisk0) return false;
  const owes = owed.filter((key) => key !== SLOT).join() || undefined;
  await writeSettings(client, request, guest, {
    efidisk0,
    description: writeNotes({ text, meta: { ...meta, owes } }),
  });

  const inherited = volumeIn(SLOT, guest.config[SLOT])?.id;
  await withGuest(client, request, async (now) => {
    const unused = volumesOf(now.config).find(({ slot, id }) => id === inherited && slot !== SLOT);
    if (unused) await writeSettings(client, request, now, { delete: unused.slot });
  });
  return true;
}
