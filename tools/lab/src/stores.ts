// Real secret stores on loopback.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createAuthority } from "./certificates.ts";
import { accepts, freePort, startDaemon } from "./daemon.ts";
import type { Need } from "./needs.ts";
import { writeFiles } from "./scratch.ts";

const BIN = join(import.meta.dirname, "../../../.cache/stores/bin");

export const storePrograms: Need = {
  path: BIN,
  remedy: ["vault", "consul"].every((name) => existsSync(join(BIN, name)))
    ? undefined
    : "micromamba create -y -p .cache/stores -c conda-forge vault=2.0.1 consul=1.7.3",
};

export interface Vault {
  readonly url: string;
  /** The file of the authority that signed its certificate. */
  readonly caFile: string;
  readonly rootToken: string;
  /** A request as root. It gives the reply's JSON, and rejects on a failure. */
  api(method: string, path: string, body?: object, wrapFor?: string): Promise<unknown>;
  /** The path of each request so far, from its audit log. */
  requests(): string[];
  unseal(): Promise<void>;
  close(): Promise<void>;
}

/** A Vault in memory that serves HTTPS, with KV 2 at `secret`. It can be sealed. */
export async function startVault(): Promise<Vault> {
  const folder = mkdtempSync(join(tmpdir(), "spindrift-vault-"));
  const [port, authority] = await Promise.all([freePort(), createAuthority()]);
  const { cert, key } = await authority.issue();
  const audit = join(folder, "audit.log");
  const tls = { tls_cert_file: join(folder, "cert.pem"), tls_key_file: join(folder, "key.pem") };
  const settings = {
    storage: { inmem: {} },
    listener: { tcp: { address: `127.0.0.1:${port}`, ...tls } },
    disable_mlock: true,
    disable_clustering: true,
  };
  writeFiles(folder, {
    "ca.pem": authority.ca,
    "cert.pem": cert,
    "key.pem": key,
    "vault.json": JSON.stringify(settings),
  });
  const daemon = startDaemon(join(BIN, "vault"), ["server", "-config", join(folder, "vault.json")], {
    HOME: folder,
    AWS_EC2_METADATA_DISABLED: "true",
  });
  const url = `https://127.0.0.1:${port}`;
  let rootToken = "";

  const api: Vault["api"] = (method, path, body, wrapFor = "") =>
    new Promise((resolve, reject) => {
      const options = {
        method,
        ca: authority.ca,
        headers: { "x-vault-token": rootToken, "x-vault-wrap-ttl": wrapFor },
      };
      request(`${url}/v1/${path}`, options, async (reply) => {
        const said = await text(reply);
        if ((reply.statusCode ?? 0) < 300) resolve(said && JSON.parse(said));
        else reject(new Error(`${method} ${path}: ${said}`));
      })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });

  await daemon.until(() => accepts(port));
  const made = await api("PUT", "sys/init", { secret_shares: 1, secret_threshold: 1 });
  const { keys, root_token } = made as { keys: string[]; root_token: string };
  rootToken = root_token;
  const unseal = async (): Promise<void> => void (await api("PUT", "sys/unseal", { key: keys[0] }));
  await unseal();
  await api("POST", "sys/mounts/secret", { type: "kv", options: { version: "2" } });
  await daemon.until(() =>
    api("GET", "secret/config").then(
      () => true,
      () => false,
    ),
  );
  await api("PUT", "sys/audit/file", { type: "file", options: { file_path: audit } });

  return {
    url,
    caFile: join(folder, "ca.pem"),
    rootToken,
    api,
    unseal,
    requests: () =>
      readFileSync(audit, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line) as { type: string; request: { path: string } })
        .flatMap(({ type, request }) => (type === "response" ? request.path : [])),
    async close() {
      await daemon.stop();
      rmSync(folder, { recursive: true });
    },
  };
}

export interface Consul {
  readonly port: number;
  /** It may do anything. Without it, everything is denied. */
  readonly token: string;
  put(key: string, value: string | Uint8Array): Promise<void>;
  close(): Promise<void>;
}

/** Consul's development agent, whose datacenter is `dc1`. */
export async function startConsul(): Promise<Consul> {
  const [port, server, serf_lan] = await Promise.all([freePort(), freePort(), freePort()]);
  const token = "0b0e5c0e-0000-4000-8000-000000000001";
  const settings = [
    "disable_update_check = true",
    "connect { enabled = false }",
    `ports { http = ${port} server = ${server} serf_lan = ${serf_lan} serf_wan = -1 dns = -1 grpc = -1 }`,
    `acl { enabled = true default_policy = "deny" tokens { master = "${token}" } }`,
  ].flatMap((line) => ["-hcl", line]);
  const daemon = startDaemon(join(BIN, "consul"), ["agent", "-dev", "-bind", "127.0.0.1", ...settings], {
    CHECKPOINT_DISABLE: "1",
  });
  const send = (key: string, body: string | Uint8Array): Promise<Response> =>
    fetch(`http://127.0.0.1:${port}/v1/kv/${key}`, {
      method: "PUT",
      body,
      headers: { "x-consul-token": token },
    });
  await daemon.until(async () => (await accepts(port)) && (await send("ready", "yes")).ok);
  return {
    port,
    token,
    async put(key, value) {
      const reply = await send(key, value);
      if (!reply.ok) throw new Error(`PUT ${key}: ${await reply.text()}`);
    },
    close: daemon.stop,
  };
}
