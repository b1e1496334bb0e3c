import { openSaltFiles, type SaltFiles } from "@spindrift/config";
import { type JsonObject, overlay } from "@spindrift/core";
import type { Session } from "../../runtime/session.ts";

/** A session, with the pillar and SLS files as one command sees them. */
export interface WithFiles {
  readonly session: Session;
  readonly files: SaltFiles;
}

/** The main file's settings over the master's: Salt's `opts`. */
export function optsOf({ config }: Session): JsonObject {
  return overlay(config.master.values, config.main.values);
}

/** Keeps a target's pillar out of logs, and gives it back. */
export function concealPillar({ session, files }: WithFiles, pillar: JsonObject): JsonObject {
  for (const secret of files.secretsOf(pillar)) session.concealInLogs(secret);
  return pillar;
}

/** A fresh view of pillar and SLS files, for one command. */
export function saltFiles(session: Session): SaltFiles {
  return openSaltFiles(session.config, { conceal: session.masker.add, warn: session.report });
}
