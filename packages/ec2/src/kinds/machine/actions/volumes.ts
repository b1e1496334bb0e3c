import { randomUUID } from "node:crypto";
import {
  type Change,
  DriverError,
  defineAction,
  defineFunction,
  flag,
  type Json,
  type Loss,
  type MachineAction,
  type MachineRequest,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, describeAll, type Place } from "../../../api/client.ts";
import type * as wire from "../../../api/wire.ts";
import { commaList, fromYaml, home, withAddress, write } from "../../../model/calls.ts";
import { disksOf } from "../../../model/disks.ts";
import { current, findInstance, isGone, placeOf, watchInstance } from "../../../model/instances.ts";
import { findVolume, holdersOf, leaveToUser, VOLUMES } from "../../../model/ownership.ts";
import { OWNER_TAG } from "../../../model/tags.ts";
import { attachGiven, createVolume, ensureVolumes, setFate, withVolumes } from "../../../model/volumes.ts";
import { diskDifferences } from "../shared/compare/disks.ts";
import { inPlace, reconcile } from "../shared/compare/reconcile.ts";
import { bareDevice, tags, volumeKeys, volumes } from "../spec.ts";

const DEFAULT_GIB = 10;

const volumeId = text.describe("The volume's id");
const selection = z.object({
  device: text.optional().describe("Only the volume at this device"),
  volume_id: text.optional().describe("Only this volume"),
});

type Selection = z.output<typeof selection>;
type Fate = { device_name: string; volume_id: string | null; deleteOnTermination: string };

function fates({ blockDeviceMapping }: wire.Instance, { device, volume_id }: Selection): Fate[] {
  return blockDeviceMapping
    .filter(
      ({ deviceName, ebs }) =>
        bareDevice(device ?? deviceName) === bareDevice(deviceName) &&
        (volume_id ?? ebs?.volumeId) === ebs?.volumeId,
    )
    .map(({ deviceName, ebs }) => ({
      device_name: deviceName,
      volume_id: ebs?.volumeId ?? null,
      deleteOnTermination: String(ebs?.deleteOnTermination ?? false),
    }));
}

function fateAction(doc: string, value: boolean): MachineAction<Client> {
  async function run(client: Client, request: MachineRequest & { readonly args: Selection }): Promise<Json> {
    const { args, machine } = request;
    const at = placeOf(request);
    const instance = await current(client, request);
    const devices = fates(instance, args).map(({ device_name }) => device_name);
    if (devices.length === 0) throw new DriverError("not-found", `${machine.name} has no such volume`);
    const disks = disksOf(instance).filter(({ device }) => devices.includes(device));
    await setFate(client, at, instance, disks, value);
    const changed = await watchInstance(client, request, "to show the change", (instance) =>
      fates(instance, args).every(({ deleteOnTermination }) => deleteOnTermination === String(value)),
    );
    return fates(changed, args);
  }
  return defineAction({ doc, args: selection, readOnly: false, run });
}

