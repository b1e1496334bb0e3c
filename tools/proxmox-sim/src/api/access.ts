import { randomBytes, randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import { fail } from "../errors.ts";
import { knownPaths, privilegesOn } from "../model/acl.ts";
import { seconds } from "../model/values.ts";
import type { World } from "../model/world.ts";
import { CLUSTER_NAME } from "./cluster.ts";
import { type Call, type Route, required, route } from "./route.ts";

const TICKET_LIFE_MS = 2 * 3_600_000;
const REJECTION_DELAY_MS = 3000;
const TOKEN_ID = "automation";

export interface Access {
  readonly user: string;
  readonly password: string;
  /** `tokenid=secret`. */
  readonly token: string;
  readonly routes: readonly Route[];
  /** Returns who is calling, or refuses with 401 after the server's delay. */
  authenticate(method: string, headers: IncomingHttpHeaders): Promise<string>;
  expireTickets(): void;
}

export function createAccess(world: World, user: string): Access {
  const { clock, trouble } = world;
  const password = randomBytes(12).toString("base64url");
  const token = `${TOKEN_ID}=${randomUUID()}`;
  const tickets = new Map<string, { issuedAt: number; csrf: string }>();

  async function reject(message: string): Promise<never> {
    await clock.sleep(REJECTION_DELAY_MS);
    return fail(message, 401);
  }

  function session(ticket: string): { csrf: string } | undefined {
    const found = tickets.get(ticket);
    return found && clock.now() - found.issuedAt < TICKET_LIFE_MS ? found : undefined;
  }

  async function logIn(call: Call): Promise<unknown> {
    const { realm } = call.params;
    const name = required(call, "username");
    const secret = required(call, "password");
    const known = (realm && !name.includes("@") ? `${name}@${realm}` : name) === user;
    if (!known || (secret !== password && !session(secret))) return reject("authentication failure");
    const stamp = seconds(clock.now()).toString(16).toUpperCase();
    const signed = `${stamp}::${randomBytes(48).toString("base64")}`;
    const csrf = `${stamp}:${randomBytes(20).toString("base64")}`;
    const reply = { username: user, clustername: CLUSTER_NAME, CSRFPreventionToken: csrf };
    if (trouble.twoFactor) return { ...reply, ticket: `PVE:!tfa!totp:${signed}`, NeedTFA: 1 };
    const ticket = `PVE:${user}:${signed}`;
    tickets.set(ticket, { issuedAt: clock.now(), csrf });
    return { ...reply, ticket };
  }

  function permissions(call: Call): unknown {
    const { path } = call.params;
    const held = (path ? [path] : knownPaths(world)).map(
      (each) => [each, privilegesOn(world, call.user, each)] as const,
    );
    return Object.fromEntries(held.filter(([, privileges]) => path || Object.keys(privileges).length > 0));
  }

  return {
    user,
    password,
    token,
    routes: [route("POST /access/ticket", logIn), route("GET /access/permissions", permissions)],
    expireTickets: () => tickets.clear(),
    async authenticate(method, { authorization, cookie, csrfpreventiontoken }) {
      if (authorization?.startsWith("PVEAPIToken")) {
        const valid = authorization === `PVEAPIToken=${user}!${token}` && !trouble.tokenExpired;
        return valid ? `${user}!${TOKEN_ID}` : reject("Authentication failed!");
      }
      const ticket = /(?:^|;\s*)PVEAuthCookie=([^;]+)/.exec(cookie ?? "")?.[1];
      if (!ticket) return reject("No ticket");
      const found = session(percentDecode(ticket));
      if (!found) return reject("Authentication failed!");
      if (method !== "GET" && csrfpreventiontoken !== found.csrf) {
        return reject("Permission denied - invalid csrf token");
      }
      return user;
    },
  };
}
