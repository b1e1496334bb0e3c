// The top-level `vault` block, as Salt 3006 spells it and as saltext-vault does.
import * as z from "zod";
import { child, given, type Mapping, mapping, type Node, textOf } from "../../tree.ts";
import { fail, type Lookup } from "../backend.ts";
import { DEFAULT_TIMEOUT_S, type ServerSettings } from "../server.ts";
import { only, readSettings, seconds, word } from "../settings.ts";

const address = z.url({
  protocol: /^https?$/,
  error: "expected an address such as https://vault.example.com:8200",
});
const required = word.min(1, "expected text");

const auth = z.discriminatedUnion(
  "method",
  [
    z.object({ method: z.enum(["token", "wrapped_token"]), token: required }),
    z.object({
      method: z.literal("approle"),
      role_id: required,
      secret_id: word.optional(),
      approle_mount: word.default("approle"),
    }),
  ],
  { error: "expected the method token, wrapped_token or approle" },
);

const schema = z.object({
  url: address,
  url_alts: z.array(address).default([]),
  verify: word.optional(),
  namespace: word.optional(),
  timeout: seconds.default(DEFAULT_TIMEOUT_S),
  auth,
});

export interface VaultSettings extends ServerSettings {
  readonly url: string;
  /** The origins that a redirect may lead to. */
  readonly origins: readonly string[];
  readonly namespace: string | undefined;
  readonly auth: z.output<typeof auth>;
}

export async function readVaultSettings(lookup: Lookup): Promise<VaultSettings> {
  const { globals, settings } = lookup;
  const block = given(globals.main.tree, "vault") ?? given(globals.master.tree, "vault");
  const login = child(block, "auth");
  if (block?.kind !== "mapping" || login?.kind !== "mapping") {
    return fail(
      block ? "the vault block has no auth mapping" : "there is no top-level vault block",
      "Write `vault: {url: URL, auth: {method: token, token: sdb://osenv/VAULT_TOKEN}}` in the master or the main file.",
    );
  }
  const server = (key: string): Node | undefined => given(block, key) ?? child(child(block, "server"), key);
  const flat = Object.entries({
    url: server("url"),
    url_alts: server("url_alts"),
    verify: server("verify"),
    namespace: server("namespace"),
    timeout: given(settings, "timeout") ?? child(child(block, "client"), "read_timeout"),
    auth: withMethod(login),
  }).flatMap(([key, node]) => (node ? [[key, node] as const] : []));
  const read = await readSettings(lookup, "the vault block", mapping(block.at, flat), schema);
  return {
    url: read.url.replace(/\/+$/, ""),
    origins: [read.url, ...read.url_alts].map((each) => new URL(each).origin),
    namespace: read.namespace,
    verify: read.verify ?? globals.env.VAULT_CACERT,
    timeoutMs: read.timeout * 1000,
    auth: read.auth,
  };
}

/** The method, and the keys that it reads. */
function withMethod(login: Mapping): Mapping {
  const method: Node = given(login, "method") ?? { kind: "scalar", at: login.at, value: "token" };
  const keys = textOf(method) === "approle" ? ["role_id", "secret_id", "approle_mount"] : ["token"];
  return mapping(login.at, [["method", method], ...only(login, keys).entries]);
}
