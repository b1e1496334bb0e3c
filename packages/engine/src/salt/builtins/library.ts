// The functions that need no minion, as entries of a target's table.
import { SALT_FUNCTIONS, type SaltFunction } from "@spindrift/config";
import * as z from "zod";
import type { Arguments } from "../job/arguments.ts";
import { runShared } from "../job/calls.ts";
import { whyNotThisHost } from "../job/host.ts";
import type { Entry } from "../job/job.ts";

function entryOf(name: string, definition: SaltFunction): Entry<Arguments> {
  const { doc, parameters, nature, onHost } = definition;
  return {
    doc,
    // Only a manual reads this, and a command should not wait for so many schemas.
    get args() {
      return z.object(
        Object.fromEntries(Object.keys(parameters).map((key) => [key, z.unknown()])),
      ) as z.ZodType<Arguments>;
    },
    scripted: true,
    shared: definition,
    readOnly: nature !== "runs-command",
    ...(onHost && { whyRefused: whyNotThisHost }),
    run: async (job, given) => (await runShared(job, name, definition, given)).value,
  };
}

export function libraryFunctions(): [string, Entry][] {
  return Array.from(SALT_FUNCTIONS, ([name, definition]) => [name, entryOf(name, definition)]);
}
