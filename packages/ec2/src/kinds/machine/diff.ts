import { type Change, DriverError, type MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import type { Instance } from "../../api/wire.ts";
import { placeOf, recorded } from "../../model/instances.ts";
import { hasInstanceStore, isStopped, mayHaveInstanceStore } from "../../model/power.ts";
import { scalersOf } from "./parts/memberships.ts";
import { differences } from "./shared/compare/index.ts";
import { nameTagError } from "./shared/compare/instance.ts";
import { reconcile } from "./shared/compare/reconcile.ts";
import type { Spec } from "./spec.ts";

/** Keeps a restart from costing data or the machine, and names what a declared stop costs. */
async function withStopCosts(
  client: Client,
  request: MachineSpecRequest<Spec>,
  instance: Instance,
  changes: Change[],
): Promise<Change[]> {
  const { name } = request.machine;
  const declared = request.spec.power === "stopped";
  if (isStopped(instance) || !(declared || changes.some(({ needs }) => needs === "restart"))) return changes;
  const at = placeOf(request);
  const [scaler] = scalersOf(instance);
  const doom = scaler && `its ${scaler.kind} ${scaler.id} would terminate it`;
  if (declared) {
    if (doom)
      throw new DriverError("fatal", `${name} cannot be kept stopped: ${doom}`, {
        hint: "Detach it first, or remove power.",
      });
    const wiped = await mayHaveInstanceStore(client, at, instance);
    if (!wiped) return changes;
    return [
      ...changes,
      { field: "instance store", from: wiped === true ? "in use" : "if any", to: "wiped by the stop" },
    ];
  }
  const cost = doom ?? ((await hasInstanceStore(client, at, instance)) && "that wipes its instance store");
  if (!cost) return changes;
  client.context.log.warn(
    `${name} is not stopped for a change, since ${cost}. Stop it yourself first, or replace it.`,
  );
  return changes.map((change) => (change.needs === "restart" ? { ...change, needs: "replace" } : change));
}

export async function diff(client: Client, request: MachineSpecRequest<Spec>): Promise<Change[]> {
  const { machine, spec } = request;
  const misnamed = nameTagError(spec, machine.name);
  if (misnamed) throw misnamed;
  const instance = { ...recorded(machine), machine };
  const found = await differences({ client, request, at: placeOf(request), instance }, spec);
  const plain = found.map(({ field, from, to, needs }) => ({ field, from, to, ...(needs && { needs }) }));
  const changes = await withStopCosts(client, request, instance, plain);
  // A misspelt name must show in the plan, and not once the machine has been stopped. A replacement has its own checks.
  if (!changes.some(({ needs }) => needs === "replace")) for (const { verify } of found) await verify?.();
  return changes;
}

export async function update(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly changes: readonly Change[] },
): Promise<void> {
  const { spec, changes } = request;
  // The settings of a disk or interface that is added come with it.
  const wholes = changes.filter(({ field }) =>
    /^(volumes|block_device_mappings|network_interfaces)\.[^.]+$/.test(field),
  );
  const isAgreed = (field: string): boolean =>
    changes.some((change) => change.field === field) ||
    wholes.some((whole) => field.startsWith(`${whole.field}.`));
  await reconcile(client, request, async (subject) =>
    (await differences(subject, spec, changes)).filter(({ field, mend }) => mend && isAgreed(field)),
  );
}
