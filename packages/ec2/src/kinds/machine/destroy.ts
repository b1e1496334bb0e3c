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
} from "@spindrift/core";
import { type Client, dryRun, type RegionClient, send, type Write } from "../../api/client.ts";
import { conflict, fatal, hasCode } from "../../api/errors.ts";
import { callOnNew, retryWhile } from "../../api/tasks.ts";
import { child, itemsOf } from "../../api/xml.ts";
import { disksOf } from "../../model/disks.ts";
import {
  forMachine,
  type Instance,
  ifLive,
  type MachineClient,
  pollInstance,
  watchInstance,
} from "../../model/instances.ts";
import { disown, disownWrite } from "../../model/ownership.ts";
import { addressesNow, type InstanceParts, readParts } from "../../model/parts.ts";
import { requireTerminable } from "../../model/protection.ts";
import { setTags } from "../../model/tags.ts";
import { deletionWrite } from "../../model/volumes.ts";

/** In order. A replacement's check tries them first. */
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

export function cancelWrite({ spotInstanceRequestId: id }: Instance): Write | undefined {
  return id ? { action: "CancelSpotInstanceRequests", params: { SpotInstanceRequestId: [id] } } : undefined;
}

/** Stops EC2 from deleting the volumes and interfaces that are to stay. */
function keepWrites({ instanceId }: Instance, { volumes, interfaces }: InstanceParts): Write[] {
  const devices = volumes.filter(stays).flatMap(({ disk }) => (disk?.deleteOnTermination ? disk.device : []));
  return [
    ...(devices.length > 0 ? [deletionWrite(instanceId, devices, false)] : []),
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

export function destroyWrites(parts: InstanceParts): DestroyWrites {
  const { instance } = parts;
  const live = ifLive(instance);
  const volumes = parts.volumes.filter(({ tagged }) => tagged);
  const addresses = parts.addresses.filter(({ tagged }) => tagged);
  return {
    before: [
      ...(live ? keepWrites(live, parts) : []),
      ...volumes.filter(stays).map(({ id }) => disownWrite(id)),
      ...addresses.filter(stays).flatMap(({ elastic }) => (elastic ? disownWrite(elastic.allocationId) : [])),
    ],
    cancel: live && cancelWrite(live),
    terminate: live && { action: "TerminateInstances", params: { InstanceId: [live.instanceId] } },
    after: [
      ...volumes.filter(goes).map(({ id }) => ({ action: "DeleteVolume", params: { VolumeId: id } })),
      ...addresses.filter(goes).flatMap(({ elastic }) => [
        // An interface that outlives the instance keeps its address.
        ...(elastic?.associationId
          ? [{ action: "DisassociateAddress", params: { AssociationId: elastic.associationId } }]
          : []),
        { action: "ReleaseAddress", params: { AllocationId: elastic?.allocationId } },
      ]),
    ],
  };
}

const isTerminated = (seen: Instance | undefined): boolean =>
  !seen || seen.instanceState.name === "terminated";

function keeping(parts: InstanceParts, keep: readonly Part[], name: string): InstanceParts {
  const kept = <One extends Part>(part: One): One =>
    keep.some(({ kind, id }) => kind === part.kind && id === part.id) ? { ...part, fate: "stays" } : part;
  const addresses = parts.addresses.map(kept);
  const temporary = addresses.find((part) => stays(part) && !part.elastic);
  if (temporary) {
    throw conflict(
      `${name} was not destroyed: the address ${temporary.id} cannot be kept, since it is not known to be elastic`,
      "Plan again.",
    );
  }
  return {
    ...parts,
    volumes: parts.volumes.map(kept),
    interfaces: parts.interfaces.map(kept),
    addresses,
  };
}

export async function destroy(
  client: Client,
  request: MachineRequest & Pick<DestroyRequest, "keep">,
): Promise<Destroyed> {
  const { machine, keep = [] } = request;
  const aws = forMachine(client, request);
  // A create that fails or loses a race removes what it made, and this it did not make.
  if (client.takenOver.has(machine.id)) {
    throw fatal(
      `${machine.id} existed before it became ${machine.name}, and no plan has named it`,
      "If it is to go, use `spindrift destroy`.",
    );
  }
  const parts = keeping(await readParts(aws), keep, machine.name);
  const { instance, volumes, interfaces } = parts;
  const writes = destroyWrites(parts);
  const live = ifLive(instance);

  // With nothing to do first, the termination itself is the cheaper test.
  if (live && (writes.before.length > 0 || writes.cancel)) await requireTerminable(aws, live);
  for (const write of writes.before) await send(aws, write);
  if (live && keepWrites(live, parts).length > 0) await waitUntilKept(aws, parts);

  const details = live ? await terminate(aws, live, writes) : { instanceId: machine.id };
  if (instance && !isTerminated(instance)) {
    request.progress("terminating");
    // Its addresses, interfaces and volumes are free for a successor only then.
    await pollInstance({ ...aws, machine: instance.machine }, "to terminate", isTerminated);
  }

  const addresses = await addressesNow(aws, parts);
  for (const { elastic } of addresses.filter((part) => stays(part) && !parts.addresses.includes(part)))
    if (elastic) await disown(aws, elastic.allocationId);
  for (const write of destroyWrites({ ...parts, addresses }).after) await remove(aws, write);

  const kept = [
    ...volumes.filter(stays).map(({ id, disk }) => `volume ${id}${disk ? ` (${disk.device})` : ""}`),
    ...[...interfaces, ...addresses].filter(stays).map(({ kind, id }) => `${kind} ${id}`),
  ];
  return { kept, details };
}

/** EC2 takes a moment to act on a changed attribute, and a termination must not overtake it. */
async function waitUntilKept(aws: MachineClient, { volumes, interfaces }: InstanceParts): Promise<void> {
  const staying = [...volumes, ...interfaces].filter(stays).map(({ id }) => id);
  await watchInstance(aws, "to show that its parts stay", (instance) =>
    [
      ...disksOf(instance).map(({ volumeId, deleteOnTermination }) => deleteOnTermination && volumeId),
      ...instance.networkInterfaceSet.map(
        (nic) => nic.attachment?.deleteOnTermination && nic.networkInterfaceId,
      ),
    ].every((deleted) => !deleted || !staying.includes(deleted)),
  );
}

async function terminate(aws: RegionClient, instance: Instance, writes: DestroyWrites): Promise<JsonObject> {
  const { id, name } = instance.machine;
  const { cancel } = writes;
  // Cancelling cannot be undone, and terminates a stopped instance whatever the policy says about that.
  if (cancel && writes.terminate) await dryRun(aws, writes.terminate);
  const cancelled = cancel && (await ifPresent(send(aws, cancel)));
  const [spotInstance] = itemsOf(child(cancelled, "spotInstanceRequestSet"));

  const reply = await callOnNew(aws, "TerminateInstances", { InstanceId: [id] }).catch((error: unknown) => {
    if (!hasCode(error, "OperationNotPermitted")) throw error;
    const hint = "If it has termination protection, the disable_term_protect action lifts it.";
    const message = `${name} was not destroyed. ${error.message}`;
    throw new DriverError("fatal", message, { code: error.code, hint, cause: error });
  });
  const [change] = itemsOf(reply.instancesSet);
  return {
    ...(aws.client.settings.rename_on_destroy ? await rename(aws, instance) : {}),
    ...(isJsonObject(change) ? change : {}),
    ...(spotInstance ? { spotInstance } : {}),
  };
}

/** For Salt and other tools that would take the lingering record for the machine. */
async function rename(aws: RegionClient, { machine }: Instance): Promise<JsonObject> {
  const newname = `${machine.name.slice(0, 220)}-DEL${randomBytes(16).toString("hex")}`;
  try {
    await setTags(aws, machine.id, { Name: newname });
    return { newname };
  } catch (error) {
    if (!isDriverError(error)) throw error;
    aws.client.context.log.warn(`${machine.name} is terminated but keeps its name: ${describeError(error)}`);
    return {};
  }
}

/** Repeats while EC2 still takes the thing to be in use. One that is gone already is no error. */
export async function remove(aws: RegionClient, write: Write): Promise<void> {
  const isInUse = (error: DriverError): boolean =>
    error.kind === "outcome-unknown" ||
    hasCode(error, "InvalidIPAddress.InUse", "IncorrectState", "VolumeInUse");
  await retryWhile(aws, isInUse, () => ifPresent(send(aws, write)));
}
