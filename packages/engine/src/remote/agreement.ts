// A command and a worker each read their own files. These digests show that they read the same thing.
import { isAbsolute, relative, resolve } from "node:path";
import type { Device, DeviceInventory, Provider, SaltFiles } from "@spindrift/config";
import { describeError, isConfigError, usageError } from "@spindrift/core";
import { providerDigest } from "../resources/wanted/inputs-v1.ts";
import { isMapPath, type Source, type WantedSet } from "../resources/wanted/load.ts";
import { digest } from "../runtime/marks/mark.ts";
import { checkProvider, siteOf } from "../runtime/providers/providers.ts";
import type { Session } from "../runtime/session.ts";
import { addressOf } from "../salt/devices/grain-cache.ts";
import type { SiteError, SourceAddress } from "./messages.ts";

export async function targetDigest(session: Session, target: Provider | Device): Promise<string> {
  if (!("alias" in target)) return digest(addressOf(target));
  return providerDigest(session, target, await checkProvider(session, target));
}

/** A run that has waited in Temporal since before `exact` holds a digest of the first inputs. */
export function isSameEntry(wantedSet: WantedSet, name: string, expected: string): boolean {
  if (wantedSet.exact.get(name) === expected) return true;
  const { machines, userdata } = wantedSet.firstInputs();
  const data = Object.hasOwn(userdata, name) ? userdata[name] : "";
  return Object.hasOwn(machines, name) && digest(`${machines[name]}${data}`, 16) === expected;
}

export function sourceAddressOf(
  { config }: Session,
  { source, purpose, firstRelease }: WantedSet,
): SourceAddress {
  const how = { purpose, ...(firstRelease && { firstRelease }) };
  if (!("map" in source) || !isAbsolute(source.map)) return { source, ...how };
  const within = relative(config.directory, source.map);
  return { source: within.startsWith("../") ? source : { ...source, map: within }, ...how };
}

export function sourceAt({ config }: Session, { source }: SourceAddress): Source {
  if (!("map" in source) || !isMapPath(source.map)) return source;
  return { ...source, map: resolve(config.directory, source.map) };
}

/** A worker's own providers and devices. */
export interface SiteTargets {
  /** Rejects unless the worker's files put the target at its site. */
  own(id: string): Promise<Provider | Device>;
  /** Rejects too unless its settings are those that the command read. */
  agreed(id: string, digest: string | undefined): Promise<Provider | Device>;
  refusal(error: unknown): SiteError;
}

export function siteTargets(session: Session, files: SaltFiles, site: string): SiteTargets {
  let inventory: Promise<DeviceInventory> | undefined;

  async function own(id: string): Promise<Provider | Device> {
    const provider = session.config.providers.get(id);
    if (!provider) inventory ??= files.devices();
    const target = provider ?? (await (await inventory)?.device(id));
    if (target && siteOf(target) === site) return target;
    const broken = session.config.problems.filter(({ subject }) => subject?.name === id);
    const fault = target ? `puts ${id} at site "${siteOf(target)}"` : `has no usable ${id}`;
    throw usageError([`its configuration ${fault}`, ...broken.map(({ message }) => message)].join(": "));
  }

  async function agreed(id: string, digest: string | undefined): Promise<Provider | Device> {
    const target = await own(id);
    if ((await targetDigest(session, target)) === digest) return target;
    throw usageError(`its settings for ${id} are not those that the command read`);
  }

  function refusal(error: unknown): SiteError {
    const cause = session.masker
      .text(describeError(error))
      .replace(/^error: /, "")
      .replace(/\.$/, "");
    const advice = isConfigError(error) ? " Give the worker and the command the same files." : "";
    return { kind: "refused", message: `A worker of site "${site}" refused: ${cause}.${advice}` };
  }

  return { own, agreed, refusal };
}
