import { randomBytes } from "node:crypto";
import {
  type Destroyed,
  DriverError,
  describeError,
  ifPresent,
  isDriverError,
  isJsonObject,
  type JsonObject,
  type MachineRequest,
  retry,
} from "@spindrift/core";
import { hasCode } from "./aws/errors.ts";
import { child, itemsOf } from "./aws/xml.ts";
import { type Client, callOnNew, type Place, VISIBILITY_MS } from "./client.ts";
import { isGone, lookAt, type Observed, placeOf, pollInstance } from "./instances.ts";
import { addressesMadeFor, disown, elasticAmong, goesWith, volumesMadeFor } from "./owned.ts";
import { setTags } from "./tags.ts";
import type { Address, Volume } from "./wire.ts";

export async function destroy(client: Client, request: MachineRequest): Promise<Destroyed> {
  const { machine } = request;
  const at = placeOf(request);
  const instance = await lookAt(client, request);
  // Only a machine with a mark has been through `finish`.
  const [volumes, addresses] =
    (instance?.machine.mark ?? machine.mark) === undefined
      ? [[], []]
      : await Promise.all([volumesMadeFor(client, at, machine.id), addressesMadeFor(client, at, machine.id)]);

  const foreign = instance ? await foreignAddresses(client, at, instance, addresses) : [];

  const stays = (volume: Volume): boolean => !goesWith(volume, machine.id);
  // Before the instance goes: afterwards, one that holds data would look like one that was never used.
  for (const { volumeId } of volumes.filter(stays)) await disown(client, at, volumeId);

  const details =
    instance && !isGone(instance) ? await terminate(client, at, instance) : { instanceId: machine.id };
  if (instance && instance.instanceState.name !== "terminated") {
    request.progress("terminating");
    // Its addresses, interfaces and volumes are free for a successor only then.
    await pollInstance(
      client,
      { ...request, machine: instance.machine },
      "to terminate",
      (seen) => !seen || seen.instanceState.name === "terminated",
    );
  }

  const removed = volumes.filter((volume) => !stays(volume)).map(({ volumeId }) => volumeId);
  for (const VolumeId of removed) await remove(client, at, "DeleteVolume", { VolumeId });
  const interfaces = instance?.networkInterfaceSet.map(({ networkInterfaceId }) => networkInterfaceId) ?? [];
  const movedAway = (address: Address): boolean =>
    Boolean(address.associationId) && !interfaces.includes(address.networkInterfaceId ?? "");
  for (const address of addresses) {
    await (movedAway(address) ? disown(client, at, address.allocationId) : release(client, at, address));
  }

  const kept = [
    ...(instance ? survivors(instance, removed) : []),
    ...[...foreign, ...addresses.filter(movedAway)].map(({ publicIp }) => `address ${publicIp}`),
  ];
  return { kept, details };
}

/** The instance's elastic addresses that we did not allocate. They stay, and are billed. */
async function foreignAddresses(
  client: Client,
  at: Place,
  { machine }: Observed,
  ours: readonly Address[],
): Promise<Address[]> {
  const ips = machine.publicIps.filter((ip) => !ours.some(({ publicIp }) => publicIp === ip));
  if (ips.length === 0) return [];
  try {
    return await elasticAmong(client, at, ips);
  } catch (error) {
    if (!isDriverError(error, "denied")) throw error;
    client.context.log.warn(
      `Whether ${ips.join(" or ")} is an elastic address that outlives ${machine.name} is not known: ${describeError(error)}`,
    );
    return [];
  }
}

async function terminate(client: Client, at: Place, instance: Observed): Promise<JsonObject> {
  const { id, name } = instance.machine;
  // First, or a persistent request would launch a replacement.
  const spotId = instance.spotInstanceRequestId;
  const cancelled =
    spotId &&
    (await ifPresent(client.ec2(at, "CancelSpotInstanceRequests", { SpotInstanceRequestId: [spotId] })));
  const [spotInstance] = itemsOf(child(cancelled, "spotInstanceRequestSet"));

  const reply = await callOnNew(client, at, "TerminateInstances", { InstanceId: [id] }).catch(
    (error: unknown) => {
      if (!hasCode(error, "OperationNotPermitted")) throw error;
      const hint = "If it has termination protection, the disable_term_protect action lifts it.";
      throw new DriverError("fatal", `${name} was not destroyed. ${error.message}`, {
        code: error.code,
        hint,
        cause: error,
      });
    },
  );
  const [change] = itemsOf(reply.instancesSet);
  return {
    ...(client.settings.rename_on_destroy ? await rename(client, at, instance) : {}),
    ...(isJsonObject(change) ? change : {}),
    ...(spotInstance ? { spotInstance } : {}),
  };
}

/** For Salt and other tools that would take the lingering record for the machine. */
async function rename(client: Client, at: Place, { machine }: Observed): Promise<JsonObject> {
  const newname = `${machine.name.slice(0, 220)}-DEL${randomBytes(16).toString("hex")}`;
  try {
    await setTags(client, at, machine.id, { Name: newname });
    return { newname };
  } catch (error) {
    if (!isDriverError(error)) throw error;
    client.context.log.warn(`${machine.name} is terminated but keeps its name: ${describeError(error)}`);
    return {};
  }
}

async function release(client: Client, at: Place, { associationId, allocationId }: Address): Promise<void> {
  // An interface that outlives the instance keeps hold of its address.
  if (associationId) await remove(client, at, "DisassociateAddress", { AssociationId: associationId });
  await remove(client, at, "ReleaseAddress", { AllocationId: allocationId });
}

async function remove(
  client: Client,
  at: Place,
  action: string,
  params: Record<string, string>,
): Promise<void> {
  await retry(() => ifPresent(client.ec2(at, action, params)), {
    clock: client.context.clock,
    signal: at.signal,
    timeoutMs: VISIBILITY_MS,
    shouldRetry: (error) =>
      error.kind === "outcome-unknown" ||
      hasCode(error, "InvalidIPAddress.InUse", "IncorrectState", "VolumeInUse"),
  });
}

function survivors(
  { blockDeviceMapping, networkInterfaceSet }: Observed,
  removed: readonly string[],
): string[] {
  return [
    ...blockDeviceMapping.flatMap(({ ebs, deviceName }) =>
      ebs && !ebs.deleteOnTermination && !removed.some((id) => id === ebs.volumeId)
        ? `volume ${ebs.volumeId} (${deviceName})`
        : [],
    ),
    ...networkInterfaceSet.flatMap(({ attachment, networkInterfaceId }) =>
      attachment?.deleteOnTermination ? [] : `interface ${networkInterfaceId}`,
    ),
  ];
}
