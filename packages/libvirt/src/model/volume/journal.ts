// Volumes cannot carry a mark, so while they have no domain a journal entry speaks for them. An entry
// is the description of a libvirt secret with no value: one call stores it, whatever the type of pool.
import { DriverError, describeError, isDriverError, type Leftover, type Operation } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../api/client.ts";
import { mapLimited } from "../../api/limit.ts";
import { ErrorCode, type Host, hasCode, ifPresent, type Secret } from "../../api/rpc/index.ts";
import { openSession } from "../../api/session.ts";
import { element, parseXml, serializeXml, valueAt } from "../../api/xml.ts";
import type { VolumeFacts } from "../pool/read.ts";
import { lookCloser, type Survey, surveyHost } from "../usage/scan.ts";
import { findNeeds, type Need } from "../usage/uses.ts";
import { deleteVolume, showVolume, type VolumeName } from "./create.ts";

const HEADING = "spindrift journal 1: ";
const volumeName = z.object({ pool: z.string(), name: z.string() });
const contents = z.object({ mark: z.string(), volumes: z.array(volumeName) });

export interface Entry {
  /** For a machine's volumes, the UUID that its domain will have. */
  readonly uuid: string;
  readonly mark: string;
  readonly volumes: readonly VolumeName[];
}

/** A host may run without the secret driver, or keep it from us. Machines can be made there all the same. */
function isUnavailable(error: unknown): boolean {
  const noDaemon = hasCode(error, ErrorCode.system) && error.message.includes("virtsecretd");
  return noDaemon || hasCode(error, ErrorCode.notSupported, ErrorCode.accessDenied);
}

async function ifAvailable<Value>(call: Promise<Value>): Promise<Value | undefined> {
  try {
    return await ifPresent(call);
  } catch (error) {
    if (isUnavailable(error)) return undefined;
    throw error;
  }
}

export async function closeEntry(host: Host, uuid: string, request: Operation): Promise<void> {
  const secret = await ifAvailable(host.call("secretLookupByUuid", { uuid }, request));
  if (secret) await ifPresent(host.call("secretUndefine", { secret }, request));
}

/** False on a host that keeps no journal. */
export async function openEntry(
  client: Client,
  { uuid, mark, volumes }: Entry,
  request: Operation,
): Promise<boolean> {
  const host = client.host();
  const description = HEADING + JSON.stringify({ mark, volumes });
  const xml = serializeXml(
    element(
      "secret",
      { ephemeral: "no", private: "yes" },
      element("uuid", {}, uuid),
      element("description", {}, description),
    ),
  );
  return (await ifAvailable(host.call("secretDefineXml", { xml }, request))) !== undefined;
}

/** Runs `work`, which makes the entry's volumes and puts them to use. If it fails they are deleted. */
export async function withEntry<T>(
  client: Client,
  entry: Entry,
  request: Operation,
  work: () => Promise<T>,
): Promise<T> {
  const host = client.host();
  if (entry.volumes.length === 0) return work();
  if (!(await openEntry(client, entry, request))) {
    client.context.log.warn(
      `${host.label} stores no secrets for us, so the volumes of an interrupted create will not be found again`,
    );
  }
  let result: T;
  try {
    result = await work();
  } catch (error) {
    // The daemon may yet finish what we asked, so the volumes must stay, and the entry with them.
    if (request.signal.aborted || isDriverError(error, "outcome-unknown")) throw error;
    try {
      for (const volume of entry.volumes) await deleteVolume(host, volume, request);
      await closeEntry(host, entry.uuid, request);
    } catch (cause) {
      client.context.log.warn(
        `Could not remove ${entry.volumes.map(showVolume).join(", ")}: ${describeError(cause)}`,
      );
    }
    throw error;
  }
  try {
    await closeEntry(host, entry.uuid, request);
  } catch (error) {
    if (!isDriverError(error)) throw error;
    // The work is done, and must not be reported as failed. `finish` and `destroy` try again.
    client.context.log.warn(`Could not remove the secret ${entry.uuid}: ${describeError(error)}`);
  }
  return result;
}

async function readEntry(host: Host, secret: Secret, request: Operation): Promise<Entry[]> {
  const xml = await ifPresent(host.call("secretGetXml", { secret }, request));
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

/** The volume, if it exists, and why it must stay. */
function judge(survey: Survey, { pool, name }: VolumeName): { found?: VolumeFacts; need?: Need | undefined } {
  if (survey.pools.some((each) => each.pool.name === pool && !each.active))
    return { need: { reason: `the pool ${pool} is not running` } };
  const found = [...survey.volumes.values()].find(
    ({ volume }) => volume.pool === pool && volume.name === name,
  );
  return found ? { found, need: findNeeds(survey, [found.path]).get(found.path) } : {};
}

export async function leftovers(client: Client, request: Operation): Promise<Leftover[]> {
  const host = client.host();
  const secrets = (await ifAvailable(host.call("listAllSecrets", {}, request))) ?? [];
  const unfinished = await mapLimited(secrets, async (secret) => {
    const defined = await ifPresent(host.call("domainLookupByUuid", { uuid: secret.uuid }, request));
    return defined ? [] : readEntry(host, secret, request);
  });
  const entries = unfinished.flat();
  if (entries.length === 0) return [];
  const survey = await surveyHost(openSession(client, request));
  const found: Leftover[] = [];
  for (const { uuid, mark, volumes } of entries) {
    let unproved = false;
    for (const name of volumes) {
      const { found: volume, need } = judge(survey, name);
      if (need) client.context.log.warn(`The leftover volume ${showVolume(name)} is kept: ${need.reason}`);
      else if (volume) found.push({ kind: "volume", id: showVolume(name), mark, handle: { ...name } });
      unproved ||= need !== undefined && need.user === undefined;
    }
    // The entry stays for a later run while a volume of its can be neither cleared nor shown to be in use.
    if (!unproved) found.push({ kind: "journal entry", id: uuid, mark });
  }
  return found;
}

export async function discard(
  client: Client,
  request: Operation & { readonly leftover: Leftover },
): Promise<void> {
  const host = client.host();
  const { kind, id, handle } = request.leftover;
  if (kind !== "volume") return closeEntry(host, id, request);
  const name = volumeName.parse(handle);
  const session = openSession(client, request);
  const survey = await surveyHost(session);
  let { found, need } = judge(survey, name);
  if (found && !need) {
    const { path } = found;
    // A copy that a killed run began may still be writing to it, and the delete waits for that.
    need = await lookCloser(session, survey, [path], async (closer) =>
      findNeeds({ ...closer, changing: new Set() }, [path]).get(path),
    );
  }
  if (need) {
    const why = need.user ? `is now used by ${need.user}` : `is kept: ${need.reason}`;
    throw new DriverError("conflict", `The volume ${id} ${why}`);
  }
  await deleteVolume(host, name, request);
}
