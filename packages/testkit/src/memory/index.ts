import { type Driver, defineDriver } from "@spindrift/core";
import { type Client, createClient, type Settings, settings } from "./client.ts";
import type { Cloud } from "./cloud.ts";
import { machines, type Spec } from "./machines.ts";
import { network } from "./networks.ts";
import { getNote, notePresent, setNote } from "./notes.ts";

export * from "./cloud.ts";

/** The reference driver. A real driver exports this object as its default, and reaches its cloud by URL. */
export function memoryDriver(cloud: Cloud): Driver<Settings, Client, Spec> {
  return defineDriver<Settings, Client, Spec>({
    contract: 1,
    name: "memory",
    settings,
    connect: (settings, context) => createClient(cloud, settings, context),
    ping: (client, request) => client.send("ping", undefined, request, () => undefined),
    grains: async ({ account, location }) => ({ account, location }),
    machines: { ...machines, ignoresCase: cloud.ignoresCase },
    kinds: { network },
    functions: { "note.get": getNote, "note.set": setNote },
    states: { "note.present": notePresent },
  });
}
