import { hostname } from "node:os";
import { openSaltFiles, type SaltFiles } from "@spindrift/config";
import type { JsonObject } from "@spindrift/core";
import type { Session } from "./session.ts";

/** The main file's settings over the master's: Salt's `opts`. */
export function optsOf({ config }: Session): JsonObject {
  return { ...config.master.values, ...config.main.values };
}

/** A fresh view of pillar and SLS files, for one command. */
export function saltFiles(session: Session): SaltFiles {
  return openSaltFiles(session.config, { conceal: session.masker.add, warn: session.report });
}

/** A map is rendered on this host, so it gets the pillar of the `id` setting, or else of the host's name. */
export function pillarForMaps(session: Session): () => Promise<JsonObject> {
  const { id: written } = optsOf(session);
  const id = typeof written === "string" ? written : hostname();
  let pillar: Promise<JsonObject> | undefined;
  return () => {
    pillar ??= saltFiles(session).pillar({ id, grains: async () => ({ id }) });
    return pillar;
  };
}
