import { readdir, stat } from "node:fs/promises";
import { basename, join, posix, relative } from "node:path";
import type { JsonObject } from "@spindrift/core";
import { type Job, runLogged, tidy } from "./job.ts";
import { whenAbsent } from "./records.ts";
import { settingError } from "./settings.ts";
import { joinWords, quote } from "./words.ts";

const MAX_DEPTH = 32;

export interface LocalEntry {
  readonly path: string;
  readonly isFolder: boolean;
  readonly mode: number;
}

/** A file, or a folder and then all that it holds, by name. Links are followed. */
export async function walk(path: string, depth = 0): Promise<LocalEntry[]> {
  const info = await stat(path).catch(whenAbsent(undefined));
  if (!info)
    throw settingError("file_map", `${path} does not exist`, "Correct file_map, or take the file out of it.");
  const entries = [{ path, isFolder: info.isDirectory(), mode: info.mode & 0o777 }];
  if (info.isFile()) return entries;
  if (!info.isDirectory()) throw settingError("file_map", `${path} is neither a file nor a folder`);
  if (depth === MAX_DEPTH) throw settingError("file_map", `${path} is over ${MAX_DEPTH} folders deep`);
  for (const name of (await readdir(path)).sort()) entries.push(...(await walk(join(path, name), depth + 1)));
  return entries;
}

async function stage({ remote, signal }: Job, local: string, staged: string): Promise<void> {
  for (const { path, isFolder, mode } of await walk(local)) {
    const target = posix.join(staged, relative(local, path));
    if (!isFolder) await remote.upload(target, { file: path, mode }, signal);
    else
      await remote.run(`mkdir -m ${(mode | 0o700).toString(8)} ${quote(target)}`, { signal, asUser: true });
  }
}

/** Whether the login user may write `path`, or else the nearest folder above it that exists. */
async function mayWrite({ remote, signal }: Job, path: string): Promise<boolean> {
  const nearest = `p=${quote(path)}; until [ -e "$p" ]; do p=$(dirname "$p"); done`;
  const answer = await remote.run(`${nearest}; if [ -w "$p" ]; then echo writable; fi`, {
    signal,
    asUser: true,
  });
  return /^writable$/m.test(answer);
}

/** Salt's way, which is all that a restricted sudo allows, gives the folder to the login user. We give it back. */
async function copyByBorrowing(job: Job, parent: string, copy: string): Promise<void> {
  const { remote, signal } = job;
  await runLogged(job, `mkdir -p ${quote(parent)}`, { reader: "arguments" });
  const listing = await remote.run(`ls -ldL ${quote(parent)}`, { signal, asUser: true });
  const owner = /^d\S+ +\d+ +(\S+)/m.exec(listing)?.[1] ?? "root";
  await runLogged(job, joinWords(["chown", remote.username, parent]), { reader: "arguments" });
  try {
    await runLogged(job, copy, { asUser: true });
  } finally {
    await tidy(job, `give ${parent} back to ${owner}`, (limit) =>
      remote.run(joinWords(["chown", owner, parent]), { signal: limit, reader: "arguments" }),
    );
  }
}

/** Files go by way of the work directory, since only sudo may be able to write where they belong. */
export async function uploadFileMap(job: Job, files: Readonly<Record<string, string>>): Promise<JsonObject> {
  const uploaded: Record<string, string> = {};
  for (const [index, [written, destination]] of Object.entries(files).entries()) {
    const local = job.context.resolvePath(written);
    const holder = `${job.folder}/file_map/${index}`;
    const staged = `${holder}/${basename(local)}`;
    await job.remote.run(`mkdir -p ${quote(holder)}`, { signal: job.signal, asUser: true });
    await stage(job, local, staged);

    // Commands start in the login user's home.
    const path = destination.startsWith("/") ? destination : `./${destination.replace(/^~(\/|$)/, "")}`;
    const isFolder = (await stat(local)).isDirectory();
    const parent = path.endsWith("/") ? path : posix.dirname(path);
    const copy = `mkdir -p ${quote(parent)} && cp -Rf ${quote(isFolder ? `${staged}/.` : staged)} ${quote(path)}`;
    const asUser = await mayWrite(job, path);
    if (!asUser && (await job.remote.isRestricted(job.signal))) await copyByBorrowing(job, parent, copy);
    else await runLogged(job, copy, { asUser });
    uploaded[written] = destination;
  }
  return { "File Upload Success": uploaded, "File Upload Failure": {} };
}
