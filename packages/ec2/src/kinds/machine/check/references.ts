import { type Finding, ifPresent, type Json } from "@spindrift/core";
import { type Client, describeAll, type Place, type Query } from "../../../api/client.ts";
import { hasCode } from "../../../api/errors.ts";
import { filters, literally, type Params } from "../../../api/params.ts";
import * as wire from "../../../api/wire.ts";
import { GROUPS, IMAGES, isImageId, OFFERINGS, SUBNETS } from "../../../model/lookups.ts";
import { groupsOf, interfacesOf, subnetOf } from "../shared/network.ts";
import type { Spec } from "../spec.ts";
import { ifAllowed } from "./findings.ts";

/** Something that a launch names by its id, and so does not have to look up. */
interface Reference {
  readonly key: string;
  readonly noun: string;
  readonly ids: readonly (string | undefined)[];
  readonly query: Query;
  ask(id: string): Params;
  /** Why it cannot be used, to complete "The image ami-1 …". */
  fault?(record: Json, id: string): string | undefined;
}

const byFilter = (name: string) => (id: string) => ({ Filter: filters({ [name]: literally(id) }) });

function snapshots(
  key: string,
  volumes: readonly { readonly snapshot?: string | undefined; readonly size?: string | number | undefined }[],
): Reference {
  return {
    key,
    noun: "snapshot",
    ids: volumes.map(({ snapshot }) => snapshot),
    query: { action: "DescribeSnapshots", set: "snapshotSet" },
    ask: (id) => ({ SnapshotId: [id] }),
    fault(record, id) {
      const { status = "completed", volumeSize } = wire.parse(wire.snapshot, record, "A snapshot");
      if (status !== "completed") return `is in the state "${status}"`;
      const small = volumes.find(
        ({ snapshot, size }) => snapshot === id && Number(size) < Number(volumeSize),
      );
      return small && `has ${volumeSize} GiB, which a volume of ${small.size} cannot hold`;
    },
  };
}

function referencesOf(spec: Spec): Reference[] {
  const made = interfacesOf(spec).filter((nic) => !nic?.NetworkInterfaceId);
  return [
    {
      key: "image",
      noun: "image",
      ids: spec.image && isImageId(spec.image) ? [spec.image] : [],
      query: IMAGES,
      // A filter would leave out a deprecated image, which can still be launched.
      ask: (id) => ({ ImageId: [id] }),
      fault(record) {
        const { imageState = "available" } = wire.parse(wire.imageDetail, record, "An image");
        return imageState === "available" ? undefined : `is in the state "${imageState}"`;
      },
    },
    {
      key: "size",
      noun: "instance type",
      ids: [spec.size],
      query: OFFERINGS,
      ask: byFilter("instance-type"),
    },
    {
      key: "keyname",
      noun: "key pair",
      ids: [spec.keyname],
      query: { action: "DescribeKeyPairs", set: "keySet" },
      ask: byFilter("key-name"),
    },
    {
      key: "subnetid",
      noun: "subnet",
      ids: made.map((nic) => subnetOf(spec, nic).id),
      query: SUBNETS,
      ask: byFilter("subnet-id"),
    },
    {
      key: "securitygroupid",
      noun: "security group",
      ids: made.flatMap((nic) => groupsOf(spec, nic).ids),
      query: GROUPS,
      ask: byFilter("group-id"),
    },
    {
      key: "placementgroup",
      noun: "placement group",
      ids: [spec.placementgroup],
      query: { action: "DescribePlacementGroups", set: "placementGroupSet" },
      ask: byFilter("group-name"),
    },
    snapshots("volumes", spec.volumes?.filter(({ volume_id }) => !volume_id) ?? []),
    snapshots(
      "block_device_mappings",
      (spec.block_device_mappings ?? []).map(({ params }) => ({
        snapshot: params["Ebs.SnapshotId"],
        size: params["Ebs.VolumeSize"],
      })),
    ),
  ];
}

async function checkDocument(client: Client, at: Place, Name: string): Promise<Finding[]> {
  try {
    await client.ssm(at, "DescribeDocument", { Name });
    return [];
  } catch (error) {
    if (!hasCode(error, "InvalidDocument")) throw error;
    return [
      { severity: "error", key: "ssm_document", message: `There is no document "${Name}" in ${at.region}` },
    ];
  }
}

/** A create finds these mistakes by itself, but perhaps after the old machine has gone. Nothing here is cached. */
export async function checkReferences(client: Client, at: Place, spec: Spec): Promise<Finding[]> {
  async function check({ key, noun, query, ask, fault }: Reference, id: string): Promise<Finding[]> {
    const [record] = (await ifPresent(describeAll(client, at, query, ask(id)))) ?? [];
    if (!record) return [{ severity: "error", key, message: `There is no ${noun} "${id}" in ${at.region}` }];
    const found = fault?.(record, id);
    return found ? [{ severity: "error", key, message: `The ${noun} ${id} ${found}` }] : [];
  }

  const findings = referencesOf(spec).flatMap((reference) =>
    [...new Set(reference.ids)].flatMap((id) =>
      id ? ifAllowed(reference.key, `the ${reference.noun} "${id}" exists`, check(reference, id)) : [],
    ),
  );
  const { ssm_document: document } = spec;
  if (document)
    findings.push(
      ifAllowed("ssm_document", `the document "${document}" exists`, checkDocument(client, at, document)),
    );
  return (await Promise.all(findings)).flat();
}
