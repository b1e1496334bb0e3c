import { type Json, retry } from "@spindrift/core";
import { type Client, MAX_PAGES, type Place, VISIBILITY_MS } from "../api/client.ts";
import { hasCode, unreadable } from "../api/errors.ts";
import * as wire from "../api/wire.ts";

/** Systems Manager knows an instance only once its agent has called in. */
export async function ensureAssociation(
  client: Client,
  at: Place,
  InstanceId: string,
  Name: string,
): Promise<void> {
  try {
    await retry(() => client.ssm(at, "CreateAssociation", { InstanceId, Name }), {
      clock: client.context.clock,
      signal: at.signal,
      timeoutMs: VISIBILITY_MS,
      shouldRetry: (error) => error.code === "InvalidInstanceId",
    });
  } catch (error) {
    if (!hasCode(error, "AssociationAlreadyExists")) throw error;
  }
}

/** The document's associations with one instance, or with any. */
export async function associationsWith(
  client: Client,
  at: Place,
  Name: string,
  InstanceId: string | undefined,
): Promise<Json[]> {
  const AssociationFilterList = Object.entries({ Name, InstanceId }).flatMap(([key, value]) =>
    value ? { key, value } : [],
  );
  const what = `The reply to ListAssociations in ${at.region}`;
  const found: Json[] = [];
  const seen = new Set<string>();
  let NextToken: string | undefined;
  do {
    const reply = await client.ssm(at, "ListAssociations", {
      AssociationFilterList,
      MaxResults: 50,
      NextToken,
    });
    const page = wire.parse(wire.associations, reply, what);
    found.push(...page.Associations.flatMap(({ InstanceId }) => (InstanceId ? { InstanceId } : [])));
    NextToken = page.NextToken;
    if (NextToken && (seen.has(NextToken) || seen.add(NextToken).size >= MAX_PAGES))
      throw unreadable(what, "its pages never end");
  } while (NextToken);
  return found;
}
