import {
  type Destroyed,
  type DestroyRequest,
  DriverError,
  describeError,
  isDriverError,
  type Part,
  type PartsRequest,
  retry,
} from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { openSession, type Session } from "../../api/session.ts";
import { find } from "../../api/xml.ts";
import type { Holding } from "../../model/domain/files.ts";
import { readStored } from "../../model/domain/metadata.ts";
import {
  confirmRemoval,
  doomedFiles,
  planRemoval,
  type Removal,
  snapshotNames,
  undefineWhole,
} from "../../model/domain/removal.ts";
import { deleteVolume, showVolume, type VolumeName } from "../../model/volume/create.ts";
import { closeEntry, openEntry } from "../../model/volume/journal.ts";
import type { Spec } from "./spec.ts";

/** What goes with the definition, whatever else is found. */
function builtInParts(removal: Removal): Part[] {
  const { domain, definition, hibernated } = removal.record;
  const goes = (kind: string, id: string): Part => ({ kind, id, fate: "goes" });
  const tpm = find(definition, "devices/tpm/backend")?.attributes;
  return [
    ...(hibernated ? [goes("saved memory", domain.name)] : []),
    ...snapshotNames(removal).map((name) => goes("snapshot", name)),
    ...(tpm?.type === "emulator" && tpm.persistent_state !== "yes" ? [goes("TPM state", domain.name)] : []),
  ];
}

export async function parts(client: Client, request: PartsRequest<Spec>): Promise<Part[]> {
  const session = openSession(client, request);
  const removal = await planRemoval(session, request.machine.id, "made");
  if (!removal) return [];
  const { domain } = removal.record;
  const autostart = request.successor && (await session.call("domainGetAutostart", { domain }));
  return [
    ...removal.holdings.map(
      ({ kind, location: id, need }): Part =>
        need ? { kind, id, fate: "stays", note: need.reason } : { kind, id, fate: "goes" },
    ),
    ...builtInParts(removal),
    ...(autostart ? [{ kind: "setting", id: "autostart", fate: "goes" } as const] : []),
  ];
}

/** For steps that are safe to repeat, and that no caller could repeat once the domain is gone. */
function insist({ context, signal }: Session, step: () => Promise<unknown>): Promise<unknown> {
  return retry(step, {
    clock: context.clock,
    signal,
    timeoutMs: Infinity,
    maxAttempts: 4,
    shouldRetry: ({ kind }) => kind === "passing" || kind === "outcome-unknown",
  });
}

function madeAt({ record }: Removal, location: string): VolumeName | undefined {
  return readStored(record.definition).volumes.find(({ name }) => location.endsWith(`/${name}`));
}

function describeKept(removal: Removal): string[] {
  function describe({ location, kind, made, need }: Holding): string[] {
    if (!need || kind === "medium") return [];
    const volume = made && madeAt(removal, location);
    if (!volume) return [`${kind} ${location}`];
    return [`volume ${showVolume(volume)}${need.user ? `, which ${need.user} uses` : `: ${need.reason}`}`];
  }
  return removal.holdings.flatMap(describe);
}

/** However it is interrupted, the volumes are listed somewhere: in the definition, or in the journal. */
async function remove(session: Session, removal: Removal): Promise<void> {
  const { client, host } = session;
  const { domain, definition } = removal.record;
  const { mark } = readStored(definition);
  const volumes = doomedFiles(removal).flatMap((location) => madeAt(removal, location) ?? []);
  async function clear(): Promise<void> {
    for (const volume of volumes) await deleteVolume(host, volume, session);
    await closeEntry(host, domain.uuid, session);
  }

  if (
    !mark ||
    volumes.length === 0 ||
    !(await openEntry(client, { uuid: domain.uuid, mark, volumes }, session))
  ) {
    await clear();
    return undefineWhole(session, removal);
  }
  // The domain goes first, or a kill would leave one without its disks that passes for finished.
  await insist(session, () => undefineWhole(session, removal));
  await insist(session, clear).catch((cause: unknown) => {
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
