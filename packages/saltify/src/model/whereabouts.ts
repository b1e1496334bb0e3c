// Which hosts a listing is about. Nothing lists all hosts, so they come from a map, our notes, the profiles and the master.
import type { Client } from "../api/client.ts";
import { type Note, readNote } from "../api/notes.ts";
import { addressOf, declaredHost, type Host, hostAt } from "./host.ts";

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

/** Where a machine is that was made from this profile alone. */
export function profileHost(client: Client, name: string, profile: string | undefined): Host {
  const { ssh_host: host, ssh_port: port } = client.hosts.inherited(profile);
  const own = { ssh_host: host || name, ...(port !== undefined && { ssh_port: port }) };
  return hostAt(client, name, { profile, own });
}

/** The host of each profile that has an `ssh_host`, under its address for a name. */
export function hostsInProfiles(client: Client): Host[] {
  const hosts = client.hosts.profiles().flatMap((profile) => {
    const settings = client.hosts.inherited(profile);
    return settings.ssh_host ? profileHost(client, addressOf(settings), profile) : [];
  });
  return [...new Map(hosts.map((host) => [host.name, host])).values()];
}

export const isNotedAt = (note: Note | undefined, host: Host): boolean =>
  note !== undefined && addressOf(note.own) === addressOf(host.settings);

export function forgetting({ context }: Client, name: string): string {
  return `If that host is gone for good, run \`spindrift call ${context.target} forget ${name}\`.`;
}
