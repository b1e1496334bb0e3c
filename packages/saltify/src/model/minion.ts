// Whose minion a host's configuration is.
import { flag, isJsonObject, type JsonObject, membersOf } from "@spindrift/core";
import type { MinionKeys, Survey } from "../api/wire.ts";
import type { Host } from "./host.ts";

const minionOf = ({ minion = null }: JsonObject): JsonObject => (isJsonObject(minion) ? minion : {});
const isOn = (value: unknown): boolean | undefined => flag.safeParse(value).data;

/** The id that a deploy writes into the minion's file. */
export function minionId({ name, settings }: Host): string {
  const minion = minionOf(settings);
  const { value, written } = membersOf(minion).find(({ key }) => key === "id") ?? {};
  if (value !== undefined && value !== null) return written ?? String(value);
  return isOn(settings.use_fqdn) && settings.domain && !minion.append_domain
    ? `${name}.${settings.domain}`
    : name;
}

function withDomain(id: string, domain: unknown): string {
  return !domain || id.endsWith(String(domain)) || id.endsWith(".") ? id : `${id}.${domain}`;
}

/** The id that the minion gives its master. */
export function acceptedId(host: Host): string {
  return withDomain(minionId(host), minionOf(host.settings).append_domain);
}

export function overwrites({ settings }: Host): boolean {
  return isOn(settings.force_minion_config) === true;
}

/** Whether salt-cloud, or `spindrift cloud -b` with no grains, has made it the minion that is meant. */
export function wasEnrolled(host: Host, { minion, origin }: Survey): boolean {
  const { id, append_domain: domain } = minion;
  if (!id || (id !== minionId(host) && id !== host.name && withDomain(id, domain) !== host.name))
    return false;
  if (origin?.driver !== "saltify" && isOn(host.settings.enable_cloud_grains) !== false) return false;
  // This is how saltify moves a minion to another master.
  const wanted = [minionOf(host.settings).master ?? []].flat().map(String);
  const isElsewhere = wanted.length > 0 && !wanted.some((master) => minion.master?.includes(master));
  return !(host.isDeclared && overwrites(host) && isElsewhere);
}

export function keyFolder({ pki_dir: written, root_dir: root }: MinionKeys): string {
  const folder = written ?? "/etc/salt/pki/minion";
  const start = root?.replace(/\/$/, "") ?? "";
  return folder.startsWith(start) ? folder : `${start}${folder.startsWith("/") ? "" : "/"}${folder}`;
}
