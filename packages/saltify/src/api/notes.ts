// Where each host is that was enrolled from here. Whether it still is enrolled, only the host can say.
import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { anyMapping, DriverError, hasErrorCode } from "@spindrift/core";
import { fromYaml } from "@spindrift/core/kit";
import * as z from "zod";
import type { Client } from "./client.ts";
import { fileName, nameIn } from "./scripts.ts";

/** What it takes to find a host again without its map. It holds no secret. */
export const directions = z.object({ profile: z.string().optional(), own: anyMapping });
export type Directions = z.output<typeof directions>;

const note = directions.extend({
  version: z.literal(1),
  /** The id under which its master knows it. */
  accepted: z.string().optional(),
  /** For a host whose login was only tried, and on which nothing was written. */
  tried: z.object({ token: z.string(), mark: z.string() }).optional(),
});
export type Note = z.output<typeof note>;

function folderOf({ hosts, context }: Client): string {
  return join(hosts.directory(), "saltify", encodeURIComponent(context.target));
}

function whenAbsent<Value>(fallback: Value): (error: unknown) => Value {
  return (error) => {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return fallback;
    throw error;
  };
}

export async function notedNames(client: Client): Promise<string[]> {
  const files = await readdir(folderOf(client)).catch(whenAbsent([]));
  return files.flatMap((file) => (file.endsWith(".json") ? nameIn(file) : []));
}

export async function readNote(client: Client, name: string): Promise<Note | undefined> {
  const path = join(folderOf(client), fileName(name));
  const text = await readFile(path, "utf8").catch(whenAbsent(undefined));
  if (text === undefined) return undefined;
  const parsed = fromYaml(note, { typed: true }).safeParse(text);
  if (parsed.success) return parsed.data;
  throw new DriverError("fatal", `${path} is damaged, or was written by a newer spindrift`, {
    hint: "Upgrade spindrift, or delete the file.",
  });
}

export async function writeNote(client: Client, name: string, content: Omit<Note, "version">): Promise<void> {
  const path = join(folderOf(client), fileName(name));
  const draft = join(dirname(path), `.${randomUUID()}`);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(draft, `${JSON.stringify({ version: 1, ...content })}\n`, { mode: 0o600 });
  await rename(draft, path);
}

export function removeNote(client: Client, name: string): Promise<void> {
  return rm(join(folderOf(client), fileName(name)), { force: true });
}
