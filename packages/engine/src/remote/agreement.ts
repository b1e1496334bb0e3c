// A command and a worker each read their own files. These digests show that they read the same thing.
import { isAbsolute, relative, resolve } from "node:path";
import type { Device, Provider } from "@spindrift/config";
import { providerDigest } from "../resources/wanted/inputs-v1.ts";
import type { Source, WantedSet } from "../resources/wanted/load.ts";
import { digest } from "../runtime/marks/mark.ts";
import { checkProvider } from "../runtime/providers/providers.ts";
import type { Session } from "../runtime/session.ts";
import { addressOf } from "../salt/devices/grain-cache.ts";
import type { WorkAddress } from "./messages.ts";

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

export function addressOfWork({ config }: Session, { source, purpose }: WantedSet): WorkAddress {
  if (!("map" in source) || !isAbsolute(source.map)) return { source, purpose };
  const within = relative(config.directory, source.map);
  return { source: within.startsWith("../") ? source : { ...source, map: within }, purpose };
}

export function sourceAt({ config }: Session, { source }: WorkAddress): Source {
  if (!("map" in source) || source.map.startsWith("salt://")) return source;
  return { ...source, map: resolve(config.directory, source.map) };
}
