import type { Frame } from "./frames.ts";
import { type Domain, domain } from "./types.ts";
import { decode, int, string, struct } from "./xdr.ts";

export type DomainEvent =
  /** `event` is one of `Lifecycle`. */
  | { readonly kind: "lifecycle"; readonly domain: Domain; readonly event: number; readonly detail: number }
  | { readonly kind: "reboot"; readonly domain: Domain }
  | { readonly kind: "device-removed"; readonly domain: Domain; readonly alias: string };

/** The numbers under which those three are registered. */
export const EVENT_KINDS: readonly number[] = [0, 1, 15];

const lifecycle = struct({ callback: int, domain, event: int, detail: int });
const reboot = struct({ callback: int, domain });
const deviceRemoved = struct({ callback: int, domain, alias: string });

export function decodeEvent({ procedure, body }: Frame): DomainEvent | undefined {
  if (procedure === 318) return { kind: "lifecycle", ...decode(lifecycle, body) };
  if (procedure === 319) return { kind: "reboot", ...decode(reboot, body) };
  if (procedure === 333) return { kind: "device-removed", ...decode(deviceRemoved, body) };
  return undefined;
}
