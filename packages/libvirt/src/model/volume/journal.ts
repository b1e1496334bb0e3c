// Volumes cannot carry a mark, so while they have no domain a journal entry speaks for them. An entry
// is the description of a libvirt secret with no value: one call stores it, whatever the type of pool.
import { DriverError, describeError, ifPresent, isDriverError } from "@spindrift/core";
import * as z from "zod";
import { ErrorCode, hasCode, mapLimited, orUndefined, type Secret, type Session } from "../../api/index.ts";
import { element, parseXml, serializeXml, valueAt } from "../../api/xml.ts";
import { showVolume } from "./read.ts";
import { deleteVolume } from "./removal.ts";

const HEADING = "spindrift journal 1: ";
export const volumeName = z.object({ pool: z.string(), name: z.string() });
const contents = z.object({ mark: z.string(), volumes: z.array(volumeName) });

/** For a machine's volumes, `uuid` is the one that its domain will have. */
type Entry = z.output<typeof contents> & { readonly uuid: string };

/** A host may run without the secret driver, or keep it from us. Machines can be made there all the same. */
function isUnavailable(error: unknown): boolean {
  const noDaemon = hasCode(error, ErrorCode.system) && error.message.includes("virtsecretd");
  return noDaemon || hasCode(error, ErrorCode.notSupported, ErrorCode.accessDenied);
}

function ifAvailable<Value>(call: Promise<Value>): Promise<Value | undefined> {
  return orUndefined(ifPresent(call), isUnavailable);
}

export async function closeEntry(session: Session, uuid: string): Promise<void> {
  const secret = await ifAvailable(session.call("secretLookupByUuid", { uuid }));
  if (secret) await session.find("secretUndefine", { secret });
}

/** False on a host that keeps no journal. */
export async function openEntry(session: Session, { uuid, mark, volumes }: Entry): Promise<boolean> {
  const description = HEADING + JSON.stringify({ mark, volumes });
  const parts = [element("uuid", {}, uuid), element("description", {}, description)];
  const xml = serializeXml(element("secret", { ephemeral: "no", private: "yes" }, ...parts));
  return (await ifAvailable(session.call("secretDefineXml", { xml }))) !== undefined;
}

/** Runs `work`, which makes the entry's volumes and puts them to use. If it fails they are deleted. */
export async function withEntry<T>(session: Session, entry: Entry, work: () => Promise<T>): Promise<T> {
  if (entry.volumes.length === 0) return work();
  if (!(await openEntry(session, entry))) {
    session.warn(
      `${session.host.label} stores no secrets for us, so the volumes of an interrupted create will not be found again`,
    );
  }
  let result: T;
  try {
    result = await work();
  } catch (error) {
    // The daemon may yet finish what we asked, so the volumes must stay, and the entry with them.
    if (session.signal.aborted || isDriverError(error, "outcome-unknown")) throw error;
    try {
      for (const volume of entry.volumes) await deleteVolume(session, volume);
      await closeEntry(session, entry.uuid);
    } catch (cause) {
      session.warn(`Could not remove ${entry.volumes.map(showVolume).join(", ")}: ${describeError(cause)}`);
    }
    throw error;
  }
  try {
    await closeEntry(session, entry.uuid);
  } catch (error) {
    if (!isDriverError(error)) throw error;
    // The work is done, and must not be reported as failed. `finish` and `destroy` try again.
    session.warn(`Could not remove the secret ${entry.uuid}: ${describeError(error)}`);
  }
  return result;
}

async function readEntry(session: Session, secret: Secret): Promise<Entry[]> {
  const xml = await session.find("secretGetXml", { secret });
  const description = xml && valueAt(parseXml(xml), "description");
  if (!description?.startsWith(HEADING)) return [];
  try {
    return [{ uuid: secret.uuid, ...contents.parse(JSON.parse(description.slice(HEADING.length))) }];
  } catch (cause) {
    const hint = `Remove it with virsh secret-undefine ${secret.uuid}.`;
    throw new DriverError("fatal", `The journal entry in the secret ${secret.uuid} is damaged`, {
      hint,
      cause,
    });
  }
}

/** The entries whose domain does not exist. */
export async function orphanedEntries(session: Session): Promise<Entry[]> {
  const secrets = (await ifAvailable(session.call("listAllSecrets", {}))) ?? [];
  const entries = await mapLimited(secrets, async (secret) =>
    (await session.find("domainLookupByUuid", { uuid: secret.uuid })) ? [] : readEntry(session, secret),
  );
  return entries.flat();
}
