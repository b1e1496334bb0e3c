import { appendFileSync, closeSync, mkdirSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { createMasker } from "@spindrift/core";
import type { DeployContext } from "@spindrift/engine";
import { stateDirectory } from "./places.ts";
import { type Identity, sha256 } from "./records.ts";

const MAX_LOG_BYTES = 64 * 2 ** 20;

/** A machine's own log file. */
export interface Transcript {
  readonly path: string;
  /** Returns the line as it was written: masked, and without terminal control codes. */
  write(line: string): string;
  /** Masks a secret that only this machine can print, sparing the masker that the whole run shares. */
  conceal(secret: string): void;
  close(): void;
}

export function openTranscript(context: DeployContext, name: string, machine: Identity): Transcript {
  const suffix = sha256(JSON.stringify([machine.scope, machine.id, machine.incarnation])).slice(0, 8);
  const file = `${name.replace(/[^\w.-]|^\./g, "_").slice(0, 100)}-${suffix}.log`;
  const path = join(stateDirectory(context.config), "logs", file);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const descriptor = openSync(path, "a", 0o600);
  const own = createMasker();
  let room = MAX_LOG_BYTES;
  let open = true;
  return {
    path,
    conceal: own.add,
    write(line) {
      const shown = own.text(context.mask(stripVTControlCharacters(line).replace(/[^\P{Cc}\t\n]/gu, "")));
      if (open && room > 0) {
        room -= Buffer.byteLength(shown) + 1;
        appendFileSync(descriptor, room > 0 ? `${shown}\n` : "(The rest is left out: too much output.)\n");
      }
      return shown;
    },
    close() {
      open = false;
      closeSync(descriptor);
    },
  };
}
