import { randomBytes } from "node:crypto";
import { element, errorReply, type Handler } from "./exchange.ts";

/** Where a key belongs unless it is told otherwise. */
export const DEFAULT_ACCOUNT = "123456789012";

export interface Session {
  readonly accessKey: string;
  readonly secretKey: string;
  readonly token: string;
  readonly expiresAt: number;
}

export interface Identities {
  /** The account of each access key. */
  readonly accounts: Map<string, string>;
  /** The ExternalId that each role's ARN demands. */
  readonly externalIds: Map<string, string>;
  /** Temporary credentials, by access key. */
  readonly sessions: Map<string, Session>;
  now(): number;
}

export function issueSession(identities: Identities, account: string): Session {
  const session = {
    accessKey: `ASIA${randomBytes(8).toString("hex").toUpperCase()}`,
    secretKey: randomBytes(30).toString("base64"),
    token: randomBytes(60).toString("base64"),
    expiresAt: identities.now() + 3_600_000,
  };
  identities.accounts.set(session.accessKey, account);
  identities.sessions.set(session.accessKey, session);
  return session;
}

/** Enforces session tokens, their expiry and ExternalId. */
export function checkIdentity(identities: Identities, next: Handler): Handler {
  return async (request) => {
    const session = identities.sessions.get(request.accessKey);
    const token = request.headers["x-amz-security-token"] ?? request.params.SecurityToken;
    if (session && session.token !== token) {
      return errorReply(request, 401, "AuthFailure", "The security token is missing or wrong");
    }
    if (session && session.expiresAt <= identities.now()) {
      const code = request.service === "ec2" ? "RequestExpired" : "ExpiredToken";
      return errorReply(request, 400, code, "Request has expired.");
    }
    if (!request.action.startsWith("AssumeRole")) return next(request);

    const { RoleArn: role = "", ExternalId: given, DurationSeconds: seconds = "3600" } = request.params;
    if ((identities.externalIds.get(role) ?? given) !== given) {
      return errorReply(request, 403, "AccessDenied", `Not authorized to perform sts:AssumeRole on ${role}`);
    }
    const reply = await next(request);
    const accessKey = element(reply.body, "AccessKeyId");
    if (!accessKey) return reply;
    const expiresAt = identities.now() + Number(seconds) * 1000;
    identities.accounts.set(accessKey, role.split(":")[4] ?? DEFAULT_ACCOUNT);
    identities.sessions.set(accessKey, {
      accessKey,
      secretKey: element(reply.body, "SecretAccessKey") ?? "",
      token: element(reply.body, "SessionToken") ?? "",
      expiresAt,
    });
    return {
      ...reply,
      body: reply.body.replace(/(?<=<Expiration>)[^<]*/, new Date(expiresAt).toISOString()),
    };
  };
}
