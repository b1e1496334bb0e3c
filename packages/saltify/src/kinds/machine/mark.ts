import { DriverError, type MachineRequest } from "@spindrift/core";
import { needsMark } from "@spindrift/core/kit";
import type { Client } from "../../api/client.ts";
import { readNote, writeNote } from "../../api/notes.ts";
import { swapRecord } from "../../api/scripts.ts";
import type { Enrolment } from "../../api/wire.ts";
import { hostOf } from "../../model/host.ts";
import { look, write } from "../../model/look.ts";
import { acceptedId } from "../../model/minion.ts";
import { isNotedAt } from "../../model/whereabouts.ts";

export async function mark(
  client: Client,
  request: MachineRequest & { readonly mark: string },
): Promise<void> {
  const { machine, mark } = request;
  const { name } = machine;
  const host = hostOf(client, machine);
  const { survey, found } = await look(client, host, request);
  if (!found) throw new DriverError("not-found", `${name} is no longer enrolled`);
  if (!needsMark(found.mark, request)) return;
  const { token, profile, minion } = found;
  if (found.isOnlyTried) return writeNote(client, name, { ...host.directions, tried: { token, mark } });

  // It may have been enrolled by salt-cloud, or from another machine.
  if (!isNotedAt(await readNote(client, name), host))
    await writeNote(client, name, { ...host.directions, accepted: minion ? acceptedId(host) : undefined });
  const enrolment: Enrolment = {
    version: 1,
    token,
    mark,
    profile: profile ?? undefined,
    minion: minion ?? undefined,
  };
  await write(client, host, swapRecord(name, survey.stored, JSON.stringify(enrolment)), request);
}
