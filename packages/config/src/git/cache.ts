// The folder of mirrors and checkouts, which several commands may use at once.
import { createHash, randomUUID } from "node:crypto";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Environment, hasErrorCode } from "@spindrift/core";

const LOCK_BEAT_MS = 1000;
const LOCK_DEAD_MS = 15_000;

export const digestOf = (parts: readonly unknown[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);

/** Only its owner may enter, since it holds pillar. */
export function openCache(env: Environment): string {
  const cache = join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "spindrift", "git");
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  chmodSync(cache, 0o700);
  return cache;
}

/** Marks a folder as in use. False if it is not there. */
export function touch(folder: string): boolean {
  try {
    utimesSync(folder, new Date(), new Date());
    return true;
  } catch (error) {
    if (hasErrorCode(error, "ENOENT")) return false;
    throw error;
  }
}

function isOlder(path: string, ms: number): boolean {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > ms;
}

/** Makes a folder whole or not at all. Of two commands that both make it, the first wins. */
export function makeOnce(folder: string, fill: (draft: string) => void): void {
  if (touch(folder)) return;
  const draft = `${folder}.${randomUUID()}`;
  mkdirSync(draft, { recursive: true });
  try {
    fill(draft);
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(folder)) throw error;
  }
}

/** Renames first, so that nobody takes half a folder for a whole one. */
function discard(folder: string): void {
  const doomed = `${folder.replace(/\.[\da-f-]{36}$/, "")}.${randomUUID()}`;
  try {
    renameSync(folder, doomed);
  } catch (error) {
    if (!hasErrorCode(error, "ENOENT")) throw error;
  }
  rmSync(doomed, { recursive: true, force: true });
}

/** Removes what has not been touched for `ms`. */
export function sweep(parent: string, ms: number, keep: ReadonlySet<string> = new Set()): void {
  for (const name of existsSync(parent) ? readdirSync(parent) : [])
    if (!keep.has(name) && isOlder(join(parent, name), ms)) discard(join(parent, name));
}

/** The holder keeps touching the lock, so one that has gone still was left by a command that was killed. */
export async function withLock<Result>(
  lock: string,
  seconds: number,
  work: () => Promise<Result>,
): Promise<Result> {
  for (const deadline = Date.now() + seconds * 1000; !mkdirSync(lock, { recursive: true }); await sleep(50)) {
    if (isOlder(lock, LOCK_DEAD_MS)) discard(lock);
    if (Date.now() > deadline) throw new Error(`other commands have been fetching it for ${seconds} s`);
  }
  const beat = setInterval(() => touch(lock), LOCK_BEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(beat);
    rmSync(lock, { recursive: true, force: true });
  }
}
