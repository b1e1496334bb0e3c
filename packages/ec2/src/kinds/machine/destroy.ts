import { randomBytes } from "node:crypto";
import {
  type Destroyed,
  type DestroyRequest,
  DriverError,
  describeError,
  ifPresent,
  isDriverError,
  isJsonObject,
  type JsonObject,
  type MachineRequest,
  type Part,
  retry,
} from "@spindrift/core";
import { type Client, callOnNew, dryRun, type Place, VISIBILITY_MS, type Write } from "../../api/client.ts";
import { hasCode } from "../../api/errors.ts";
import { child, itemsOf } from "../../api/xml.ts";
import { disksOf } from "../../model/disks.ts";
import { isGone, type Observed, placeOf, pollInstance, watchInstance } from "../../model/instances.ts";
import { disown, disownWrite } from "../../model/ownership.ts";
import { addressesNow, type Belongings, belongingsOf } from "../../model/parts.ts";
import { requireTerminable } from "../../model/protection.ts";
import { setTags } from "../../model/tags.ts";
import { fateWrite } from "../../model/volumes.ts";

/** In order. */
interface DestroyWrites {
  /** Saves what stays. Afterwards, it would be gone or look like a leftover. */
  readonly before: readonly Write[];
  /** Ahead of the termination, or a persistent spot request would launch a replacement. */
  readonly cancel: Write | undefined;
  /** Unset if the instance has gone already. */
  readonly terminate: Write | undefined;
  /** Removes what goes and EC2 leaves. */
  readonly after: readonly Write[];
}

const stays = ({ fate }: Part): boolean => fate === "stays";
const goes = ({ fate }: Part): boolean => fate === "goes";

export function cancelWrite({ spotInstanceRequestId: id }: Observed): Write | undefined {
  return id ? { action: "CancelSpotInstanceRequests", params: { SpotInstanceRequestId: [id] } } : undefined;
}

/** Stops EC2 from deleting the volumes and interfaces that are to stay. */
function disarming({ instanceId }: Observed, { volumes, interfaces }: Belongings): Write[] {
  const devices = volumes.filter(stays).flatMap(({ disk }) => (disk?.deleteOnTermination ? disk.device : []));
  return [
    ...(devices.length > 0 ? [fateWrite(instanceId, devices, false)] : []),
    ...interfaces
      .filter((part) => stays(part) && part.attachment?.deleteOnTermination)
      .map(({ id, attachment }) => ({
        action: "ModifyNetworkInterfaceAttribute",
        params: {
          NetworkInterfaceId: id,
          Attachment: { AttachmentId: attachment?.attachmentId, DeleteOnTermination: false },
        },
      })),
  ];
}

export function destroyWrites(belongings: Belongings): DestroyWrites {
  const { instance } = belongings;
  const live = instance && !isGone(instance) ? instance : undefined;
  const volumes = belongings.volumes.filter(({ tagged }) => tagged);
  const addresses = belongings.addresses.filter(({ tagged }) => tagged);
  return {
    before: [
      ...(live ? disarming(live, belongings) : []),
      ...volumes.filter(stays).map(({ id }) => disownWrite(id)),
      ...addresses.filter(stays).flatMap(({ elastic }) => (elastic ? disownWrite(elastic.allocationId) : [])),
    ],
    cancel: live && cancelWrite(live),
    terminate: live && { action: "TerminateInstances", params: { InstanceId: [live.instanceId] } },
    after: [
      ...volumes.filter(goes).map(({ id }) => ({ action: "DeleteVolume", params: { VolumeId: id } })),
      ...addresses.filter(goes).flatMap(({ elastic }) => [
        // An interface that outlives the instance keeps hold of its address.
        ...(elastic?.associationId
          ? [{ action: "DisassociateAddress", params: { AssociationId: elastic.associationId } }]
          : []),
        { action: "ReleaseAddress", params: { AllocationId: elastic?.allocationId } },
      ]),
    ],
  };
}

