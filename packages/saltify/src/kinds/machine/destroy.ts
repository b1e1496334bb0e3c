import { type Destroyed, type DestroyRequest, describeError, flag, isDriverError } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../api/client.ts";
import { readNote, removeNote } from "../../api/notes.ts";
import { removeMinion, SHUT_DOWN, swapRecord } from "../../api/scripts.ts";
import { RETIRED } from "../../api/wire.ts";
import { hostOf, runAndLeave } from "../../model/host.ts";
import { look, write } from "../../model/look.ts";
import { keyFolder } from "../../model/minion.ts";
import { isNotedAt } from "../../model/whereabouts.ts";
import { removalOf } from "./shared/removal.ts";
import type { Spec } from "./spec.ts";

export const destroyArgs = z.object({
  remove_config_on_destroy: flag.optional().describe("In place of the setting of this name"),
  shutdown_on_destroy: flag.optional().describe("In place of the setting of this name"),
});

export async function destroy(client: Client, request: DestroyRequest<Spec>): Promise<Destroyed> {
  const { name, incarnation } = request.machine;
  const host = hostOf(client, request.machine);
  const seen = await look(client, host, request);
  const { survey, found } = seen;
  if (!found || (incarnation !== "" && found.token !== incarnation)) return {};
  const { removesMinion, shutsDown, parts } = removalOf(host, seen, request);

  if (removesMinion)
    await write(client, host, removeMinion(name, survey.stored, keyFolder(survey.minion)), request);
  if (!found.isOnlyTried) {
    // An id in minion.d outlives the minion's main file.
    const left = removesMinion ? (await look(client, host, request)).survey : survey;
    const record = found.minion && found.minion === left.minion.id ? RETIRED : undefined;
    await write(client, host, swapRecord(name, survey.stored, record), request);
  }
  if (isNotedAt(await readNote(client, name), host)) await removeNote(client, name);

  if (shutsDown) {
    client.switchedOff.add(`${name} ${incarnation}`);
    await runAndLeave(client, host, SHUT_DOWN, request).catch((error: unknown) => {
      // It is no longer enrolled, and a failure now would leave its key on the master.
      if (!isDriverError(error)) throw error;
      client.context.log.warn(`${name} was not shut down: ${describeError(error)}`);
    });
  }
  const kept = parts.filter(({ fate }) => fate === "stays").map(({ kind, id }) => `${kind} ${id}`);
  return { kept, details: { Destroyed: `${name} was destroyed.` } };
}
