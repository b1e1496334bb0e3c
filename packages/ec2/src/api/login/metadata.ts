import { DriverError, isDriverError } from "@spindrift/core";
import { type HttpRequest, parseJson, type Reply, statusError } from "@spindrift/http";
import * as z from "zod";
import type { Login } from "../transport.ts";
import type { Credentials } from "./source.ts";

const ROLES = "/latest/meta-data/iam/security-credentials/";

/** The service is on the same host: if it is slow, it is not there. */
const TIMEOUT_MS = 5000;

const issued = z.object({
  AccessKeyId: z.string(),
  SecretAccessKey: z.string(),
  Token: z.string(),
  Expiration: z.coerce.date(),
});

/** The credentials of the role that this computer runs with, by version 2 of the protocol. */
export async function instanceRole({ api, context }: Login, signal: AbortSignal): Promise<Credentials> {
  const send = (request: Pick<HttpRequest<Reply>, "method" | "path" | "headers">): Promise<Reply> =>
    api.metadata().request({
      ...request,
      signal,
      repeatable: true,
      timeoutMs: Math.min(TIMEOUT_MS, context.timeoutMs),
      classify(reply) {
        if (reply.status === 200) return reply;
        throw statusError(reply);
      },
    });
  try {
    const lifetime = { "x-aws-ec2-metadata-token-ttl-seconds": "300" };
    const token = (await send({ method: "PUT", path: "/latest/api/token", headers: lifetime })).text.trim();
    context.conceal(token);
    const headers = { "x-aws-ec2-metadata-token": token };
    const [role = ""] = (await send({ path: ROLES, headers })).text.trim().split("\n");
    const found = parseJson(await send({ path: ROLES + encodeURIComponent(role), headers }), issued);
    return {
      accessKeyId: found.AccessKeyId,
      secretAccessKey: found.SecretAccessKey,
      sessionToken: found.Token,
      expiration: found.Expiration,
    };
  } catch (error) {
    if (signal.aborted || !isDriverError(error)) throw error;
    throw new DriverError("denied", `Cannot get the instance role's credentials: ${error.message}`, {
      hint: "This needs an EC2 instance with an instance profile, and in a container a metadata hop limit of 2.",
      cause: error,
    });
  }
}
