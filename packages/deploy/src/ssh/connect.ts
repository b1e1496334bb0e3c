import { DriverError, isDriverError, type Operation, waitFor } from "@spindrift/core";
import type { DeployContext, Reachable } from "@spindrift/engine";
import { type DeploySettings, HOST } from "../settings.ts";
import { checkKey, readCredentials } from "./credentials.ts";
import { placeOf } from "./failures.ts";
import { readGateway } from "./gateway.ts";
import { isUnlisted, listKeys, trustListed, trustOnFirstUse } from "./host-keys.ts";
import { type Connection, follow, gatewayServer, serversFor } from "./login.ts";

export interface ConnectRequest extends Operation {
  readonly target: Reachable;
  readonly settings: DeploySettings;
  /** Whether the machine may still be booting. Otherwise the first failure is final. */
  readonly patient: boolean;
  /** A host key that is pinned is checked, and none is pinned. */
  readonly readOnly?: boolean | undefined;
}

export async function findAddress(
  { clock }: DeployContext,
  { target, settings, patient, signal, progress }: ConnectRequest,
  side: "public" | "private" | "any",
): Promise<string> {
  async function look(): Promise<string | undefined> {
    const { publicIps, privateIps } = await target.addresses(signal);
    const told = { public: publicIps, private: privateIps, any: [...publicIps, ...privateIps] }[side];
    // A guest may report any text as its address, and ssh puts it into the command line of a proxy.
    const found = told.find((address) => HOST.test(address));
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

/** The host keys as the provider knows them. A first boot takes a while to report them. */
async function providersKeys(
  { clock }: DeployContext,
  { target, settings, patient, signal, progress }: ConnectRequest,
): Promise<readonly string[]> {
  async function look(): Promise<readonly string[] | undefined> {
    const keys = (await target.hostKeys?.(signal)) ?? [];
    if (keys.length > 0 || !patient) return keys;
    progress("waiting for the provider to report the host keys");
    return undefined;
  }
  return waitFor(look, {
    what: `the provider to report the host keys of ${target.machine.name}`,
    hint: "Add them to known_hosts_file, or remove that setting to trust each machine on first use.",
    clock,
    signal,
    timeoutMs: patient ? settings.ssh_connect_timeout * 1000 : 0,
    intervalMs: 2000,
    maxIntervalMs: 10_000,
  });
}

/** Waits for an address, then for the port, then for a login by any of the users. */
export async function connect(
  context: DeployContext,
  request: ConnectRequest,
  onAddress?: (host: string) => void,
): Promise<Connection> {
  const { target, settings, patient, signal, progress } = request;
  const credentials = readCredentials(context, settings);
  const gateway = readGateway(context, settings, credentials);
  const side = settings.ssh_interface ?? settings.bootstrap_interface ?? target.login.interface ?? "any";
  const host = settings.ssh_host || (await findAddress(context, request, side));
  onAddress?.(host);

  const written = settings.known_hosts_file;
  const how = { despiteStrictness: written === "/dev/null" };
  const listed = written && !how.despiteStrictness ? context.resolvePath(written) : undefined;
  const trust = listed
    ? trustListed(context.config.env, listed)
    : trustOnFirstUse(context.config, target.machine, `${target.machine.name} at ${host}`, how);
  const destination = { host, port: settings.ssh_port, credentials, trust };
  const named = settings.ssh_username.filter(Boolean);
  const servers = await serversFor(
    context,
    destination,
    named,
    target.login.usernames?.filter(Boolean) ?? [],
  );
  const route = { servers, gateway: gateway && (await gatewayServer(context, gateway, how)) };
  const [first] = servers;
  const isLocked = await checkKey(context.config.env, credentials, first.config);

  const attemptSeconds = settings.hard_timeout ?? settings.wait_for_passwd_timeout;
  const attempt = {
    signal,
    readOnly: request.readOnly,
    timeoutMs: Math.min(attemptSeconds, settings.ssh_connect_timeout) * 1000,
  };
  let triesLeft = patient ? settings.wait_for_passwd_maxtries : 1;

  async function round(): Promise<Connection> {
    try {
      return await follow(context, route, attempt);
    } catch (error) {
      if (listed && target.hostKeys && isUnlisted(error, listed)) {
        if (listKeys(listed, first.config, await providersKeys(context, request))) return round();
      }
      if (!isDriverError(error, "denied")) throw error;
      const note = isLocked
        ? `. ${credentials.key?.path} has a passphrase, so the agent must hold it or the password unlock it`
        : "";
      // A first boot starts sshd before it has installed our key.
      throw new DriverError(--triesLeft > 0 ? "passing" : "denied", error.message + note, {
        hint: error.hint,
      });
    }
  }

  if (!patient) return round();
  progress(`waiting for SSH on ${host}`);
  return waitFor(round, {
    what: `SSH on ${placeOf(first)}`,
    hint: "Check the firewall, ssh_interface and ssh_gateway.",
    clock: context.clock,
    signal,
    timeoutMs: settings.ssh_connect_timeout * 1000,
    intervalMs: 500,
    maxIntervalMs: 5000,
  });
}
