import type { Client } from "../../api/client.ts";
import type { Dialect } from "./dialect.ts";
import { eos } from "./eos.ts";
import { ios } from "./ios.ts";
import { iosxr } from "./iosxr.ts";
import { junos } from "./junos.ts";
import { nxos } from "./nxos.ts";

export const DIALECTS: ReadonlyMap<string, Dialect> = new Map(
  Object.entries({ eos, ios, iosxr, junos, nxos, nxos_ssh: nxos }),
);

/** A community driver has none. */
export function dialectOf({ device }: Client): Dialect | undefined {
  return DIALECTS.get(device.settings.driver);
}
