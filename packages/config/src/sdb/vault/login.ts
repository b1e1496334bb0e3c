// Gets a token, keeps it while it lasts, and revokes it if it came from a login of ours.
import { describeError } from "@spindrift/core";
import { parseJson, type Reply } from "@spindrift/http";
import * as z from "zod";
import { fail } from "../backend.ts";
import { escapePath } from "../server.ts";
import type { Api } from "./api.ts";
import type { VaultSettings } from "./settings.ts";

const granted = z.object({
  auth: z.object({
    client_token: z.string(),
    token_type: z.string().optional(),
    lease_duration: z.number().default(0),
    num_uses: z.number().default(0),
  }),
});

interface Token {
  readonly text: string;
  readonly isRevocable: boolean;
  readonly expiresAt: number;
  /** A little earlier. */
  readonly staleAt: number;
  usesLeft: number;
}

export interface Session {
  /** A GET with a token. A 403 that comes back is about the path: one about the token is thrown. */
  read(path: string): Promise<Reply>;
  close(): Promise<void>;
}

export function openSession(api: Api, { url, auth }: VaultSettings): Session {
  /** Those that our logins made. */
  const minted = new Set<Token>();
  let current: Token | undefined;
  let pending: Promise<void> | undefined;

  async function obtain(): Promise<Token> {
    const lasting = { isRevocable: false, expiresAt: Infinity, staleAt: Infinity, usesLeft: Infinity };
    if (auth.method === "token") return { ...lasting, text: auth.token };
    if (auth.method !== "approle") {
      const hint = "It can be unwrapped once, and so serves one command or one proxy. For more, use approle.";
      const { client_token } = grant(
        await api.send("sys/wrapping/unwrap", auth.token, {}),
        "wrapped token",
        hint,
      );
      return { ...lasting, text: client_token };
    }
    const { role_id, secret_id, approle_mount: mount } = auth;
    const body = { role_id, secret_id: secret_id || undefined };
    const reply = await api.send(`auth/${escapePath(mount)}/login`, undefined, body);
    const hint = `Check role_id and secret_id in the vault block, and that AppRole is mounted at ${mount}.`;
    const { client_token, token_type, lease_duration, num_uses } = grant(reply, "AppRole login", hint);
    const token = {
      text: client_token,
      isRevocable: token_type !== "batch",
      expiresAt: Date.now() + (lease_duration || Infinity) * 1000,
      staleAt: Date.now() + (lease_duration || Infinity) * 900,
      usesLeft: num_uses || Infinity,
    };
    for (const old of minted) if (old.expiresAt < Date.now()) minted.delete(old);
    minted.add(token);
    return token;
  }

  function grant(reply: Reply, what: string, hint: string): z.output<typeof granted>["auth"] {
    const said = api.said(reply);
    if (said && [400, 403].includes(reply.status)) fail(`Vault at ${url} refuses the ${what}: ${said}`, hint);
    return reply.status === 200 ? parseJson(reply, granted).auth : api.refuse(reply);
  }

  /** Requests that need a token at the same time share one login. */
  async function take(): Promise<Token> {
    for (let isNew = false; ; isNew = true) {
      if (current && current.usesLeft > 0 && (isNew || current.staleAt > Date.now())) {
        current.usesLeft--;
        return current;
      }
      pending ??= obtain()
        .then((token) => {
          current = token;
        })
        .finally(() => {
          pending = undefined;
        });
      await pending;
    }
  }

  /** Before 1.17, Vault gives the same answer to a bad token as to a path that a good one may not read. */
  async function isRejected(reply: Reply, token: Token): Promise<boolean> {
    if (reply.status !== 403) return false;
    if (/invalid token/.test(api.said(reply))) return true;
    // Any valid token may ask this, whatever its policies.
    return api.said(await api.send("sys/internal/ui/mounts", token.text)).includes("permission denied");
  }

  async function read(path: string, mayLogInAgain = auth.method === "approle"): Promise<Reply> {
    const token = await take();
    const reply = await api.send(path, token.text);
    if (!(await isRejected(reply, token))) return reply;
    if (minted.delete(token) && current === token) current = undefined;
    if (mayLogInAgain) return read(path, false);
    return fail(
      `Vault at ${url} denies the token: it is wrong, has expired or was revoked`,
      "Put a valid one under auth in the vault block.",
    );
  }

  async function revoke({ text, isRevocable, staleAt, usesLeft }: Token): Promise<void> {
    if (!isRevocable) return;
    const reply = await api.send("auth/token/revoke-self", text, {});
    const isGone =
      reply.status === 403 &&
      (staleAt < Date.now() || usesLeft === 0 || /invalid token/.test(api.said(reply)));
    if (reply.status >= 300 && !isGone) api.refuse(reply);
  }

  return {
    read,
    async close() {
      await Promise.allSettled([pending]);
      const revoking = Array.from(minted, revoke);
      minted.clear();
      if (auth.method !== "wrapped_token") current = undefined;
      const failed = (await Promise.allSettled(revoking)).find((each) => each.status === "rejected");
      await api.close();
      if (!failed) return;
      const [cause] = describeError(failed.reason).split("\n");
      throw new Error(
        `The token of the login to Vault was not revoked, and lasts until it expires: ${cause}`,
      );
    },
  };
}
