// What an instance's own record leaves out. The first machine of a listing to ask reads it for all of them.
import type { Json } from "@spindrift/core";
import { createBatcher } from "../../../../api/batch.ts";
import { type Client, describeAll, MAX_FILTER_VALUES, type Place } from "../../../../api/client.ts";
import * as wire from "../../../../api/wire.ts";
import { child } from "../../../../api/xml.ts";
import { recorded } from "../../../../model/instances.ts";
import { IMAGES } from "../../../../model/lookups.ts";
import { ADDRESSES, VOLUMES } from "../../../../model/ownership.ts";
import { associationsWith } from "../../../../model/ssm.ts";
import { TAGS } from "../../../../model/tags.ts";
import type { Subject } from "./difference.ts";

interface Source {
  readonly name: string;
  /** The element that a record is looked up by. */
  readonly key: string;
  read(client: Client, at: Place, instances: readonly wire.Instance[]): Promise<readonly Json[]>;
}

async function related(
  { client, at, instance }: Subject,
  source: Source,
  id: string,
): Promise<readonly Json[]> {
  async function index(
    instances: readonly wire.Instance[],
    signal: AbortSignal,
  ): Promise<Map<unknown, Json[]>> {
    const records = new Map<unknown, Json[]>();
    for (const record of await source.read(client, { ...at, signal }, instances)) {
      const key = child(record, source.key);
      records.set(key, [...(records.get(key) ?? []), record]);
    }
    return records;
  }

  const peers = client.peers.get(instance.machine.details);
  if (!peers) return (await index([instance], at.signal)).get(id) ?? [];
  let known: Map<unknown, Json[]> | undefined;
  const ask =
    peers.readers.get(source.name) ??
    createBatcher(
      () => Promise.resolve(),
      async (_, signal) => {
        known ??= await index(peers.machines.map(recorded), signal);
        return known;
      },
    );
  peers.readers.set(source.name, ask);
  return (await ask([], at.signal)).get(id) ?? [];
}

const interfaceIds = (instances: readonly wire.Instance[]): string[] =>
  instances.flatMap(({ networkInterfaceSet }) => networkInterfaceSet.map((nic) => nic.networkInterfaceId));

export async function attachedVolume(subject: Subject, id: string): Promise<wire.Volume | undefined> {
  // Not in pages: the filter bounds the reply, and so the requests do not grow with the disks of each machine.
  const search = { ...VOLUMES, pageSize: undefined, filter: "attachment.instance-id" };
  const read: Source["read"] = (client, at, instances) =>
    client.search(
      at,
      search,
      instances.map(({ instanceId }) => instanceId),
    );
  const [found] = await related(subject, { name: "volumes", key: "volumeId", read }, id);
  return found ? wire.parse(wire.volume, found, `The volume ${id}`) : undefined;
}

export async function elasticOn(subject: Subject, interfaceId: string): Promise<wire.Address[]> {
  const read: Source["read"] = (client, at, instances) => {
    const ids = interfaceIds(instances);
    return ids.length > MAX_FILTER_VALUES
      ? describeAll(client, at, ADDRESSES)
      : client.search(at, { ...ADDRESSES, filter: "network-interface-id" }, ids);
  };
  const found = await related(subject, { name: "addresses", key: "networkInterfaceId", read }, interfaceId);
  return found.map((item) => wire.parse(wire.address, item, "An address"));
}

export function interfaceTags(subject: Subject, interfaceId: string): Promise<readonly Json[]> {
  const read: Source["read"] = (client, at, instances) =>
    client.search(at, { ...TAGS, filter: "resource-id" }, interfaceIds(instances));
  return related(subject, { name: "interface tags", key: "resourceId", read }, interfaceId);
}

/** Undefined once it has been deregistered. */
export async function imageOf(subject: Subject): Promise<wire.Image | undefined> {
  const search = { ...IMAGES, filter: "image-id", params: { IncludeDeprecated: true } };
  const read: Source["read"] = (client, at, instances) =>
    client.search(
      at,
      search,
      instances.flatMap(({ imageId }) => imageId ?? []),
    );
  const [found] = await related(
    subject,
    { name: "images", key: "imageId", read },
    subject.instance.imageId ?? "",
  );
  return found ? wire.parse(wire.imageDetail, found, "An image") : undefined;
}

export async function spotRequestOf(subject: Subject): Promise<wire.SpotRequest | undefined> {
  const id = subject.instance.spotInstanceRequestId;
  if (!id) return undefined;
  const search = {
    action: "DescribeSpotInstanceRequests",
    set: "spotInstanceRequestSet",
    filter: "spot-instance-request-id",
  };
  const read: Source["read"] = (client, at, instances) =>
    client.search(
      at,
      search,
      instances.flatMap(({ spotInstanceRequestId }) => spotInstanceRequestId ?? []),
    );
  const [found] = await related(subject, { name: "spot requests", key: "spotInstanceRequestId", read }, id);
  return found ? wire.parse(wire.spotRequest, found, `The spot request ${id}`) : undefined;
}

export async function isAssociatedWith(subject: Subject, document: string): Promise<boolean> {
  const read: Source["read"] = (client, at, [first, ...others]) =>
    associationsWith(client, at, document, others.length === 0 ? first?.instanceId : undefined);
  const source = { name: `document ${document}`, key: "InstanceId", read };
  return (await related(subject, source, subject.instance.instanceId)).length > 0;
}
