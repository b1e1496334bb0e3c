// Requests to Vault, and what its refusals mean.
import { createMasker } from "@spindrift/core";
import { type Reply, tryJson } from "@spindrift/http";
import * as z from "zod";
import type { Globals } from "../../paths.ts";
import { fail } from "../backend.ts";
import { openServers } from "../server.ts";
import type { VaultSettings } from "./settings.ts";

const REDIRECTS = 3;
const complaints = z.object({
  errors: z.array(z.string()).nullish(),
  warnings: z.array(z.string()).nullish(),
});

export interface Api {
  /** A POST if there is a body. The path is escaped, and starts after `v1/`. */
  send(path: string, token: string | undefined, body?: object): Promise<Reply>;
  /** What Vault says is wrong, on one line and with no credential in it. */
  said(reply: Reply): string;
  /** Throws for a reply that its caller has no rule for. */
  refuse(reply: Reply): never;
  close(): Promise<void>;
}

export function openApi(globals: Globals, settings: VaultSettings): Api {
  const { url, origins, namespace, auth } = settings;
  const servers = openServers(globals, settings);
  const masker = createMasker();
  if (auth.method === "approle") for (const id of [auth.role_id, auth.secret_id]) masker.add(id ?? "");

  function said({ text }: Reply): string {
    const { errors, warnings } = tryJson(text, complaints) ?? {};
    const lines = [...(errors ?? []), ...(warnings ?? [])].flatMap((each) => each.split("\n"));
    const plain = lines.map((line) => line.replace(/^\s*(\* |\d+ errors? occurred:)/, "").trim());
    return masker.text(plain.filter(Boolean).join("; ")).slice(0, 300);
  }

  const isSealed = (reply: Reply): boolean => reply.status === 503 && /\bsealed\b/i.test(said(reply));

  async function send(path: string, token: string | undefined, body?: object): Promise<Reply> {
    masker.add(token ?? "");
    const request = {
      ...(body && { method: "POST" as const, body: JSON.stringify(body) }),
      headers: {
        "x-vault-request": "true",
        ...(token && { "x-vault-token": token }),
        ...(namespace && { "x-vault-namespace": namespace }),
      },
    };
    let base = url;
    let target = new URL(`${url}/v1/${path}`);
    for (let redirects = 0; ; redirects++) {
      const reply = await servers.send(base, { ...request, path: target.href }, isSealed);
      if (isSealed(reply)) fail(`Vault at ${base} is sealed`, "Unseal it with `vault operator unseal`.");
      const { location = "" } = reply.headers;
      if (![301, 302, 307, 308].includes(reply.status) || !URL.canParse(location, target.href)) return reply;
      // A standby sends clients to the active node. The token goes only where the user has said that Vault is.
      target = new URL(location, target);
      base = target.origin;
      if (!origins.includes(base)) {
        const hint = "If that is a node of your Vault, list it under server.url_alts in the vault block.";
        fail(`Vault at ${url} redirects to ${base}, which was sent nothing`, hint);
      }
      if (redirects === REDIRECTS) fail(`Vault at ${url} redirects more than ${REDIRECTS} times`);
    }
  }

  function refuse(reply: Reply): never {
    const words =
      said(reply) || (reply.status === 400 && /HTTPS server/.test(reply.text) ? "it expects HTTPS" : "");
    const hint =
      reply.status < 500 ? "Check url in the vault block, and the address's path." : "See Vault's log.";
    return fail(`${reply.request} answered ${reply.status}${words && `: ${words}`}`, hint);
  }

  return { send, said, refuse, close: servers.close };
}
