import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import { DriverError, type JsonObject } from "@spindrift/core";
import { type Job, runLogged } from "./job.ts";
import { quote } from "./words.ts";

const MAX_DEPTH = 32;

async function stage(job: Job, local: string, path: string, depth = 0): Promise<void> {
  const { remote, signal } = job;
  const info = await stat(local);
  if (info.isFile()) return remote.upload(path, { file: local, mode: info.mode & 0o777 }, signal);
  if (!info.isDirectory()) throw new DriverError("fatal", `${local} is neither a file nor a folder`);
  if (depth === MAX_DEPTH) throw new DriverError("fatal", `${local} is over ${MAX_DEPTH} folders deep`);
  await remote.run(`mkdir -m ${((info.mode & 0o777) | 0o700).toString(8)} ${quote(path)}`, {
    signal,
    asUser: true,
  });
  for (const entry of await readdir(local))
    await stage(job, join(local, entry), `${path}/${entry}`, depth + 1);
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

/** Files go by way of the work directory, since only sudo may be able to write where they belong. */
export async function uploadFileMap(job: Job, files: Readonly<Record<string, string>>): Promise<JsonObject> {
  const uploaded: Record<string, string> = {};
  const missing: Record<string, string> = {};
  for (const [index, [written, destination]] of Object.entries(files).entries()) {
    const local = job.context.resolvePath(written);
    if (!existsSync(local)) {
      job.context.log.warn(`${job.name}: file_map skips ${local}, which does not exist`);
      missing[written] = destination;
      continue;
    }
    const holder = `${job.folder}/file_map/${index}`;
    const staged = `${holder}/${basename(local)}`;
    await job.remote.run(`mkdir -p ${quote(holder)}`, { signal: job.signal, asUser: true });
    await stage(job, local, staged);

    // Commands start in the login user's home.
    const path = destination.startsWith("/") ? destination : `./${destination.replace(/^~(\/|$)/, "")}`;
    const isFolder = (await stat(local)).isDirectory();
    const parent = path.endsWith("/") ? path : posix.dirname(path);
    const copy = `mkdir -p ${quote(parent)} && cp -Rf ${quote(isFolder ? `${staged}/.` : staged)} ${quote(path)}`;
    await runLogged(job, copy, { asUser: await mayWrite(job, path) });
    uploaded[written] = destination;
  }
  return { "File Upload Success": uploaded, "File Upload Failure": missing };
}
