import { type Finding, ifPresent } from "@spindrift/core";
import { filters, literally, type Params } from "./aws/params.ts";
import type { Client, Place, Query } from "./client.ts";
import { ifAllowed } from "./findings.ts";
import { isImageId } from "./lookups.ts";
import { groupsOf, interfacesOf, subnetOf } from "./network.ts";
import type { Spec } from "./spec.ts";

/** Something that a launch names by its id, and so does not have to look up. */
interface Reference {
  readonly key: string;
  readonly noun: string;
  readonly ids: readonly (string | undefined)[];
  readonly query: Query;
  ask(id: string): Params;
}

const byFilter = (name: string) => (id: string) => ({ Filter: filters({ [name]: literally(id) }) });

function referencesOf(spec: Spec): Reference[] {
  const made = interfacesOf(spec).filter((nic) => !nic?.NetworkInterfaceId);
  return [
    {
      key: "image",
      noun: "image",
      ids: spec.image && isImageId(spec.image) ? [spec.image] : [],
      query: { action: "DescribeImages", set: "imagesSet" },
      // A filter would leave out a deprecated image, which can still be launched.
      ask: (id) => ({ ImageId: [id] }),
    },
    {
      key: "size",
      noun: "instance type",
      ids: [spec.size],
      query: { action: "DescribeInstanceTypeOfferings", set: "instanceTypeOfferingSet" },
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
      query: { action: "DescribeSubnets", set: "subnetSet" },
      ask: byFilter("subnet-id"),
    },
    {
      key: "securitygroupid",
      noun: "security group",
      ids: made.flatMap((nic) => groupsOf(spec, nic).ids),
      query: { action: "DescribeSecurityGroups", set: "securityGroupInfo" },
      ask: byFilter("group-id"),
    },
  ];
}

/** A launch finds these mistakes by itself, but for a replacement that is after the old machine has gone. */
export async function checkReferences(client: Client, at: Place, spec: Spec): Promise<Finding[]> {
  async function check({ key, noun, query, ask }: Reference, id: string): Promise<Finding[]> {
    const found = await ifPresent(client.lookUp(at, query, ask(id)));
    if (found?.length) return [];
    return [{ severity: "error", key, message: `There is no ${noun} "${id}" in ${at.region}` }];
  }

  const findings = referencesOf(spec).flatMap((reference) =>
    [...new Set(reference.ids)].flatMap((id) =>
      id ? ifAllowed(reference.key, `the ${reference.noun} "${id}" exists`, check(reference, id)) : [],
    ),
  );
  return (await Promise.all(findings)).flat();
}
