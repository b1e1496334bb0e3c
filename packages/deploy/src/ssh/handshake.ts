import type { Duplex } from "node:stream";
import { DriverError } from "@spindrift/core";
import type { Client, ServerHostKeyAlgorithm } from "ssh2";
import type { Credentials } from "./credentials.ts";
import type { HostTrust } from "./host-keys.ts";

export interface Server {
  readonly host: string;
  readonly port: number;
  readonly username: string;
  readonly credentials: Credentials;
  readonly trust: HostTrust;
  /** A stream that already leads to the server. */
  readonly tunnel?: Duplex | undefined;
}

const KEY_TYPES: readonly (readonly [string, ServerHostKeyAlgorithm])[] = [
  ["ssh-ed25519", "ssh-ed25519"],
  ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256"],
  ["ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384"],
  ["ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521"],
  ["ssh-rsa", "rsa-sha2-512"],
  ["ssh-rsa", "rsa-sha2-256"],
  ["ssh-rsa", "ssh-rsa"],
];

/** A server that has gained a key of a better type must still show the one that we know. */
function hostKeyAlgorithms({ types }: HostTrust): ServerHostKeyAlgorithm[] {
  return KEY_TYPES.toSorted(([a], [b]) => Number(types.includes(b)) - Number(types.includes(a))).map(
    ([, algorithm]) => algorithm,
  );
}

/** One login, and the host key that was shown. The connection ends if `signal` ever aborts. */
export async function handshake(
  server: Server,
  signal: AbortSignal,
): Promise<{ client: Client; key: string }> {
  const { host, port, username, credentials, trust, tunnel } = server;
  const { default: ssh2 } = await import("ssh2");
  signal.throwIfAborted();
  const client = new ssh2.Client();
  const drop = (): void => void client.destroy();
  signal.addEventListener("abort", drop);
  let key = "";
  let objection: DriverError | undefined;
  let agentTrouble = "";

  return new Promise((resolve, reject) => {
    function fail(error: Error & { level?: string }): void {
      if (error.level === "agent") {
        // ssh2 goes on to the next method.
        agentTrouble = ` (ssh-agent: ${error.message})`;
        return;
      }
      drop();
      if (objection) reject(objection);
      else if (error.level === "client-authentication" || /too many authentication/i.test(error.message)) {
        reject(new DriverError("denied", `${host}:${port} refused the login of ${username}${agentTrouble}`));
      } else {
        const kind = /no matching/i.test(error.message) ? "fatal" : "passing";
        const cause = error.message || ("code" in error ? String(error.code) : error.name);
        reject(new DriverError(kind, `SSH to ${host}:${port} failed: ${cause}`, { cause: error }));
      }
    }
    // These stay on: after the login, an error closes the connection, which fails whatever is using it.
    client.on("error", fail);
    client.on("close", () => {
      signal.removeEventListener("abort", drop);
      fail(new Error("the connection was closed"));
    });
    client.on("keyboard-interactive", (_name, _instructions, _language, prompts, answer) => {
      answer(prompts.map(({ echo }) => (echo ? "" : (credentials.password ?? ""))));
    });
    client.on("ready", () => {
      // Commands are small and answered one at a time, so Nagle's algorithm would delay each.
      client.setNoDelay(true);
      resolve({ client, key });
    });
    client.connect({
      host,
      port,
      username,
      ...credentials,
      sock: tunnel,
      tryKeyboard: credentials.password !== undefined,
      authHandler: ["publickey", "agent", "password", "keyboard-interactive"],
      algorithms: { serverHostKey: hostKeyAlgorithms(trust) },
      readyTimeout: 0,
      keepaliveInterval: 15_000,
      keepaliveCountMax: 8,
      hostVerifier(shown: Buffer) {
        key = shown.toString("base64");
        objection = trust.objection(key);
        return objection === undefined;
      },
    });
  });
}
