import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { type Device, traverse } from "@spindrift/config";
import {
  anyMapping,
  describeError,
  hasErrorCode,
  type JsonObject,
  maskSecretKeys,
  overlay,
  parseMembers,
  stringifyMembers,
} from "@spindrift/core";
import * as z from "zod";
import { digest } from "../../runtime/marks/mark.ts";
import type { Session } from "../../runtime/session.ts";
import { withoutNulls } from "../../runtime/settings/parse.ts";
import { writtenGrains } from "./settings.ts";

const VERSION = 1;
const record = z.object({ version: z.literal(VERSION), address: z.string(), grains: anyMapping });

function fileOf({ config: { directory, env } }: Session, { id }: Device): string {
  const caches = env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache");
  return join(caches, "spindrift", "grains", digest(directory, 32), `${digest(id, 32)}.json`);
}

/** An id that has moved to another box must not keep the old one's grains. */
export function addressOf(device: Device): string {
  const { os, host } = writtenGrains(device);
  return JSON.stringify([device.driver, os, host, traverse(device.settings.values, "optional_args:port")]);
}

/** A record that cannot be used counts as none, so the device is asked again. */
export async function readCachedGrains(session: Session, device: Device): Promise<JsonObject | undefined> {
  const file = fileOf(session, device);
  try {
    const { address, grains } = record.parse(parseMembers(await readFile(file, "utf8")));
    return address === addressOf(device) ? grains : undefined;
  } catch (error) {
    if (!hasErrorCode(error, "ENOENT", "ENOTDIR"))
      session.logger(device.id).info(`Ignoring the cached grains in ${file}: ${describeError(error)}`);
    return undefined;
  }
}

/** Null is how a driver says that it could not read a grain, so it never replaces a value. */
export async function cacheGrains(session: Session, device: Device, read: JsonObject): Promise<void> {
  const earlier = (await readCachedGrains(session, device)) ?? {};
  const kept = Object.keys(read).map((key) => [key, earlier[key] ?? null]);
  const grains = maskSecretKeys(overlay(Object.fromEntries(kept), withoutNulls(read)));
  const text = stringifyMembers({ version: VERSION, id: device.id, address: addressOf(device), grains });
  const file = fileOf(session, device);
  const draft = `${file}.${randomUUID()}`;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(draft, text, { mode: 0o600, flag: "wx" });
    await rename(draft, file);
  } catch (error) {
    await Promise.allSettled([rm(draft, { force: true })]);
    const cause = error instanceof Error && "code" in error ? String(error.code) : describeError(error);
    const message = `grains cannot be cached in ${dirname(file)} (${cause}), so grain targets will ask each device`;
    session.report([{ severity: "warning", message, hint: "Point XDG_CACHE_HOME at a folder of your own." }]);
  }
}
