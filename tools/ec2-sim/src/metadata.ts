import { randomUUID } from "node:crypto";
import type { RequestListener } from "node:http";
import type { Session } from "./identities.ts";

const ROLES = "/latest/meta-data/iam/security-credentials/";
const ROLE = "sim-instance-role";

/** The instance metadata service, with version 2 required. */
export function metadataService(issue: () => Session, record: (line: string) => void): RequestListener {
  const token = randomUUID();
  return ({ method, url, headers }, response) => {
    const send = (status: number, body = ""): void => void response.writeHead(status).end(body);
    record(`${method} ${url}`);
    if (method === "PUT" && url === "/latest/api/token") {
      const seconds = Number(headers["x-aws-ec2-metadata-token-ttl-seconds"]);
      return seconds >= 1 && seconds <= 21_600 ? send(200, token) : send(400);
    }
    if (headers["x-aws-ec2-metadata-token"] !== token) return send(401);
    if (url === ROLES) return send(200, ROLE);
    if (url !== ROLES + ROLE) return send(404);
    const session = issue();
    const credentials = {
      Code: "Success",
      AccessKeyId: session.accessKey,
      SecretAccessKey: session.secretKey,
      Token: session.token,
      Expiration: new Date(session.expiresAt).toISOString(),
    };
    return send(200, JSON.stringify(credentials));
  };
}
