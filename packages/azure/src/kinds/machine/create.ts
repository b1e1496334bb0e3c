import {
  type CreateRequest,
  DriverError,
  describeError,
  isDriverError,
  type Machine,
  retry,
  waitFor,
} from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { idIn, same } from "../../api/ids.ts";
import { submit } from "../../api/tasks.ts";
import type { Vm } from "../../api/wire.ts";
import { fitVolumes } from "../../model/modify-disk.ts";
import { describeVm, findVm } from "../../model/vm.ts";
import { rollBackInterface } from "./leftovers.ts";
import { confirmProvisioned } from "./overlaps.ts";
import { guestFaults } from "./shared/guest.ts";
import { addressFaults, ensureInterface, inlineNetwork, needsOwnInterface } from "./shared/interfaces.ts";
import { osDiskName, vmBody } from "./shared/vm-body.ts";
import { findVolumes, type Volume, whyForeign } from "./shared/volumes.ts";
import type { Spec } from "./spec.ts";

const VISIBLE_WITHIN_MS = 120_000;

/** The VM that this create has made already, if any. Someone else's under that name is a conflict. */
async function findMade(client: Client, path: string, request: CreateRequest<Spec>): Promise<Vm | undefined> {
  const vm = await findVm(client, path, request);
  if (!vm || same(vm.properties.storageProfile?.osDisk?.name, osDiskName(request))) return vm;
  throw new DriverError(
    "conflict",
    `The group ${request.spec.resource_group} already has a VM named ${vm.name}`,
  );
}

/** `If-None-Match` makes it safe to repeat: a second PUT is refused, and a look shows whose VM is there. */
async function putVm(
  client: Client,
  path: string,
  body: object,
  request: CreateRequest<Spec>,
): Promise<void> {
  const put = { method: "PUT", path, body, headers: { "if-none-match": "*" }, repeatable: false } as const;
  async function attempt(): Promise<void> {
    try {
      await submit(client, put, request);
    } catch (error) {
      if (!isDriverError(error, "conflict", "outcome-unknown") || !(await findMade(client, path, request)))
        throw error;
    }
  }
  await retry(attempt, {
    clock: client.context.clock,
    signal: request.signal,
    timeoutMs: Infinity,
    maxAttempts: 3,
    shouldRetry: ({ kind }) => kind === "outcome-unknown",
  });
}

async function putVmWithInterface(
  client: Client,
  request: CreateRequest<Spec>,
  put: (networkProfile: object) => Promise<void>,
): Promise<void> {
  try {
    await put({ networkInterfaces: [await ensureInterface(client, request)] });
  } catch (error) {
    // While the VM may yet appear, its interface stays. It is marked, so a later run finds it.
    if (!isDriverError(error, "fatal", "denied", "not-found", "conflict") || request.signal.aborted)
      throw error;
    try {
      await rollBackInterface(client, request);
    } catch (cause) {
      if (!isDriverError(cause)) throw cause;
      client.context.log.warn(
        `The interface of ${request.name} stays until a later run: ${describeError(cause)}`,
      );
    }
    throw error;
  }
}

/** The volumes, or else a conflict if it is a run that has just won the race which holds them. */
async function ownVolumes(client: Client, path: string, request: CreateRequest<Spec>): Promise<Volume[]> {
  const volumes = await findVolumes(client, request);
  for (const { disk, attach } of volumes) {
    const fault = disk && !attach && whyForeign(disk, request);
    if (!fault) continue;
    throw new DriverError(
      same(disk.managedBy, path) ? "conflict" : "fatal",
      `The disk ${disk.name} ${fault}`,
      {
        hint: "Rename the volume, or give it `attach: true`.",
      },
    );
  }
  return volumes;
}

async function requestVm(client: Client, request: CreateRequest<Spec>): Promise<Machine> {
  const { name, spec, signal } = request;
  const [fault] = [...guestFaults(name, spec), ...addressFaults(spec)];
  if (fault) throw new DriverError("fatal", fault.message, { hint: fault.hint });
  const path = idIn(client.group(spec.resource_group), "virtualMachines", name);
  const made = await findMade(client, path, request);
  if (made) return describeVm(client, made, request);

  const volumes = await ownVolumes(client, path, request);
  const body = vmBody(client, request, volumes);
  await fitVolumes(client, volumes, request);
  const put = (networkProfile: object): Promise<void> => {
    request.progress("requesting the VM");
    return putVm(client, path, { ...body, properties: { ...body.properties, networkProfile } }, request);
  };
  await (needsOwnInterface(spec)
    ? putVmWithInterface(client, request, put)
    : put(inlineNetwork(client, name, spec)));
  const look = async (): Promise<Machine | undefined> => {
    const vm = await findMade(client, path, request);
    return vm && describeVm(client, vm, request);
  };
  return waitFor(look, {
    what: `${name} to appear`,
    clock: client.context.clock,
    signal,
    timeoutMs: VISIBLE_WITHIN_MS,
  });
}

/** Returns once Azure has accepted the VM and shows it, or beside a predecessor once it has been provisioned. */
export async function create(client: Client, request: CreateRequest<Spec>): Promise<Machine> {
  const machine = await requestVm(client, request);
  return request.predecessor ? confirmProvisioned(client, { ...request, machine }) : machine;
}
