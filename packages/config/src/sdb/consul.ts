import { isUtf8 } from "node:buffer";
import { isIPv6 } from "node:net";
import { createMasker, type Environment, flag } from "@spindrift/core";
import { parseJson, type Reply } from "@spindrift/http";
import * as z from "zod";
import { type Found, fail, type Lookup } from "./backend.ts";
import { DEFAULT_TIMEOUT_S, escapePath, openServers, unlessSilent } from "./server.ts";
import { only, readSettings, seconds, word } from "./settings.ts";

const profileSchema = z.object({
  host: word.regex(/^[^/\s]+$/, "expected a host's name or address, with no scheme").optional(),
  port: word.regex(/^\d+$/, "expected a number").optional(),
  scheme: z.enum(["http", "https"]).optional(),
  token: word.optional(),
  consistency: z.enum(["default", "consistent", "stale"]).default("default"),
  dc: word.optional(),
  verify: word.optional(),
  timeout: seconds.default(DEFAULT_TIMEOUT_S),
});

const entries = z.array(z.object({ Value: z.string().nullable() }));

export async function readConsul(lookup: Lookup): Promise<Found> {
  const { profile, settings, globals, at, answers, stores } = lookup;
  const { env } = globals;
  const written = only(settings, Object.keys(profileSchema.shape));
  const given = await readSettings(lookup, `the profile "${profile}"`, written, profileSchema);
  const { token = env.CONSUL_HTTP_TOKEN?.trim(), consistency, dc } = given;
  const url = urlOf(given, env);
  const server = {
    verify: given.verify ?? (env.CONSUL_CACERT || env.CONSUL_HTTP_SSL_VERIFY),
    timeoutMs: given.timeout * 1000,
  };
  const key = lookup.key.replace(/^\/+/, "");
  const request = {
    path: `v1/kv/${escapePath(key)}`,
    query: { dc, ...(consistency !== "default" && { [consistency]: 1 }) },
    headers: { ...(token && { "x-consul-token": token }) },
  };
  const servers = stores.connection(["consul", server], () => openServers(globals, server));
  const reply = await answers(["consul", url, server, request], () =>
    unlessSilent(lookup, url, () => servers.send(url, request)),
  );

  // Any web server answers 404, but only Consul's says that the key is missing.
  if (reply.status === 404 && "x-consul-index" in reply.headers) return { advice: `Put ${key} in Consul` };
  if (reply.status !== 200) refuse(reply, url, key, token);
  const value = parseJson(reply, entries)[0]?.Value;
  if (!value) return { advice: `Give ${key} a value in Consul` };
  const bytes = Buffer.from(value, "base64");
  return isUtf8(bytes)
    ? { kind: "scalar", at, value: bytes.toString() }
    : fail("its value is not UTF-8 text");
}

/** Consul's own variables stand in for what the profile leaves out. */
function urlOf({ host, port, scheme }: z.output<typeof profileSchema>, env: Environment): string {
  const usual = (host === undefined && env.CONSUL_HTTP_ADDR) || "";
  if (usual.startsWith("unix:"))
    fail("CONSUL_HTTP_ADDR names a socket", "Set `host` and `port` in the profile.");
  const [, usualScheme, usualHost, usualPort] = /^(?:(https?):\/\/)?(.*?)(?::(\d+))?\/?$/.exec(usual) ?? [];
  const name = host ?? (usualHost || "127.0.0.1");
  const secure = flag.safeParse(env.CONSUL_HTTP_SSL).data ? "https" : "http";
  return `${scheme ?? usualScheme ?? secure}://${isIPv6(name) ? `[${name}]` : name}:${port ?? usualPort ?? 8500}`;
}

function refuse(
  { status, text, headers }: Reply,
  url: string,
  key: string,
  token: string | undefined,
): never {
  const masker = createMasker();
  masker.add(token ?? "");
  const isPlain = headers["content-type"]?.startsWith("text/plain") && text.trim() !== "";
  const said = isPlain ? `: ${masker.text(text.trim()).slice(0, 200)}` : "";
  if (status !== 403)
    fail(`Consul at ${url} answered ${status}${said}`, "Check host, port, scheme and dc in the profile.");
  return fail(
    `Consul at ${url} denies ${token ? "this token" : "a request with no token"}${said}`,
    `Give the profile a token that is valid and may read ${key}.`,
  );
}
