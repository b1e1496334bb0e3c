import { type CreateRequest, DriverError, isDriverError, type Machine } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { removeNote, writeNote } from "../../api/notes.ts";
import { claimMinion, nameIn, swapRecord } from "../../api/scripts.ts";
import { type Enrolment, tagged } from "../../api/wire.ts";
import { addressOf, installsSalt, isWrittenTo } from "../../model/host.ts";
import { look, write } from "../../model/look.ts";
import { machineAt } from "../../model/machines.ts";
import { acceptedId, minionId, overwrites } from "../../model/minion.ts";
import { wantedHost } from "../../model/whereabouts.ts";
import { wakeIfAsleep } from "./create/wake.ts";
import type { Spec } from "./spec.ts";

/** Claims the host. The engine then deploys it like any other machine. */
export async function create(client: Client, request: CreateRequest<Spec>): Promise<Machine> {
  const { name, token, mark } = request;
  const { host } = await wantedHost(client, name);
  if (!host) throw new DriverError("fatal", `Nothing says how to log in to ${name}`);
  const { directions } = host;
  try {
    if (isWrittenTo(host)) await wakeIfAsleep(client, host, request);
    const { survey, found } = await look(client, host, request, true).catch((error: unknown) => {
      // The wait is over, and is not to be begun again.
      throw isDriverError(error, "passing") ? new DriverError("fatal", error.message, error) : error;
    });
    if (found) throw new DriverError("conflict", `${name} is enrolled already`);
    if (!isWrittenTo(host)) {
      await writeNote(client, name, { ...directions, tried: { token, mark } });
      return machineAt(client, host, { token, mark }, survey);
    }

    const minion = installsSalt(host) ? minionId(host) : undefined;
    const enrolment: Enrolment = { version: 1, token, mark, profile: directions.profile, minion };
    // The note goes first, so that no crash leaves a host that `ls` does not know of.
    await writeNote(client, name, { ...directions, accepted: minion && acceptedId(host) });
    const store = minion && !overwrites(host) ? claimMinion : swapRecord;
    const script = store(name, survey.stored, JSON.stringify(enrolment));
    const output = await write(client, host, script, request).catch((error: unknown) => {
      const isLost = isDriverError(error, "passing", "fatal") && error.code !== "exit-code";
      throw isLost ? new DriverError("outcome-unknown", error.message, error) : error;
    });
    const [rival] = tagged(output, "taken").map(nameIn);
    if (rival !== undefined) {
      await removeNote(client, name);
      throw new DriverError("fatal", `${addressOf(host.settings)} is already enrolled as ${rival}`, {
        hint: `A host has one minion. Give ${name} an ssh_host of its own, or destroy ${rival} first.`,
      });
    }
    return machineAt(client, host, enrolment, survey);
  } finally {
    for (const key of client.foundFree.keys()) if (key.startsWith(`${name} `)) client.foundFree.delete(key);
  }
}
