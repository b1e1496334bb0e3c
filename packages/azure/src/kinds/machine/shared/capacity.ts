// Whether this subscription can have a VM of this size, in this region and zone.

import type { Finding, SpecRequest } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import * as z from "zod";
import { getAllCached } from "../../../api/cache.ts";
import type { Client } from "../../../api/client.ts";
import { collection, isAmong, regionPath, same } from "../../../api/ids.ts";
import { listOf, optionalText } from "../../../api/wire.ts";
import { regionOf } from "../../../settings.ts";
import type { Spec } from "../spec.ts";
import { type CheckContext, expectedVolumes } from "./check-volumes.ts";

const zoned = z.object({ zones: listOf(z.string()) });
const skuRecord = z.object({
  name: optionalText,
  resourceType: optionalText,
  family: optionalText,
  locationInfo: listOf(zoned),
  capabilities: listOf(z.object({ name: z.string(), value: z.string() })),
  restrictions: listOf(
    z.object({ type: optionalText, reasonCode: optionalText, restrictionInfo: zoned.nullish() }),
  ),
});
type Sku = z.output<typeof skuRecord>;

const usageRecord = z.object({
  name: z.object({ value: z.string() }),
  currentValue: z.number(),
  limit: z.number(),
});

export async function findSku(
  client: Client,
  size: string | null | undefined,
  request: SpecRequest<Spec>,
): Promise<Sku | undefined> {
  const query = { $filter: `location eq '${request.spec.location}'` };
  const path = collection(client.subscription, "skus");
  const skus = await getAllCached(client, { path, query }, skuRecord, request);
  return skus.find(({ name, resourceType }) => same(resourceType, "virtualMachines") && same(name, size));
}

const capability = ({ capabilities }: Sku, name: string): string | undefined =>
  capabilities.find((one) => one.name === name)?.value;

/** What a VM counts against one quota. Spot VMs have a quota of their own. */
function coresOf(sku: Sku | undefined, spot: boolean | undefined, quota: string): number {
  const quotas = spot ? ["lowPriorityCores"] : ["cores", sku?.family];
  return sku && isAmong(quota, quotas) ? Number(capability(sku, "vCPUs") ?? 0) : 0;
}

/** The quotas that the new VM would exceed once any old one has gone. A deallocated VM counts against them too. */
export async function checkQuotas(client: Client, request: CheckContext): Promise<Finding[]> {
  const old = request.old?.vm;
  const { size, location, spot } = request.spec;
  const freeing = regionOf(old?.location) === location ? old?.properties : undefined;
  const [usages, sku, oldSku] = await Promise.all([
    getAllCached(client, `${regionPath(client.subscription, location)}/usages`, usageRecord, request),
    findSku(client, size, request),
    freeing && findSku(client, freeing.hardwareProfile?.vmSize, request),
  ]);
  return usages.flatMap(({ name: { value: quota }, currentValue, limit }) => {
    const needed = coresOf(sku, spot, quota);
    const room = limit - currentValue + coresOf(oldSku, same(freeing?.priority, "Spot"), quota);
    if (needed === 0 || needed <= room) return [];
    const message = `${size} needs ${needed} vCPUs, and the quota ${quota} in ${location} has room for ${Math.max(0, room)}`;
    return error("size", message, "Ask Azure for more, or choose another size.");
  });
}

export async function checkSku(client: Client, request: CheckContext): Promise<Finding[]> {
  const { size, location, zone, os_disk_type, spot } = request.spec;
  const sku = await findSku(client, size, request);
  const refuse = (key: string, fault: string): Finding[] => [
    error(key, `${size} ${fault}`, "Choose another size."),
  ];
  if (!sku) return refuse("size", `is not offered in ${location}`);
  const restriction = sku.restrictions.find(
    ({ type, restrictionInfo }) => same(type, "Location") || (zone && restrictionInfo?.zones.includes(zone)),
  );
  const place = zone ? `${location}, zone ${zone}` : location;
  if (restriction) return refuse("size", `cannot be used in ${place}: ${restriction.reasonCode}`);
  if (zone && !sku.locationInfo.some(({ zones }) => zones.includes(zone)))
    return refuse("zone", `is not offered in zone ${zone} of ${location}`);
  if (spot && same(capability(sku, "LowPriorityCapable"), "False"))
    return refuse("spot", "cannot be a spot VM");

  const volumes = await expectedVolumes(client, request);
  const most = Number(capability(sku, "MaxDataDiskCount") ?? Infinity);
  if (volumes.length > most) return refuse("volumes", `takes at most ${most} data disks`);
  const types = [os_disk_type, ...volumes.map(({ disk, storageType }) => storageType ?? disk?.sku?.name)];
  const premium = types.some((type) => /^(Premium|Ultra)/i.test(type ?? ""));
  return premium && same(capability(sku, "PremiumIO"), "False")
    ? refuse("size", "cannot use premium disks")
    : [];
}
