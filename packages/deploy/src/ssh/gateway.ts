// `ssh_gateway`: a jump host with a connection, a host key and credentials of its own.
import type { DeployContext } from "@spindrift/engine";
import { type DeploySettings, HOST, settingError } from "../settings.ts";
import { joinWords, quote, splitWords } from "../words.ts";
import { type Credentials, credentialsOf } from "./credentials.ts";
import { readKeyFile } from "./key-file.ts";
import type { Master } from "./master.ts";
import type { Destination } from "./user-config.ts";

/** How the gateway passes the connection on. Both may hold ssh's tokens, such as `%h` and `%p`. */
export type Relay = { readonly forward: string } | { readonly command: string };

export interface Gateway extends Destination {
  readonly credentials: Credentials;
  /** Undefined leaves it to us. */
  readonly relay: Relay | undefined;
}

export const FORWARD: Relay = { forward: "[%h]:%p" };
export const NETCAT: Relay = { command: "nc -q0 %h %p" };

const TAKES_VALUE = "BDEFIJLOPQRSWbceilmopw";
/** The options that say how to connect. The others concern the session, which is ours to set up. */
const CONNECTS = "46ABCFIJKabciklmop";

/** Salt puts this text at the end of an ssh command line, so it may begin with ssh's options. */
function parseCommand(text: string): { flags: string[]; relay: Relay | undefined } {
  const words = splitWords(text);
  const flags: string[] = [];
  let forward: string | undefined;
  let rest = text;
  while (words[0]?.value.startsWith("-")) {
    const word = words.shift()?.value.slice(1) ?? "";
    for (const [index, letter] of [...word].entries()) {
      const value = TAKES_VALUE.includes(letter) ? [word.slice(index + 1) || words.shift()?.value || ""] : [];
      if (value[0] === "")
        throw settingError("ssh_gateway_command", `"ssh_gateway_command": -${letter} needs a value`);
      if (letter === "W") forward = value[0];
      if (CONNECTS.includes(letter)) flags.push(`-${letter}`, ...value);
      if (value.length > 0) break;
    }
    rest = text.slice(words[0]?.start ?? text.length);
  }
  if (forward) return { flags, relay: forward === "%h:%p" ? FORWARD : { forward } };
  // Salt's local shell takes the quotes off a command that is in quotes as a whole.
  const command = words.length === 1 ? words[0]?.value : rest.trim();
  return { flags, relay: command ? { command } : undefined };
}

/** A gateway with no key or password of its own is offered the machine's key, but never its password. */
export function readGateway(
  context: DeployContext,
  settings: DeploySettings,
  machine: Credentials,
): Gateway | undefined {
  const { ssh_gateway: written, ssh_gateway_private_key: keyFile, ssh_gateway_password: password } = settings;
  if (!written) return undefined;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(written) ?? [];
  const host = bracketed ?? plain ?? written;
  if (!HOST.test(host)) throw settingError("ssh_gateway", `"ssh_gateway": expected host or host:port`);
  if (port && (Number(port) < 1 || Number(port) > 65535))
    throw settingError("ssh_gateway", `"ssh_gateway": ${port} is not a port`);
  const ownKey = keyFile ? readKeyFile(context, "ssh_gateway_private_key", keyFile) : undefined;
  const own = credentialsOf(ownKey, password, machine.agent);
  return {
    host,
    port: settings.ssh_gateway_port ?? (port ? Number(port) : undefined),
    username: settings.ssh_gateway_username,
    credentials: ownKey || password ? own : { ...own, key: machine.key },
    ...parseCommand(settings.ssh_gateway_command ?? ""),
  };
}

/** A ProxyCommand that goes through the gateway's open connection. */
export function proxyCommand(jump: Master, relay: Relay): string {
  if ("forward" in relay) return joinWords(["ssh", ...jump.session("-W", relay.forward)]);
  // ssh would stop at a `%` that is not one of its tokens.
  const command = relay.command.replace(/%([%hnpr]?)/g, (_, token: string) => `%${token || "%"}`);
  return `${joinWords(["ssh", ...jump.session("-T")])} ${quote(command)}`;
}
