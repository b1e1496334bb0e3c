import type { Duplex } from "node:stream";
import {
  DriverError,
  describeError,
  isDriverError,
  type Operation,
  waitFor,
  withDeadline,
} from "@spindrift/core";
import type { DeployContext, Reachable } from "@spindrift/engine";
import type { Client } from "ssh2";
import type { DeploySettings } from "../settings.ts";
import { quote } from "../words.ts";
import { startChannel } from "./channel.ts";
import { type Gateway, readCredentials, readGateway } from "./credentials.ts";
import { handshake, type Server } from "./handshake.ts";
import { addressIdentity, trustListed, trustOnFirstUse } from "./host-keys.ts";

export interface Connection {
  readonly client: Client;
  readonly host: string;
  readonly username: string;
  close(): void;
}

export interface ConnectRequest extends Operation {
  readonly target: Reachable;
  readonly settings: DeploySettings;
  /** Whether the machine may still be booting. Otherwise the first failure is final. */
  readonly patient: boolean;
  /** A host key that is pinned is checked, and none is pinned. */
  readonly readOnly?: boolean | undefined;
}

/** The SSH protocol's reason for a server that does not forward connections. */
const PROHIBITED = 1;
const GREETING = "spindrift-is-in";

export async function findAddress(
  { clock }: DeployContext,
  { target, settings, patient, signal, progress }: ConnectRequest,
  side: "public" | "private" | "any",
): Promise<string> {
  async function look(): Promise<string | undefined> {
    const { publicIps, privateIps } = await target.addresses(signal);
    const found = { public: publicIps, private: privateIps, any: [...publicIps, ...privateIps] }[side][0];
    if (found === undefined) progress("waiting for an address");
    return found;
  }
  const maxIntervalMs = settings.wait_for_ip_interval * 1000;
  return waitFor(look, {
    what: `${side === "any" ? "an" : `a ${side}`} address of ${target.machine.name}`,
    hint: "Check that it is running, or set ssh_interface or ssh_host.",
    clock,
    signal,
    timeoutMs: patient ? settings.wait_for_ip_timeout * 1000 : 0,
    intervalMs: Math.min(500, maxIntervalMs),
    maxIntervalMs,
  });
}

async function openTunnel(
  jump: Client,
  { host: via, command }: Gateway,
  { host, port }: Server,
): Promise<Duplex> {
  if (command === undefined) {
    try {
      return await new Promise<Duplex>((resolve, reject) => {
        jump.forwardOut("127.0.0.1", 0, host, port, (error, stream) =>
          error ? reject(error) : resolve(stream),
        );
      });
    } catch (error) {
      if (!(error instanceof Error && "reason" in error && error.reason === PROHIBITED)) {
        throw new DriverError(
          "passing",
          `The gateway ${via} cannot reach ${host}:${port}: ${describeError(error)}`,
        );
      }
    }
  }
  const values: Record<string, string> = { "%h": quote(host), "%p": String(port), "%%": "%" };
  const relay = (command ?? "nc -q0 %h %p").replace(/%[hp%]/g, (token) => values[token] ?? token);
  return new Promise((resolve, reject) => {
    jump.exec(relay, (error, channel) => {
      if (!error) resolve(channel);
      else reject(new DriverError("passing", `The gateway ${via} cannot run ${relay}: ${error.message}`));
    });
  });
}

/** Cloud images let root in only to say "Please login as the user ubuntu". */
async function checkCommandsRun(client: Client, { host, port, username }: Server): Promise<void> {
  const { channel, exit } = await startChannel((callback) => client.exec(`echo ${GREETING}`, callback));
  let output = "";
  const collect = (data: Buffer): void => {
    output = (output + data).slice(-1000);
  };
  channel.on("data", collect).stderr.on("data", collect);
  channel.end();
  if ((await exit) === 0 && output.includes(GREETING)) return;
  const said = JSON.stringify(output.trim());
  throw new DriverError("denied", `${host}:${port} runs no commands for ${username}, and says ${said}`);
}

/** Once this returns, `signal` no longer ends the connection: the caller may want to clean up first. */
async function logIn(
  context: DeployContext,
  server: Server,
  gateway: Gateway | undefined,
  signal: AbortSignal,
  readOnly = false,
): Promise<Connection> {
  const clients: Client[] = [];
  const close = (): void => {
    // Saying goodbye is not enough: a server that has vanished would keep the socket open.
    for (const client of clients.toReversed()) client.end().destroy();
  };
  try {
    let tunnel: Duplex | undefined;
    if (gateway) {
      const identity = addressIdentity(gateway.host, gateway.port);
      const trust = await trustOnFirstUse(context.config, identity, `the gateway ${gateway.host}`);
      const jump = await handshake({ ...gateway, trust }, signal);
      clients.push(jump.client);
      if (!readOnly) await trust.remember(jump.key);
      tunnel = await openTunnel(jump.client, gateway, server);
    }
    const { client, key } = await handshake({ ...server, tunnel }, signal);
    clients.push(client);
    await checkCommandsRun(client, server);
    if (!readOnly) await server.trust.remember(key);
    return { client, host: server.host, username: server.username, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** Waits for an address, then for the port, then for a login by any of the users. */
export async function connect(
  context: DeployContext,
  request: ConnectRequest,
  onAddress?: (host: string) => void,
): Promise<Connection> {
  const { target, settings, patient, signal, progress } = request;
  const credentials = await readCredentials(context, settings);
  const gateway = await readGateway(context, settings, credentials);
  const side = settings.ssh_interface ?? settings.bootstrap_interface ?? target.login.interface ?? "any";
  const host = settings.ssh_host || (await findAddress(context, request, side));
  const port = settings.ssh_port;
  onAddress?.(host);

  const listed = settings.known_hosts_file;
  const trust =
    listed && listed !== "/dev/null"
      ? trustListed(context.resolvePath(listed), host, port)
      : await trustOnFirstUse(context.config, target.machine, `${target.machine.name} at ${host}`);
  const named = [...settings.ssh_username, ...(target.login.usernames ?? [])].filter(Boolean);
  const usernames = new Set(named.length > 0 ? named : ["root"]);
  const attemptSeconds = settings.hard_timeout ?? settings.wait_for_passwd_timeout;
  let triesLeft = patient ? settings.wait_for_passwd_maxtries : 1;

  async function tryEachUser(): Promise<Connection> {
    const refusals = new Set<string>();
    for (const username of usernames) {
      try {
        const server = { host, port, username, credentials, trust };
        return await withDeadline((limit) => logIn(context, server, gateway, limit, request.readOnly), {
          signal,
          timeoutMs: Math.min(attemptSeconds, settings.ssh_connect_timeout) * 1000,
          expired: () => new DriverError("passing", `SSH to ${host}:${port} got no answer in time`),
        });
      } catch (error) {
        if (!isDriverError(error, "denied")) throw error;
        refusals.add(error.message);
      }
    }
    // A first boot starts sshd before it has installed our key.
    throw new DriverError(--triesLeft > 0 ? "passing" : "denied", [...refusals].join("; "), {
      hint: "Check ssh_username and the key or password.",
    });
  }

  if (!patient) return tryEachUser();
  progress(`waiting for SSH on ${host}`);
  return waitFor(tryEachUser, {
    what: `SSH on ${host}:${port}`,
    hint: "Check the firewall, ssh_interface and ssh_gateway.",
    clock: context.clock,
    signal,
    timeoutMs: settings.ssh_connect_timeout * 1000,
    intervalMs: 500,
    maxIntervalMs: 5000,
  });
}
