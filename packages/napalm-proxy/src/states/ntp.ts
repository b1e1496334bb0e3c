import type { Json } from "@spindrift/core";
import * as z from "zod";
import type { Edit } from "../model/edits.ts";
import { readNtp } from "../model/read.ts";
import { address } from "../model/values.ts";
import { isBlank, managed, withoutEmpty } from "./managed.ts";

const KINDS = ["peers", "servers"] as const;

/** As in Salt, what is not a list is left alone. It becomes null if someone may have meant something by it. */
const addresses = z
  .preprocess(
    (value) => (Array.isArray(value) ? value : isBlank(value) ? undefined : null),
    z.array(address).nullish(),
  )
  .optional()
  .describe("A list of IP addresses or domain names");

export const netntp = managed({
  doc: "Makes the NTP peers and servers exactly those listed. A list that is left out is left alone.",
  args: z.object({ peers: addresses, servers: addresses }),
  lacks: ({ peers, servers }) => !peers && !servers && "Neither peers nor servers is a list",
  comments: {
    converged: "Device configured properly.",
    pending: "This is in testing mode, the device configuration was not changed!",
    applied: "Configuration updated!",
    cannotRead: "Cannot retrieve the NTP configuration from the device",
    cannotWrite: "Cannot change the NTP configuration",
  },
  async plan(client, operation, args) {
    const changes: Record<string, Record<string, Json>> = {};
    const removals: Edit[] = [];
    const additions: Edit[] = [];
    for (const kind of KINDS) {
      const wanted = args[kind];
      if (!wanted) continue;
      const present = await readNtp(client, operation, kind);
      const added = [...new Set(wanted)].filter((each) => !present.some(({ address }) => address === each));
      const removed = present.filter(({ address }) => !wanted.includes(address));
      // New ones join the others' VRF, if they agree on one: eos allows no mixture.
      const vrfs = new Set(present.map(({ vrf }) => vrf));
      const [vrf] = vrfs.size === 1 ? vrfs : [];
      changes[kind] = withoutEmpty({ added, removed: removed.map(({ address }) => address) });
      removals.push({ do: "deleteNtp", kind, associations: removed });
      additions.push({ do: "setNtp", kind, associations: added.map((address) => ({ address, vrf })) });
    }
    const ignored = KINDS.find((kind) => args[kind] === null);
    const note = ignored && `The ${ignored} are left alone, since what is given for them is not a list.`;
    // Removals go first, for an address that turns from peer to server.
    return { changes: withoutEmpty(changes), edits: [...removals, ...additions], note };
  },
});
