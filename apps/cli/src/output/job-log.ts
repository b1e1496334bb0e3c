import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, constants, fstatSync, openSync } from "node:fs";
import { userInfo } from "node:os";
import { credentialsIn, isCredentialName } from "@spindrift/config";
import {
  createMasker,
  describeError,
  type Json,
  MASK,
  type Member,
  maskSecretKeys,
  membersOf,
  usageError,
  withMembers,
} from "@spindrift/core";
import type { Arguments, CallResult } from "@spindrift/engine";
import { jsonOf, jsonText } from "./values.ts";

const VERSION = 1;

interface JobLog {
  record(result: CallResult): void;
  /** Says why lines are missing, if any are. */
  close(): string | undefined;
}

/** Opens the file before anything runs, so that no job goes unrecorded for want of it. */
export function openJobLog(
  file: string,
  fun: string,
  args: Arguments,
  maskKnown: (text: string) => string,
): JobLog {
  const descriptor = openPrivately(file);
  const jid = randomUUID();
  const user = process.env.SUDO_USER ?? process.env.USER ?? String(userInfo().uid);
  let fault: string | undefined;
  // A credential that is passed as an argument comes back in diffs and errors.
  const passed = createMasker();
  for (const credential of credentialsIn([args.positional ?? [], args.named ?? {}])) passed.add(credential);
  const mask = (text: string): string => passed.text(maskKnown(text));

  function masked(value: Json): Json {
    if (typeof value === "string") return mask(value);
    if (typeof value === "number") return mask(String(value)) === MASK ? MASK : value;
    if (typeof value !== "object" || value === null) return value;
    const members = new Map<Member["key"], Member>();
    const keys = Object.keys(value);
    for (const { key, float, value: item } of membersOf(value)) {
      const name = typeof key === "string" ? mask(key) : key;
      // Masking can make two keys alike.
      const distinct = members.has(name) ? `${name} (${members.size + 1})` : name;
      const hidden = item !== null && typeof item !== "boolean" && namesCredential(String(key), keys);
      members.set(
        distinct,
        hidden ? { key: distinct, value: MASK } : { key: distinct, float, value: masked(item) },
      );
    }
    return withMembers(value, [...members.values()]);
  }

  return {
    record({ target, ok, result, masked: copy = result, error }) {
      const line = {
        version: VERSION,
        time: new Date().toISOString(),
        jid,
        user,
        id: target,
        fun,
        // Only now are the target's own secrets known.
        args: masked(maskSecretKeys(args.positional ?? [])),
        kwargs: masked(maskSecretKeys(args.named ?? {})),
        success: ok,
        return: masked(maskSecretKeys(jsonOf(copy))),
        error: error && { code: error.code, message: mask(error.message) },
      };
      try {
        appendFileSync(descriptor, `${jsonText(jsonOf(line), "compact")}\n`);
      } catch (cause) {
        fault ??= `the job log ${file} lacks results, from that of ${target} on: ${describeError(cause)}`;
      }
    },
    close() {
      closeSync(descriptor);
      return fault;
    },
  };
}

/** A state's tag or a command is no field's name, whatever words it holds. */
function namesCredential(key: string, siblings: readonly string[]): boolean {
  return /^[\w.-]+$/.test(key) && isCredentialName(key, siblings);
}

function openPrivately(file: string): number {
  const { O_WRONLY, O_APPEND, O_CREAT, O_NONBLOCK } = constants;
  let descriptor: number;
  try {
    // Opening a pipe that nobody reads would otherwise never return.
    descriptor = openSync(file, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK, 0o600);
  } catch (error) {
    throw usageError(
      `The job log cannot be opened: ${describeError(error)}`,
      "Name a file that you may write.",
    );
  }
  const status = fstatSync(descriptor);
  if (status.isFile() && (status.mode & 0o006) === 0) return descriptor;
  closeSync(descriptor);
  throw status.isFile()
    ? usageError(
        `The job log ${file} is open to every user`,
        "Results hold device configuration: run chmod o= on it.",
      )
    : usageError(`The job log ${file} is not a regular file`, "For a stream, use --out json.");
}
