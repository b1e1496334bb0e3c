// Which hosts a listing is about. Nothing lists all hosts, so they come from a map, our notes and the master.
import type { KnownMinion } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { type Note, readNote } from "../api/notes.ts";
import { addressOf, declaredHost, type Host, hostAt } from "./host.ts";
import { profileOf } from "./machines.ts";

/** The host of a name that a map or a command gives. With no `ssh_host` it is where it was enrolled, or else the name. */
export async function wantedHost(
  client: Client,
  name: string,
): Promise<{ host: Host | undefined; note: Note | undefined }> {
  const declared = client.hosts.declared(name);
  const note = await readNote(client, name);
  if (note && !declared?.settings.ssh_host) return { host: hostAt(client, name, note), note };
  return { host: declared && declaredHost(client, name, declared), note };
}

/** A minion's grains are its own word, so the addresses in them are never logged in to. */
export function minionHost(client: Client, minion: KnownMinion): Host {
  const profile = profileOf(minion);
  const { ssh_host: host, ssh_port: port } = client.hosts.inherited(profile);
  const own = { ssh_host: host || minion.id, ...(port !== undefined && { ssh_port: port }) };
  return hostAt(client, minion.id, { profile, own });
}

export const isNotedAt = (note: Note | undefined, host: Host): boolean =>
  note !== undefined && addressOf(note.own) === addressOf(host.settings);

export function forgetting({ context }: Client, name: string): string {
  return `If that host is gone for good, run \`spindrift call ${context.target} forget ${name}\`.`;
}
