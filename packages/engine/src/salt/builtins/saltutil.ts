import { flag, type Json, retired, text } from "@spindrift/core";
import * as z from "zod";
import type { Changed, Entry } from "../job/job.ts";

const ALWAYS_WHOLE = "Every module is reloaded, always.";
const args = z.object({
  saltenv: text.optional().meta({ retired: "Modules come from the saltenv of the main or master file." }),
  refresh: flag.optional().describe("Accepted, as a reload always refreshes"),
  refresh_pillar: flag.optional().describe("Accepted, as a reload always reads the pillar again"),
  wait: flag.optional().describe("Accepted, as a reload is always waited for"),
  extmod_whitelist: retired(ALWAYS_WHOLE),
  extmod_blacklist: retired(ALWAYS_WHOLE),
});

/** Each of these asks for the same whole reload, once for the call. They differ only in what they return. */
function reloading(returns: string, view: (changed: Changed) => Json, readsGrains = false): Entry {
  return {
    doc: `Reload the user's modules, the pillar and the inventory, and ${returns}.`,
    args,
    readOnly: false,
    async run({ reloaded, endpoint }) {
      if (!reloaded) throw new Error("modules cannot be reloaded from within a job");
      const changed = await reloaded;
      if (readsGrains) await endpoint.grains();
      return view(changed);
    },
  };
}

export const SALTUTIL_FUNCTIONS: Readonly<Record<string, Entry>> = {
  "saltutil.sync_all": reloading("list the modules that changed, by kind", (changed) => changed),
  "saltutil.sync_modules": reloading("list the execution modules that changed", ({ modules }) => modules),
  "saltutil.sync_states": reloading("list the state modules that changed", ({ states }) => states),
  "saltutil.sync_grains": reloading("list the grain modules that changed", ({ grains }) => grains),
  "saltutil.sync_utils": reloading("list the utility modules that changed", ({ utils }) => utils),
  "saltutil.refresh_modules": reloading("return true", () => true),
  "saltutil.refresh_pillar": reloading("return true", () => true),
  "saltutil.refresh_grains": reloading("read the target's grains into the cache", () => true, true),
};
