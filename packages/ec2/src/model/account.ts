// Which account a login reaches.
import { describeError, isDriverError, type Machine } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import * as wire from "../api/wire.ts";
import { child } from "../api/xml.ts";

async function askSts(client: Client, signal: AbortSignal): Promise<string | undefined> {
  try {
    const reply = await client.sts({ region: client.settings.location, signal }, "GetCallerIdentity");
    const Account = child(reply.GetCallerIdentityResult, "Account");
    return wire.parse(wire.caller, { Account }, "The reply to GetCallerIdentity").Account;
  } catch (error) {
    signal.throwIfAborted();
    if (!isDriverError(error)) throw error;
    // A private network may reach EC2 alone.
    client.context.log.warn(`Which account this is cannot be told: ${describeError(error)}`);
    return undefined;
  }
}

/** The account and the provider's region, spelt as a machine's scope is. Only an empty account costs a request. */
export async function scopeOf(
  client: Client,
  [machine]: readonly Machine[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const { role_arn, location } = client.settings;
  client.account ??=
    machine?.scope.split("/")[0] ?? role_arn?.split(":")[4] ?? (await askSts(client, signal));
  return client.account && `${client.account}/${location}`;
}
