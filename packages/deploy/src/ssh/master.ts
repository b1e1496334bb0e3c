// The one ssh process that holds a connection, and the sessions that share it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { untilAborted } from "@spindrift/core";
import { type Credentials, credentialOptions } from "./credentials.ts";
import { explainFailure } from "./failures.ts";
import { makeFolder, removeFolder } from "./folder.ts";
import { answers, withHelpers } from "./helpers.ts";
import type { HostTrust } from "./host-keys.ts";
import { placeKey } from "./key-file.ts";
import { type Environment, options, runLocally, withShell } from "./program.ts";
import { type Destination, destinationArguments, type UserConfig } from "./user-config.ts";

export interface Server extends Destination {
  readonly username: string;
  readonly config: UserConfig;
  readonly credentials: Credentials;
  readonly trust: HostTrust;
  /** Replaces any jump host or proxy of ssh's configuration. */
  readonly proxyCommand?: string | undefined;
}

export interface Master {
  readonly env: Environment;
  /** Private, and removed with the connection. */
  readonly folder: string;
  /** The arguments of an ssh that uses this connection, and can make no other. A command may follow them. */
  session(...flags: readonly string[]): string[];
  isAlive(): Promise<boolean>;
  /** ssh's own log. */
  log(): string;
  /** Stores what the server proved itself with. */
  remember(): Promise<void>;
  close(): Promise<void>;
}

const READY = "spindrift-is-connected";
const KEPT_STDERR = 4000;

/**
 * Runs ssh and says on descriptor 3 when it has ended. Once we close that descriptor, or die, it ends its whole
 * process group, which is ssh and its proxies, and removes the folder.
 */
const SUPERVISOR = `folder=$1; shift; exec 4<&0
{ trap : TERM; "$@" <&4 3<&- 4<&-; echo >&3; } &
exec >/dev/null 2>&1
read -r nothing <&3
trap '' TERM; kill -s TERM 0; rm -rf "$folder"; wait; kill -s KILL 0`;

/** What a user's configuration may say for interactive logins, and would break or outlast ours. */
function connectionOptions({ config, proxyCommand }: Server, socket: string): string[] {
  const ifKnown = (name: string): string | undefined => config.get(name) && "no";
  const isWatched = config.get("serveraliveinterval") !== "0";
  return options({
    ControlMaster: "yes",
    ControlPath: socket,
    ControlPersist: "no",
    ForkAfterAuthentication: ifKnown("forkafterauthentication"),
    StdinNull: ifKnown("stdinnull"),
    RemoteCommand: "none",
    RequestTTY: "no",
    ClearAllForwardings: "yes",
    ForwardX11: "no",
    Tunnel: "no",
    AddKeysToAgent: "no",
    // It runs once the socket listens.
    PermitLocalCommand: "yes",
    LocalCommand: `echo ${READY}`,
    LogLevel: "DEBUG1",
    ServerAliveInterval: isWatched ? undefined : 15,
    ServerAliveCountMax: isWatched ? undefined : 8,
    ProxyCommand: proxyCommand,
  });
}

function sessionArguments({ config }: Server, socket: string, flags: readonly string[]): string[] {
  const forwardsAgent = !["no", undefined].includes(config.get("forwardagent"));
  return [
    ...["-F", "/dev/null", "-S", socket, ...flags, ...(forwardsAgent ? ["-A"] : [])],
    ...config.all("sendenv").flatMap((SendEnv) => options({ SendEnv })),
    // Without its socket, ssh would connect by itself.
    ...options({ ProxyCommand: "false", LogLevel: "ERROR", EscapeChar: "none" }),
    ...["--", "spindrift.invalid"],
  ];
}

/** One login. `signal` ends the attempt, but not the connection that it returns. */
export async function openMaster(given: Environment, server: Server, signal: AbortSignal): Promise<Master> {
  signal.throwIfAborted();
  const { credentials, config, trust } = server;
  const env = withShell(given);
  const hasPassword = credentials.password !== undefined;
  const needsHelpers = hasPassword || Boolean(config.get("proxyjump") ?? config.get("proxycommand"));
  const folder = makeFolder(env, needsHelpers);
  const [socket, logFile] = [join(folder, "socket"), join(folder, "log")];
  const log = (): string => (existsSync(logFile) ? readFileSync(logFile, "utf8") : "");
  let close = async (): Promise<void> => removeFolder(folder);
  try {
    const keyPath = credentials.key && placeKey(credentials.key, folder);
    const hostKeys = await trust(config, folder);
    const args = [
      ...["-N", "-E", logFile, ...connectionOptions(server, socket), ...hostKeys.options],
      ...credentialOptions(credentials, keyPath, config),
      ...destinationArguments(server),
    ];
    // In a session of its own, ssh has no terminal to ask on, and Ctrl-C leaves us the connection to tidy up with.
    const child = spawn("/bin/sh", ["-c", SUPERVISOR, "sh", folder, "ssh", ...args], {
      env: needsHelpers ? withHelpers(env, folder, hasPassword) : env,
      detached: true,
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    await once(child, "spawn");
    const lifeline = child.stdio[3];
    if (!(lifeline instanceof Duplex)) throw new TypeError("Descriptor 3 is not a socket");
    const exited = once(child, "exit");
    close = async () => {
      lifeline.destroy();
      await exited;
      for (const stream of child.stdio) stream?.destroy();
    };
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-KEPT_STDERR);
    });
    const connected = new Promise<boolean>((resolve) => {
      child.stdout.setEncoding("utf8").on("data", (text: string) => text.includes(READY) && resolve(true));
      // What ssh wrote before it ended may be read in the same turn as the news of its end.
      const ended = (): void => void setImmediate(resolve, false);
      lifeline.on("data", ended).on("error", ended).on("close", ended);
      child.stdin.on("error", ended).end(answers(credentials.password));
    });
    if (!(await untilAborted(connected, signal))) {
      const text = log().replaceAll(join(folder, "key"), credentials.key?.path ?? "");
      throw hostKeys.objection(text) ?? explainFailure(server, text, stderr);
    }
    const session = (...flags: readonly string[]): string[] => sessionArguments(server, socket, flags);
    const isAlive = async (): Promise<boolean> =>
      (await runLocally(env, "ssh", session("-O", "check"))).code === 0;
    return { env, folder, session, isAlive, log, remember: () => hostKeys.remember(log()), close };
  } catch (error) {
    await close();
    throw error;
  }
}