function keeping(belongings: Belongings, keep: readonly Part[], name: string): Belongings {
  const kept = <One extends Part>(part: One): One =>
    keep.some(({ kind, id }) => kind === part.kind && id === part.id) ? { ...part, fate: "stays" } : part;
  const addresses = belongings.addresses.map(kept);
  const lent = addresses.find((part) => stays(part) && !part.elastic);
  if (lent) {
    throw new DriverError(
      "conflict",
      `${name} was not destroyed: the address ${lent.id} cannot be kept, since it is not known to be elastic`,
      { hint: "Plan again." },
    );
  }
  return {
    ...belongings,
    volumes: belongings.volumes.map(kept),
    interfaces: belongings.interfaces.map(kept),
    addresses,
  };
}

export async function destroy(
  client: Client,
  request: MachineRequest & Pick<DestroyRequest, "keep">,
): Promise<Destroyed> {
  const { machine, keep = [] } = request;
  const at = placeOf(request);
  // A create that fails or loses a race removes what it made, and this it did not make.
  if (client.takenOver.has(machine.id)) {
    throw new DriverError(
      "fatal",
      `${machine.id} existed before it became ${machine.name}, and no plan has named it`,
      {
        hint: "If it is to go, use `spindrift destroy`.",
      },
    );
  }
  const belongings = keeping(await belongingsOf(client, request), keep, machine.name);
  const { instance, volumes, interfaces } = belongings;
  const writes = destroyWrites(belongings);
  const live = instance && !isGone(instance) ? instance : undefined;

  // With nothing to do first, the termination itself is the cheaper test.
  if (live && (writes.before.length > 0 || writes.cancel)) await requireTerminable(client, at, live);
  for (const { action, params } of writes.before) await client.ec2(at, action, params);
  if (live && disarming(live, belongings).length > 0) await disarmed(client, request, belongings);

  const details = live ? await terminate(client, at, live, writes) : { instanceId: machine.id };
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

  const addresses = await addressesNow(client, at, belongings);
  for (const { elastic } of addresses.filter((part) => stays(part) && !belongings.addresses.includes(part)))
    if (elastic) await disown(client, at, elastic.allocationId);
  for (const write of destroyWrites({ ...belongings, addresses }).after) await remove(client, at, write);

  const kept = [
    ...volumes.filter(stays).map(({ id, disk }) => `volume ${id}${disk ? ` (${disk.device})` : ""}`),
    ...[...interfaces, ...addresses].filter(stays).map(({ kind, id }) => `${kind} ${id}`),
  ];
  return { kept, details };
}

/** EC2 takes a moment to act on a changed attribute, and a termination must not overtake it. */
async function disarmed(
  client: Client,
  request: MachineRequest,
  { volumes, interfaces }: Belongings,
): Promise<void> {
  const staying = [...volumes, ...interfaces].filter(stays).map(({ id }) => id);
  await watchInstance(client, request, "to show that its parts stay", (instance) =>
    [
      ...disksOf(instance).map(({ volumeId, deleteOnTermination }) => deleteOnTermination && volumeId),
      ...instance.networkInterfaceSet.map(
        (nic) => nic.attachment?.deleteOnTermination && nic.networkInterfaceId,
      ),
    ].every((doomed) => !doomed || !staying.includes(doomed)),
  );
}

async function terminate(
  client: Client,
  at: Place,
  instance: Observed,
  writes: DestroyWrites,
): Promise<JsonObject> {
  const { id, name } = instance.machine;
  const { cancel } = writes;
  // Cancelling cannot be undone, and terminates a stopped instance whatever the policy says about that.
  if (cancel && writes.terminate) await dryRun(client, at, writes.terminate);
  const cancelled = cancel && (await ifPresent(client.ec2(at, cancel.action, cancel.params)));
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

/** Repeats while EC2 still takes the thing to be in use. One that is gone already is no error. */
export async function remove(client: Client, at: Place, { action, params }: Write): Promise<void> {
  await retry(() => ifPresent(client.ec2(at, action, params)), {
    clock: client.context.clock,
    signal: at.signal,
    timeoutMs: VISIBILITY_MS,
    shouldRetry: (error) =>
      error.kind === "outcome-unknown" ||
      hasCode(error, "InvalidIPAddress.InUse", "IncorrectState", "VolumeInUse"),
  });
}
