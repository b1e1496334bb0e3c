import type { DriverError, Json } from "@spindrift/core";
import { allPages, type Page, pages } from "@spindrift/core/kit";
import type { RegionClient } from "../api/client.ts";
import { hasCode } from "../api/errors.ts";
import { retryWhile } from "../api/tasks.ts";
import * as wire from "../api/wire.ts";

/** Systems Manager knows an instance only once its agent has called in. */
export async function ensureAssociation(aws: RegionClient, InstanceId: string, Name: string): Promise<void> {
  const isUnknown = (error: DriverError): boolean => error.code === "InvalidInstanceId";
  try {
    await retryWhile(aws, isUnknown, () => aws.ssm("CreateAssociation", { InstanceId, Name }));
  } catch (error) {
    if (!hasCode(error, "AssociationAlreadyExists")) throw error;
  }
}

/** The document's associations with one instance, or with any. */
export function associationsWith(
  aws: RegionClient,
  Name: string,
  InstanceId: string | undefined,
): Promise<Json[]> {
  const AssociationFilterList = Object.entries({ Name, InstanceId }).flatMap(([key, value]) =>
    value ? { key, value } : [],
  );
  const what = `The reply to ListAssociations in ${aws.region}`;
  async function fetch(NextToken: string | undefined): Promise<Page<Json>> {
    const reply = await aws.ssm("ListAssociations", { AssociationFilterList, MaxResults: 50, NextToken });
    const { Associations, NextToken: next } = wire.parse(wire.associations, reply, what);
    return { records: Associations.flatMap(({ InstanceId }) => (InstanceId ? { InstanceId } : [])), next };
  }
  return allPages(pages(what, fetch));
}
