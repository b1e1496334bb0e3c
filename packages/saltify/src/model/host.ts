// A host with the settings for logging in to it, from wherever those are known.
import { isDeepStrictEqual } from "node:util";
import {
  type DeclaredHost,
  DriverError,
  flag,
  type HostCommand,
  isDriverError,
  type JsonObject,
  type Machine,
  type Operation,
  overlay,
  pickMembers,
} from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { type Directions, directions } from "../api/notes.ts";

export interface Host {
  readonly name: string;
  readonly directions: Directions;
  /** With `ssh_host` set. */
  readonly settings: JsonObject;
  /** Whether they are a map's or a command's, and so say what is wanted. */
  readonly isDeclared: boolean;
}

/** What a map entry may set that a later command without the map needs. None of it is a secret. */
const REMEMBERED = `ssh_username key_filename ssh_keyfile private_key ssh_agent known_hosts_file ssh_gateway
  ssh_gateway_port ssh_gateway_username ssh_gateway_private_key sudo tty deploy remove_config_on_destroy
  shutdown_on_destroy`.split(/\s+/);
const ADDRESS = ["ssh_host", "ssh_port"];

export function declaredHost(
  { hosts }: Client,
  name: string,
  { profile, settings: given }: DeclaredHost,
): Host {
  const settings = overlay(given, { ssh_host: given.ssh_host || name });
  const inherited = hosts.inherited(profile);
  // What the profile says is left to the profile, so that an edit there counts.
  const own = pickMembers(
    settings,
    (key, value) =>
      ADDRESS.includes(key) || (REMEMBERED.includes(key) && !isDeepStrictEqual(value, inherited[key])),
  );
  return { name, directions: { profile, own }, settings, isDeclared: true };
}

/** The host that these directions lead to. If a map names the same one, its settings count. */
export function hostAt(client: Client, name: string, { profile, own }: Directions): Host {
  const declared = client.hosts.declared(name);
  const host = declared && declaredHost(client, name, declared);
  if (host && addressOf(host.settings) === addressOf(own)) return host;
  const shared = declared?.settings ?? client.hosts.inherited(profile);
  const settings = overlay(
    pickMembers(shared, (key) => !ADDRESS.includes(key)),
    own,
  );
  return { name, directions: { profile, own }, settings, isDeclared: declared !== undefined };
}

export function hostOf(client: Client, { name, handle }: Machine): Host {
  return hostAt(client, name, directions.parse(handle));
}

export function addressOf({ ssh_host: host, ssh_port: port }: JsonObject): string {
  return port === undefined || String(port) === "22" ? String(host) : `${host}:${port}`;
}

export function installsSalt({ settings }: Host): boolean {
  return flag.safeParse(settings.deploy).data !== false;
}

/** Otherwise a create only tries the login, and needs no sudo. */
export function isWrittenTo(host: Host): boolean {
  return installsSalt(host) || host.settings.inline_script !== undefined;
}

export function run(
  { hosts, scope }: Client,
  { name, settings }: Host,
  line: string,
  how: Operation & Pick<HostCommand, "asUser" | "patient" | "readOnly">,
): Promise<string> {
  const { signal, progress, asUser, patient, readOnly } = how;
  signal.throwIfAborted();
  const machine = { scope, id: name, incarnation: "", name };
  return hosts.run({ machine, settings, line, signal, progress, asUser, patient, readOnly });
}

/** For a command that takes the connection down with it. The login is proved first, so no answer then means success. */
export async function runAndLeave(client: Client, host: Host, line: string, op: Operation): Promise<void> {
  await run(client, host, "true", op);
  try {
    await run(client, host, line, op);
  } catch (error) {
    op.signal.throwIfAborted();
    if (!isDriverError(error, "passing", "fatal")) throw error;
    // Never `passing`, which would have the command repeated.
    if (error.code === "exit-code")
      throw new DriverError("fatal", `${host.name}: shutdown failed with ${error.message}`);
    client.context.log.debug(`${host.name} closed the connection: ${error.message}`);
  }
}
