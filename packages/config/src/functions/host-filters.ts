// Salt's Jinja filters that read the host. The sandbox asks for each as `salt['filters.NAME']`.
import { isUtf8 } from "node:buffer";
import { execFile } from "node:child_process";
import { createHash, getHashes } from "node:crypto";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createReadStream, type Stats } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { connect } from "node:net";
import { promisify } from "node:util";
import type { Json, JsonObject } from "@spindrift/core";
import * as z from "zod";
import { type Globals, resolveUserPath } from "../paths.ts";
import { HTTP_PARAMETERS, httpQuery } from "./http-query.ts";
import { findProgram } from "./process.ts";

type Host = Pick<Globals, "directory" | "env">;
type HostFilter = (args: Json[], kwargs: JsonObject, host: Host) => Promise<Json>;

const MAX_LISTED = 1_000_000;

/** Binds arguments as Python does, in the order of `shape`. */
function filter<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (given: z.infer<z.ZodObject<Shape>>, host: Host) => Promise<Json>,
): HostFilter {
  return async (args, kwargs, host) => {
    const names = Object.keys(shape);
    const placed = Object.fromEntries(args.map((arg, index) => [names[index] ?? `argument ${index}`, arg]));
    const given = { ...placed, ...kwargs };
    if (typeof given.path === "string" && given.path !== "")
      given.path = resolveUserPath(host.directory, given.path, host.env);
    const { data, error } = z.strictObject(shape).safeParse(given);
    if (data) return run(data, host);
    const [issue] = error?.issues ?? [];
    const problem =
      issue?.code === "unrecognized_keys"
        ? `${issue.keys.join(", ")} is not supported. There are ${names.slice(1).join(", ") || "no arguments"}`
        : `${issue?.path.join(".")}: ${issue?.message}`;
    throw new Error(problem);
  };
}

/** As in Salt, what is missing or closed to this user counts as not there. */
function absent(error: NodeJS.ErrnoException): undefined {
  if (/^(ENOENT|ENOTDIR|EACCES|ELOOP|ENAMETOOLONG)$/.test(error.code ?? "")) return undefined;
  throw error;
}

const statOf = (path: string): Promise<Stats | undefined> => stat(path).catch(absent);

/** Only a plain file is read, since a pipe or a device may never end. */
async function startOf(path: string, size: number): Promise<Buffer | undefined> {
  if (!(await statOf(path))?.isFile()) return undefined;
  return createReadStream(path, { end: size - 1 })
    .toArray()
    .then(Buffer.concat, absent);
}

function isBinary(block: Buffer): boolean {
  // The block may end inside a character.
  const whole = block.toString("latin1").replace(/[\xc2-\xf4][\x80-\xbf]{0,2}$/, "");
  const isText = isUtf8(Buffer.from(whole, "latin1"));
  const odd = block.filter((byte) =>
    byte > 127 ? !isText : byte === 127 || (byte < 32 && ![8, 9, 10, 12, 13].includes(byte)),
  );
  return block.includes(0) || odd.length > block.length * 0.3;
}

async function hashOf(path: string, form: string): Promise<string> {
  const name = form.replace("_", "-");
  if (!getHashes().includes(name)) throw new Error(`there is no hash type ${form}. Try sha256`);
  if (!(await stat(path)).isFile()) throw new Error(`${path} is not a file`);
  const hash = createHash(name);
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex");
}

/** The directory and all that is under it. Links are followed, into each directory once. */
async function listFiles(directory: string): Promise<string[]> {
  const paths = [directory];
  const seen = new Set<string>();
  for (const path of paths) {
    const found = await statOf(path);
    if (!found?.isDirectory() || seen.has(`${found.dev}:${found.ino}`)) continue;
    seen.add(`${found.dev}:${found.ino}`);
    for (const name of ((await readdir(path).catch(absent)) ?? []).sort())
      paths.push(path.endsWith("/") ? path + name : `${path}/${name}`);
    if (paths.length > MAX_LISTED)
      throw new Error(`${directory} holds over 1,000,000 files. Name a smaller one`);
  }
  return paths;
}

async function uidOf(user: string | null): Promise<number | null> {
  if (user === null) return process.geteuid?.() ?? null;
  try {
    return Number((await promisify(execFile)("id", ["-u", "--", user], { timeout: 10_000 })).stdout);
  } catch (error) {
    if ((error as { code?: unknown }).code === 1) return null;
    throw error;
  }
}

/** The first address of a name that takes a connection, or else its first. */
async function reachable(name: string, port: number, isIpv6: boolean | null): Promise<string> {
  const all = await lookup(name, {
    all: true,
    family: isIpv6 === false ? 4 : 0,
    order: isIpv6 ? "ipv6first" : "verbatim",
  });
  const texts = all.map(({ address, family }) => (family === 6 ? `[${address}]` : address));
  for (const [index, { address }] of all.entries()) {
    const socket = connect({ host: address, port, signal: AbortSignal.timeout(2000) });
    const [{ status }] = await Promise.allSettled([once(socket, "connect")]);
    socket.destroy();
    if (status === "fulfilled") return texts[index] ?? address;
  }
  return texts[0] ?? name;
}

const path = z.string();
const size = z.int().positive();

const FILTERS: Readonly<Record<string, HostFilter>> = {
  dns_check: filter(
    {
      addr: z.string().min(1),
      port: z.coerce.number().int().min(1).max(65535).default(80),
      safe: z.boolean().optional(),
      ipv6: z.boolean().nullable().default(null),
    },
    ({ addr, port, ipv6 }) => reachable(addr, port, ipv6),
  ),
  file_hashsum: filter(
    { path, form: z.string().default("sha256"), chunk_size: size.optional() },
    ({ path, form }) => hashOf(path, form),
  ),
  get_uid: filter({ user: z.string().nullable() }, ({ user }) => uidOf(user)),
  http_query: filter(HTTP_PARAMETERS, httpQuery),
  is_bin_file: filter({ path }, async ({ path }) => isBinary((await startOf(path, 2048)) ?? Buffer.of())),
  is_empty: filter({ path }, async ({ path }) => (await statOf(path))?.size === 0),
  is_text_file: filter(
    { path, blocksize: size.default(512) },
    async ({ path, blocksize }) => !isBinary((await startOf(path, blocksize)) ?? Buffer.of(0)),
  ),
  list_files: filter({ path }, ({ path }) => listFiles(path)),
  which: filter(
    { exe: z.string().nullable() },
    async ({ exe }, { env }) => findProgram(exe ?? "", env) ?? null,
  ),
};

export const HOST_FILTERS: ReadonlyMap<string, HostFilter> = new Map(
  Object.entries(FILTERS).map(([name, run]) => [`filters.${name}`, run]),
);
