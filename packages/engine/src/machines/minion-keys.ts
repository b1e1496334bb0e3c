// What the deployer still keeps for machines that are gone. It is planned and discarded like a driver's leftovers.
import type { Leftover } from "@spindrift/core";
import type { Fleet } from "../resources/api.ts";
import type { Departure, RecordedMachine } from "../runtime/deployer.ts";
import { decodeMark, encodeMark, markName } from "../runtime/marks/mark.ts";
import { deployContext, type Session } from "../runtime/session.ts";

const KIND = "minion key";

export async function isGone(fleet: Fleet, machine: RecordedMachine): Promise<boolean> {
  const blank = { status: "", size: "", image: "", privateIps: [], publicIps: [], details: {} };
  return (await fleet.reread({ ...blank, ...machine, state: "unknown" })) === undefined;
}

const idOf = ({ name, id, incarnation }: RecordedMachine): string =>
  `of ${name} (id ${[id, incarnation].filter(Boolean).join(", ")})`;

async function departuresFrom(session: Session, fleet: Fleet): Promise<Departure[]> {
  const all = (await session.deployer?.departures?.(deployContext(session))) ?? [];
  return all.filter(({ provider }) => provider === fleet.connection.provider.id);
}

export async function unforgotten(
  session: Session,
  fleet: Fleet,
  names: readonly string[] | undefined,
): Promise<Leftover[]> {
  const found: Leftover[] = [];
  for (const { machine } of await departuresFrom(session, fleet)) {
    if (names?.includes(machine.name) === false || !(await isGone(fleet, machine))) continue;
    const stored = decodeMark(machine.mark);
    const stack = typeof stored === "object" ? stored.stack : undefined;
    const mark = encodeMark({ name: markName(machine.name), phase: "done", stack });
    found.push({ kind: KIND, id: idOf(machine), mark });
  }
  return found;
}

/** Finishes an earlier destroy of this very machine that got no further than the provider's part. */
export async function forgetIfDeparted(
  session: Session,
  fleet: Fleet,
  machine: RecordedMachine,
): Promise<void> {
  await discardIfDeparted(session, fleet, { kind: KIND, id: idOf(machine) });
}

/** False for a leftover that is the driver's. */
export async function discardIfDeparted(
  session: Session,
  fleet: Fleet,
  { kind, id }: Pick<Leftover, "kind" | "id">,
): Promise<boolean> {
  if (kind !== KIND) return false;
  for (const { machine } of await departuresFrom(session, fleet)) {
    // Only the note says which key was the machine's: none is to be guessed from its name.
    const request = { machine, settings: { deploy: false } };
    if (idOf(machine) === id) await session.deployer?.forget(deployContext(session, machine.name), request);
  }
  return true;
}
