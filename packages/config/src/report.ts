import { createMasker, isConfigError, isSecretKey } from "@spindrift/core";
import { type Node, textOf } from "./tree.ts";
import type { Problem } from "./types.ts";

export type Subject = Problem["subject"];
type Details = Omit<Problem, "severity" | "message">;

/** Gathers the problems and secrets of one load, so that a mistake never hides the next. */
export interface Report {
  add(problem: Problem): void;
  error(message: string, details: Details): void;
  warn(message: string, details: Details): void;
  conceal(secret: string): void;
  /** What has been reported so far. */
  problems(): Problem[];
  /** Without repeats, and with every known secret masked. */
  finish(otherSecrets?: readonly string[]): { problems: Problem[]; secrets: string[] };
}

export function createReport(): Report {
  const problems = new Map<string, Problem>();
  const secrets = new Set<string>();

  function add(problem: Problem): void {
    // A template's loop makes the same mistake many times on one line.
    const identity = JSON.stringify([problem.at, problem.message, problem.subject]);
    if (!problems.has(identity)) problems.set(identity, problem);
  }

  return {
    add,
    problems: () => [...problems.values()],
    error: (message, details) => add({ severity: "error", message, ...details }),
    warn: (message, details) => add({ severity: "warning", message, ...details }),
    conceal(secret) {
      if (secret !== "") secrets.add(secret);
    },
    finish(otherSecrets = []) {
      const masker = createMasker();
      for (const secret of [...secrets, ...otherSecrets]) masker.add(secret);
      const masked = Array.from(problems.values(), (problem) => ({
        ...problem,
        message: masker.text(problem.message),
        hint: problem.hint && masker.text(problem.hint),
      }));
      return { problems: masked, secrets: [...secrets] };
    },
  };
}

/** The diagnostics of a user's mistake. Any other error is a bug, and is thrown on. */
export function diagnosticsOf(error: unknown): readonly Problem[] {
  if (isConfigError(error)) return error.diagnostics;
  throw error;
}

const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g;

/** Passes on what stands under a secret's name or as a URL's password at any depth, or with `everything` each text and number. */
export function findSecrets(node: Node, conceal: (secret: string) => void, everything = false): void {
  if (node.kind === "mapping") {
    for (const [key, item] of node.entries)
      findSecrets(item, conceal, everything || isSecretKey(key, node.entries.keys()));
  } else if (node.kind === "list") {
    for (const item of node.items) findSecrets(item, conceal, everything);
  } else if (everything || node.fromSdb) {
    const written = textOf(node);
    // An address is no secret, and messages must be able to name it.
    if (written === undefined || typeof node.value === "boolean" || written.startsWith("sdb://")) return;
    conceal(written);
    conceal(String(node.value));
  } else if (typeof node.value === "string" && node.value.includes("@")) {
    for (const [, password = ""] of node.value.matchAll(URL_PASSWORD)) conceal(password);
  }
}
