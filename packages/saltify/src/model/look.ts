// One login, which says whether a host is enrolled.
import { DriverError, type Machine, type Operation, withDeadline } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { readNote } from "../api/notes.ts";
import * as scripts from "../api/scripts.ts";
import { readSurvey, type Survey, tagged } from "../api/wire.ts";
import { addressOf, type Host, isWrittenTo, run } from "./host.ts";
import { type Identity, machineAt } from "./machines.ts";
import { wasEnrolled } from "./minion.ts";

export interface Look {
  readonly survey: Survey;
  /** Undefined if the host is not enrolled under this name. */
  readonly found: (Identity & { readonly machine: Machine; readonly isOnlyTried?: true }) | undefined;
}

/** Without `enrolling` it writes nothing, here or there, and does not wait for the host. */
export async function look(client: Client, host: Host, op: Operation, enrolling = false): Promise<Look> {
  const { timeoutMs } = client.context;
  const address = addressOf(host.settings);
  const how = { asUser: !isWrittenTo(host), patient: enrolling && isWrittenTo(host), readOnly: !enrolling };
  const ask = (signal: AbortSignal): Promise<string> =>
    run(client, host, scripts.survey(host.name), { ...how, signal, progress: op.progress });
  const output = how.patient
    ? await ask(op.signal)
    : await withDeadline(ask, {
        signal: op.signal,
        timeoutMs,
        expired: () => new DriverError("passing", `${address} gave no answer within ${timeoutMs / 1000} s`),
      });
  const survey = readSurvey(output, `${scripts.recordPath(host.name)} on ${address}`);
  const identity = await identify(client, host, survey);
  return { survey, found: identity && { ...identity, machine: machineAt(client, host, identity, survey) } };
}

async function identify(
  client: Client,
  host: Host,
  survey: Survey,
): Promise<(Identity & { readonly isOnlyTried?: true }) | undefined> {
  if (survey.enrolment) return survey.enrolment;
  if (survey.stored === undefined && wasEnrolled(host, survey))
    return { token: "salt-cloud", profile: survey.origin?.profile, minion: survey.minion.id };
  // Trying the login first and deploying afterwards is the usual way with saltify.
  if (host.isDeclared && isWrittenTo(host)) return undefined;
  const note = await readNote(client, host.name);
  const isHere = note && addressOf(note.own) === addressOf(host.settings);
  return isHere && note.tried ? { ...note.tried, isOnlyTried: true } : undefined;
}

/** Runs a script that goes ahead only if the host's record is as it was seen, and returns its output. */
export async function write(client: Client, host: Host, script: string, op: Operation): Promise<string> {
  const output = await run(client, host, script, op);
  if (tagged(output, "conflict").length === 0) return output;
  throw new DriverError("conflict", `Someone else has changed the record of ${host.name} on its host`);
}
