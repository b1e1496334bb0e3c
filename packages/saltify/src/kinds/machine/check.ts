import {
  type CheckRequest,
  describeError,
  type Finding,
  isConfigError,
  isDriverError,
} from "@spindrift/core";
import { error, warning } from "@spindrift/core/kit";
import type { Client } from "../../api/client.ts";
import type { Note } from "../../api/notes.ts";
import { fileName } from "../../api/scripts.ts";
import type { Survey } from "../../api/wire.ts";
import { addressOf, type Host, hostAt, installsSalt, isWrittenTo } from "../../model/host.ts";
import { look } from "../../model/look.ts";
import { minionId, overwrites } from "../../model/minion.ts";
import { forgetting, isNotedAt, wantedHost } from "../../model/whereabouts.ts";
import type { Spec } from "./spec.ts";

const LONGEST_FILE_NAME = 240;

export async function check(client: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const { name, spec, signal, replacing } = request;
  if (fileName(name).length > LONGEST_FILE_NAME) return [error(undefined, `The name "${name}" is too long`)];
  const { host, note } = await wantedHost(client, name);
  if (!host) return [];
  const isNoted = isNotedAt(note, host);
  const moved = note && !isNoted && !note.tried ? await checkFormerHost(client, name, note, request) : [];
  try {
    const { survey, found } = await look(client, host, request);
    // It has come up, or been enrolled, since the listing.
    if (found && !replacing) client.foundFree.clear();
    return [...moved, ...(found ? [] : checkMinion(host, survey))];
  } catch (cause) {
    signal.throwIfAborted();
    // The deploy's own check reports a mistake in its settings.
    if (isConfigError(cause)) return isWrittenTo(host) ? moved : [...cause.diagnostics];
    if (!isDriverError(cause)) throw cause;
    const why = describeError(cause).replace(/\.$/, "");
    if (isNoted && !note?.tried && !(spec.wake_on_lan_mac && cause.kind === "passing"))
      return [
        error("ssh_host", `${name} was enrolled, and cannot be asked now: ${why}`, forgetting(client, name)),
      ];
    if (cause.kind !== "passing" || !isWrittenTo(host)) return [error("ssh_host", why)];
    const next = spec.wake_on_lan_mac ? "wakes it" : "waits for it";
    const hint = `An apply ${next}, and leaves it alone if it turns out to be enrolled.`;
    return [...moved, warning("ssh_host", `${name} does not answer: ${why}`, hint)];
  }
}

/** One name is one minion, so the host that has it must give it up first. */
async function checkFormerHost(
  client: Client,
  name: string,
  note: Note,
  request: CheckRequest<Spec>,
): Promise<Finding[]> {
  const message = `${name} was enrolled at ${addressOf(note.own)}`;
  try {
    if (!(await look(client, hostAt(client, name, note), request)).found) return [];
    return [error("ssh_host", message, `Run \`spindrift destroy ${client.context.target}:${name}\` first.`)];
  } catch (cause) {
    request.signal.throwIfAborted();
    if (!isDriverError(cause) && !isConfigError(cause)) throw cause;
    return [error("ssh_host", `${message}, which cannot be asked now`, forgetting(client, name))];
  }
}

/** The bootstrap script keeps the files that it finds, so the host would stay the minion that it is. */
function checkMinion(host: Host, { minion: { id }, origin }: Survey): Finding[] {
  if (!id || !installsSalt(host) || overwrites(host) || id === minionId(host)) return [];
  const message = `${addressOf(host.settings)} is already the minion "${id}"`;
  const hint = 'To replace its configuration and keys, set "force_minion_config: True".';
  return [(origin ? error : warning)("ssh_host", message, hint)];
}
