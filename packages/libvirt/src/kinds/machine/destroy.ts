import {
  type Destroyed,
  type DestroyRequest,
  DriverError,
  describeError,
  isDriverError,
} from "@spindrift/core";
import { type Client, openSession, repeat, type Session } from "../../api/index.ts";
import { readMetadata } from "../../model/domain/metadata.ts";
import {
  confirmRemoval,
  filesToDelete,
  planRemoval,
  type Removal,
  undefineAll,
} from "../../model/domain/removal.ts";
import { closeEntry, openEntry } from "../../model/volume/journal.ts";
import { showVolume, type VolumeName } from "../../model/volume/read.ts";
import { deleteVolume } from "../../model/volume/removal.ts";

/** For steps that are safe to repeat, and that no caller could repeat once the domain is gone. */
function withRetries(session: Session, step: () => Promise<void>): Promise<void> {
  return repeat(session, step, 4, ({ kind }) => kind === "passing" || kind === "outcome-unknown");
}

function madeAt({ record }: Removal, location: string): VolumeName | undefined {
  return readMetadata(record.definition).volumes.find(({ name }) => location.endsWith(`/${name}`));
}

function describeKept(removal: Removal): string[] {
  return removal.files.flatMap(({ location, kind, made, kept }) => {
    if (!kept || kind === "medium") return [];
    const volume = made && madeAt(removal, location);
    if (!volume) return [`${kind} ${location}`];
    return [`volume ${showVolume(volume)}${kept.user ? `, which ${kept.user} uses` : `: ${kept.reason}`}`];
  });
}

/** However it is interrupted, the volumes are listed somewhere: in the definition, or in the journal. */
async function remove(session: Session, removal: Removal): Promise<void> {
  const { domain, definition } = removal.record;
  const { mark } = readMetadata(definition);
  const volumes = filesToDelete(removal).flatMap((location) => madeAt(removal, location) ?? []);
  async function clear(): Promise<void> {
    for (const volume of volumes) await deleteVolume(session, volume);
    await closeEntry(session, domain.uuid);
  }

  if (!mark || volumes.length === 0 || !(await openEntry(session, { uuid: domain.uuid, mark, volumes }))) {
    await clear();
    return undefineAll(session, removal);
  }
  // The domain goes first, or a kill would leave one without its disks that passes for finished.
  await withRetries(session, () => undefineAll(session, removal));
  await withRetries(session, clear).catch((cause: unknown) => {
    if (!isDriverError(cause)) throw cause;
    const message = `${domain.name} is gone, but its volumes may stay: ${describeError(cause)}`;
    throw new DriverError("fatal", message, { hint: "Run the destroy again to remove them.", cause });
  });
}

export async function destroy(client: Client, request: DestroyRequest): Promise<Destroyed> {
  const session = openSession(client, request);
  const { machine, keep = [] } = request;
  const plan = await planRemoval(session, machine.id, "made", (location) =>
    keep.some(({ id }) => id === location) ? { reason: "the plan said that it stays" } : undefined,
  );
  if (!plan) return {};
  const confirmed = await confirmRemoval(session, plan, async (removal) => removal);
  await remove(session, confirmed);
  return { kept: describeKept(confirmed) };
}
