import { retry } from "@spindrift/core";
import { hasCode } from "./aws/errors.ts";
import { type Client, type Place, VISIBILITY_MS } from "./client.ts";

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