export const volumeActions = {
  show_delvol_on_destroy: defineAction({
    doc: "Show which volumes go with the instance.",
    args: selection,
    readOnly: true,
    run: async (client: Client, request) => fates(await current(client, request), request.args),
  }),
  keepvol_on_destroy: fateAction("Keep volumes when the instance is destroyed.", false),
  delvol_on_destroy: fateAction("Delete volumes when the instance is destroyed.", true),

  attach_volume: defineAction({
    doc: "Attach a volume.",
    args: z.object({ volume_id: volumeId, device: text.describe("Such as /dev/sdf") }),
    readOnly: false,
    async run(client: Client, request) {
      const { args, machine } = request;
      const at = placeOf(request);
      return withAddress(client, at, [
        await attachGiven(client, at, { instanceId: machine.id, id: args.volume_id, device: args.device }),
      ]);
    },
  }),
  detach_volume: defineAction({
    doc: "Detach a volume.",
    args: z.object({ volume_id: volumeId }),
    readOnly: false,
    async run(client: Client, request) {
      const at = placeOf(request);
      const { volume_id: VolumeId } = request.args;
      const result = await write(client, at, "DetachVolume", { VolumeId, InstanceId: request.machine.id });
      await leaveToUser(client, at, VolumeId);
      return result;
    },
  }),
  create_attach_volumes: defineAction({
    doc: "Make and attach volumes. A device that has such a volume already keeps it.",
    args: z.object({
      volumes: fromYaml(volumes).describe("A YAML list, like a profile's volumes"),
      zone: text.optional().describe("The instance's zone, which is the only one possible"),
      del_all_vols_on_destroy: flag.optional().describe("Whether they go with the instance"),
    }),
    readOnly: false,
    async run(client: Client, request) {
      const { args } = request;
      const { id, name } = request.machine;
      const instance = await current(client, request);
      const zone = instance.placement?.availabilityZone;
      if ((args.zone ?? zone) !== zone)
        throw new DriverError("fatal", `${name} is in ${zone}, not ${args.zone}`);
      const plan = {
        volumes: args.volumes,
        deleteOnTermination: args.del_all_vols_on_destroy,
        occasion: randomUUID(),
      };
      const ids = await ensureVolumes(client, placeOf(request), instance, plan);
      // A volume that was there already, or was named by its id, gets the other keys too.
      const isNamed = ({ field }: Change): boolean =>
        args.volumes.some(({ device }) => field.split(".")[1] === bareDevice(device));
      await reconcile(
        client,
        request,
        async (subject) => (await diskDifferences(subject, args)).filter(inPlace).filter(isNamed),
        await withVolumes(client, request, args.volumes),
      );
      return args.volumes.map(
        ({ device }, index) => `${ids[index]} attached to ${id} (aka ${name}) as device ${device}`,
      );
    },
  }),
};

const describeVolumes = defineFunction({
  doc: "Show volumes.",
  args: z.object({ volume_id: commaList.optional().describe("Ids, with commas between. Default: all") }),
  readOnly: true,
  async run(client: Client, request) {
    const at = home(client, request);
    const VolumeId = request.args.volume_id;
    const query = VolumeId ? { ...VOLUMES, pageSize: undefined } : VOLUMES;
    return withAddress(client, at, await describeAll(client, at, query, { VolumeId }));
  },
});

/** A volume belongs to each instance that has it, and to the one that it is being made for. */
async function lostWith(client: Client, at: Place, id: string): Promise<Loss[]> {
  const what = `volume ${id}`;
  const volume = await findVolume(client, at, id);
  const ids = volume ? [...holdersOf(volume), volume.tagSet.get(OWNER_TAG) ?? []].flat() : [];
  const owners = await Promise.all([...new Set(ids)].map((one) => findInstance(client, at, one)));
  const losses = owners.flatMap((owner) => (owner && !isGone(owner) ? { what, machine: owner.machine } : []));
  return losses.length > 0 ? losses : [{ what }];
}

export const volumeFunctions = {
  create_volume: defineFunction({
    doc: "Make a volume, of 10 GiB unless a size or snapshot is given.",
    args: z.object({
      zone: text.describe("The availability zone"),
      ...volumeKeys,
      tags: fromYaml(tags).optional().describe("Its tags, as a YAML mapping"),
    }),
    readOnly: false,
    async run(client: Client, request) {
      const { zone, ...volume } = request.args;
      const at = home(client, request);
      const size = volume.size ?? (volume.snapshot ? undefined : DEFAULT_GIB);
      const reply = await createVolume(client, at, { ...volume, size }, { zone, token: randomUUID() });
      if (!volume.tags) return reply;
      const resource = { resourceId: reply.volumeId ?? null, resourceType: "volume" };
      return {
        ...reply,
        tags: Object.entries(volume.tags).map(([key, value]) => ({ ...resource, key, value })),
      };
    },
  }),
  describe_volumes: describeVolumes,
  show_volume: describeVolumes,
  delete_volume: defineFunction({
    doc: "Delete a volume.",
    args: z.object({ volume_id: volumeId }),
    readOnly: false,
    destroys: (client: Client, request) => lostWith(client, home(client, request), request.args.volume_id),
    run: (client: Client, request) =>
      write(client, home(client, request), "DeleteVolume", { VolumeId: request.args.volume_id }),
  }),
};
