// Taking up a machine that an earlier run left unfinished, perhaps from other settings.
import type { Machine } from "@spindrift/core";
import { differences } from "../observe/compare.ts";
import { isWithin, revisedDigest } from "../wanted/fixed-edits.ts";
import { isDeployKey } from "../wanted/fixed-keys.ts";
import type { Wanted } from "../wanted/wanted.ts";
import type { Holding } from "./lease.ts";
import type { Task } from "./step.ts";
import { verified } from "./verify.ts";

/** The machine was created from the settings of its day, but is finished and deployed from today's. */
export async function digestOnResuming(
  { session, fleet }: Task,
  wanted: Wanted,
  machine: Machine,
  made: string,
): Promise<string> {
  const { connection } = fleet;
  const unfinished = await fleet.unfinished(machine, wanted.spec);
  const isDone = (field: string): boolean =>
    field === "deploy" ||
    isDeployKey(connection, field) ||
    unfinished.some((outer) => isWithin(field, outer));
  return revisedDigest(session, connection, wanted, { made, isDone });
}

/** The settings may have been mended since an earlier run made the machine, which is not yet in service. */
export async function catchUp(holding: Holding, wanted: Wanted, machine: Machine): Promise<Machine> {
  const { fleet, progress } = holding.task;
  const changes = (await differences(fleet, machine, wanted)).filter(({ needs }) => needs !== "replace");
  if (changes.length === 0) return machine;
  progress(`changing ${changes.map(({ field }) => field).join(", ")}`);
  const stop = machine.state !== "stopped" && changes.some(({ needs }) => needs === "restart");
  return verified(holding, wanted, { machine, changes }, async () =>
    fleet.update(stop ? await fleet.power(machine, "stop") : machine, wanted.spec, changes),
  );
}
