import { hostname } from "node:os";
import * as z from "zod";
import type { Params } from "../params.ts";
import type { Call, Login } from "../transport.ts";
import * as wire from "../wire.ts";
import { child } from "../xml.ts";
import type { Credentials } from "./source.ts";

const issued = z.object({
  AccessKeyId: z.string(),
  SecretAccessKey: z.string(),
  SessionToken: z.string(),
  Expiration: z.coerce.date(),
});

/** AssumeRole, or AssumeRoleWithWebIdentity when there are no credentials to sign with. */
export async function assumeRole(
  { api, settings }: Login,
  call: Pick<Call, "credentials" | "signal">,
  role: Params,
): Promise<Credentials> {
  const action = call.credentials ? "AssumeRole" : "AssumeRoleWithWebIdentity";
  const RoleSessionName = `spindrift-${hostname()}`.replace(/[^\w+=,.@-]/g, "-").slice(0, 64);
  // An hour is the most that is allowed when one role assumes another.
  const params = { RoleSessionName, DurationSeconds: 3600, ...role };
  const reply = await api.call({ ...call, service: "sts", region: settings.location, action, params });
  const found = wire.parse(issued, child(reply[`${action}Result`], "Credentials"), `The reply to ${action}`);
  return {
    accessKeyId: found.AccessKeyId,
    secretAccessKey: found.SecretAccessKey,
    sessionToken: found.SessionToken,
    expiration: found.Expiration,
  };
}
