// One round of logging in: the gateway if there is one, and then each user in turn.
import { isIP } from "node:net";
import { DriverError, isDriverError, withDeadline } from "@spindrift/core";
import type { DeployContext } from "@spindrift/engine";
import { type Credentials, narrower } from "./credentials.ts";
import { complaints, JUMP_REFUSED, placeOf, TOO_MANY_KEYS } from "./failures.ts";
import { FORWARD, type Gateway, NETCAT, proxyCommand } from "./gateway.ts";
import { addressIdentity, type HostTrust, trustOnFirstUse } from "./host-keys.ts";
import { type Master, openMaster, type Server } from "./master.ts";
import { runQuietly } from "./session.ts";
import { configuredUser, type Destination, readUserConfig, type UserConfig } from "./user-config.ts";

export interface Connection extends Master {
  readonly host: string;
  /** The host as others know it, where `host` is an alias of ssh's configuration. */
  readonly address: string;
  readonly port: number;
  readonly username: string;
}

/** The ways in to one machine, worked out once for all rounds. */
export interface Route {
  /** One for each user. */
  readonly servers: readonly [Server, ...Server[]];
  readonly gateway: (Server & Pick<Gateway, "relay">) | undefined;
}

export interface Attempt {
  readonly signal: AbortSignal;
  /** For each login. */
  readonly timeoutMs: number;
  /** No host key is pinned. */
  readonly readOnly: boolean | undefined;
}

const GREETING = "spindrift-is-in";

/** The users that Salt's files name come first, or else the one in ssh's configuration, and then the defaults. */
export async function serversFor(
  { config: { env } }: DeployContext,
  destination: Destination & { readonly credentials: Credentials; readonly trust: HostTrust },
  named: readonly string[],
  defaults: readonly string[],
): Promise<[Server, ...Server[]]> {
  const general = named.length > 0 ? undefined : await readUserConfig(env, destination);
  const configured = general && (await configuredUser(env, destination, general));
  const fallback = general && defaults.length === 0 ? ["root"] : defaults;
  const [first = "root", ...others] = new Set([...named, ...(configured ? [configured] : []), ...fallback]);
  async function serverFor(username: string): Promise<Server> {
    const config: UserConfig =
      general?.get("user") === username ? general : await readUserConfig(env, { ...destination, username });
    return { ...destination, username, config };
  }
  return Promise.all([serverFor(first), ...others.map(serverFor)]);
}

export async function gatewayServer(
  context: DeployContext,
  gateway: Gateway,
  how: { readonly despiteStrictness: boolean },
): Promise<Route["gateway"]> {
  const { host, port, username, relay } = gateway;
  const trust = trustOnFirstUse(context.config, addressIdentity(host, port), `the gateway ${host}`, how);
  const [server] = await serversFor(context, { ...gateway, trust }, username ? [username] : [], []);
  return { ...server, relay };
}

/** Cloud images let root in only to say "Please login as the user ubuntu". */
async function checkCommandsRun(master: Master, server: Server, signal: AbortSignal): Promise<void> {
  const { code, output } = await runQuietly(master, `echo ${GREETING}`, signal);
  if (code === 0 && output.includes(GREETING)) return;
  const message = `${placeOf(server)} runs no commands for ${server.username}, and says ${JSON.stringify(output)}`;
  throw new DriverError("denied", message);
}

async function logIn(
  context: DeployContext,
  server: Server,
  attempt: Attempt,
  check?: typeof checkCommandsRun,
): Promise<Master> {
  async function open(signal: AbortSignal): Promise<Master> {
    const master = await openMaster(context.config.env, server, signal);
    try {
      await check?.(master, server, signal);
      if (!attempt.readOnly) await master.remember();
      signal.throwIfAborted();
      return master;
    } catch (error) {
      await master.close();
      throw error;
    }
  }
  try {
    const expired = (): Error =>
      new DriverError("passing", `SSH to ${placeOf(server)} got no answer in time`);
    return await withDeadline(open, { ...attempt, expired });
  } catch (error) {
    const credentials = isDriverError(error) && error.code === TOO_MANY_KEYS && narrower(server.credentials);
    if (!credentials) throw error;
    return logIn(context, { ...server, credentials }, attempt, check);
  }
}

async function tryEachUser(
  context: DeployContext,
  servers: readonly Server[],
  attempt: Attempt,
  proxy?: string,
): Promise<Connection> {
  const refusals = new Set<string>();
  for (const server of servers) {
    try {
      const master = await logIn(context, { ...server, proxyCommand: proxy }, attempt, checkCommandsRun);
      const { host, username, config } = server;
      const address = isIP(host) ? host : (config.get("hostname") ?? host);
      return { ...master, host, address, username, port: Number(config.get("port")) };
    } catch (error) {
      if (!isDriverError(error, "denied") || error.code === JUMP_REFUSED) throw error;
      refusals.add(error.message);
    }
  }
  throw new DriverError("denied", [...refusals].join("; "), {
    hint: "Check ssh_username and the key or password.",
  });
}

/** Once this returns, the signal no longer ends the connection: the caller may want to clean up first. */
export async function follow(
  context: DeployContext,
  { servers, gateway }: Route,
  attempt: Attempt,
): Promise<Connection> {
  if (!gateway) return tryEachUser(context, servers, attempt);
  const jump = await logIn(context, gateway, attempt).catch((error: unknown) => {
    if (!isDriverError(error, "denied") || error.hint) throw error;
    const hint = "Check ssh_gateway_username and the gateway's key or password.";
    throw new DriverError("denied", `The gateway ${error.message}`, { hint });
  });

  async function through(relay = gateway?.relay ?? FORWARD): Promise<Connection> {
    try {
      return await tryEachUser(context, servers, attempt, proxyCommand(jump, relay));
    } catch (error) {
      if (!isDriverError(error, "passing") || !("forward" in relay)) throw error;
      const reason = complaints(jump.log()).findLast((line) => line.includes("open failed: "));
      if (!reason) throw error;
      const isProhibited = reason.includes("prohibited");
      if (isProhibited && !gateway?.relay) return through(NETCAT);
      const message = `The gateway ${gateway?.host} cannot reach ${placeOf(servers[0])}: ${reason.replace(/^.*?open failed: /, "")}`;
      const hint = "Allow TCP forwarding there, or set ssh_gateway_command to a relay such as nc %h %p.";
      throw new DriverError(isProhibited ? "fatal" : "passing", message, isProhibited ? { hint } : {});
    }
  }

  try {
    const connection = await through();
    return { ...connection, close: () => connection.close().finally(jump.close) };
  } catch (error) {
    await jump.close();
    throw error;
  }
}
