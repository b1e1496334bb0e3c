import { constants, createHash, randomBytes, verify, X509Certificate } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import * as z from "zod";
import type { SimClock } from "./clock.ts";
import { ok, Refusal, type Reply } from "./protocol.ts";

export interface Role {
  readonly scope: string;
  readonly actions: readonly string[];
  readonly notActions?: readonly string[];
}

export interface Principal {
  readonly clientId: string;
  secret?: string;
  secretExpired?: boolean;
  /** PEM. */
  certificate?: string;
  /** The one assertion that workload identity accepts just now. */
  federatedToken?: string;
  /** A system-assigned identity answers when the metadata service is given no client id. */
  managed?: "system" | "user";
  /** Rights on these groups only. Subscription-wide lists are filtered, or refused with `refuseWideLists`. */
  groups?: readonly string[];
  refuseWideLists?: boolean;
  /** Its role assignments. Without any, it is an owner. */
  roles?: readonly Role[];
}

export interface Identity {
  readonly principals: Principal[];
  token(url: URL, form: URLSearchParams): Reply;
  managedToken(url: URL, headers: IncomingHttpHeaders): Reply;
  issue(principal: Principal): string;
  expireTokens(): void;
  authenticate(authorization: string | undefined): Principal;
}

const ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

function failure(status: number, error: string, code: number, message: string): Reply {
  return { status, body: { error, error_description: `AADSTS${code}: ${message}`, error_codes: [code] } };
}

function jwtPart(part: string): Record<string, unknown> {
  return z.record(z.string(), z.unknown()).parse(JSON.parse(Buffer.from(part, "base64url").toString()));
}

function signedByCertificate(jwt: string, { certificate, clientId }: Principal, audience: string): boolean {
  const [head, payload, signature] = jwt.split(".");
  if (!certificate || !head?.startsWith("ey") || !payload || !signature) return false;
  const { publicKey, raw } = new X509Certificate(certificate);
  const [header, claims] = [jwtPart(head), jwtPart(payload)];
  const pss = header.alg === "PS256";
  const key = {
    key: publicKey,
    padding: pss ? constants.RSA_PKCS1_PSS_PADDING : constants.RSA_PKCS1_PADDING,
  };
  const thumbprint = createHash(pss ? "sha256" : "sha1").update(raw);
  // A client signs by its own clock, which is the real one.
  const now = Date.now() / 1000;
  return (
    header[pss ? "x5t#S256" : "x5t"] === thumbprint.digest("base64url") &&
    verify("sha256", Buffer.from(`${head}.${payload}`), key, Buffer.from(signature, "base64url")) &&
    claims.aud === audience &&
    claims.iss === clientId &&
    claims.sub === clientId &&
    Number(claims.nbf) <= now + 300 &&
    Number(claims.exp) > now
  );
}

export function createIdentity(clock: SimClock, tenant: string, audience: string): Identity {
  const principals: Principal[] = [];
  const tokens = new Map<string, { principal: Principal; expires: number }>();
  const LIFETIME_S = 3599;

  function issue(principal: Principal): string {
    const token = `sim.${randomBytes(24).toString("base64url")}`;
    tokens.set(token, { principal, expires: clock.now() + LIFETIME_S * 1000 * Math.max(1, clock.speed) });
    return token;
  }

  function refusal(principal: Principal, url: URL, form: URLSearchParams): Reply | undefined {
    const assertion = form.get("client_assertion");
    if (assertion !== null && form.get("client_assertion_type") === ASSERTION_TYPE) {
      const valid =
        assertion === principal.federatedToken ||
        signedByCertificate(assertion, principal, url.origin + url.pathname);
      return valid ? undefined : failure(401, "invalid_client", 700027, "The client assertion is not valid.");
    }
    if (form.get("client_secret") !== principal.secret) {
      return failure(401, "invalid_client", 7000215, "Invalid client secret provided.");
    }
    return principal.secretExpired
      ? failure(401, "invalid_client", 7000222, "The provided client secret keys are expired.")
      : undefined;
  }

  return {
    principals,
    issue,
    token(url, form) {
      if (url.pathname.split("/")[1]?.toLowerCase() !== tenant) {
        return failure(400, "invalid_request", 90002, "Tenant not found.");
      }
      if (form.get("grant_type") !== "client_credentials") {
        return failure(400, "unsupported_grant_type", 70003, "The grant type is not supported.");
      }
      const principal = principals.find(({ clientId }) => clientId === form.get("client_id"));
      if (!principal) return failure(400, "unauthorized_client", 700016, "Application was not found.");
      if (form.get("scope") !== `${audience}/.default`) {
        return failure(400, "invalid_resource", 500011, "The resource principal was not found.");
      }
      return (
        refusal(principal, url, form) ??
        ok({ token_type: "Bearer", expires_in: LIFETIME_S, access_token: issue(principal) })
      );
    },
    managedToken({ searchParams: query }, headers) {
      const invalid = (error_description: string): Reply => ({
        status: 400,
        body: { error: "invalid_request", error_description },
      });
      if (headers.metadata !== "true") return invalid("Required metadata header not specified");
      if (!query.has("api-version")) return invalid("Required query variable 'api-version' is missing");
      if (query.get("resource")?.replace(/\/$/, "") !== audience) return invalid("Unknown resource");
      const wanted = query.get("client_id");
      const principal = principals.find(({ clientId, managed }) =>
        wanted === null ? managed === "system" : managed && clientId === wanted,
      );
      if (!principal) return invalid("Identity not found");
      return ok({
        access_token: issue(principal),
        expires_in: String(LIFETIME_S),
        expires_on: String(Math.floor(clock.now() / 1000) + LIFETIME_S),
        token_type: "Bearer",
      });
    },
    expireTokens() {
      for (const token of tokens.values()) token.expires = 0;
    },
    authenticate(authorization) {
      const token = tokens.get(authorization?.replace(/^Bearer /, "") ?? "");
      if (!token) throw new Refusal(401, "InvalidAuthenticationToken", "The access token is invalid.");
      if (token.expires <= clock.now()) {
        throw new Refusal(401, "ExpiredAuthenticationToken", "The access token has expired.");
      }
      return token.principal;
    },
  };
}
