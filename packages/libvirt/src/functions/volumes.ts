import { type FileHandle, open } from "node:fs/promises";
import { DriverError, describeError, flag, type JsonObject } from "@spindrift/core";
import * as z from "zod";
import type { Session } from "../api/index.ts";
import type { Declared } from "../model/edit.ts";
import { refresh } from "../model/pool/directories.ts";
import { runningPool } from "../model/pool/read.ts";
import { scanHost } from "../model/usage/scan.ts";
import { usersByLocation } from "../model/usage/uses.ts";
import { MIB, name, whole } from "../model/values.ts";
import { createVolume } from "../model/volume/create.ts";
import { declaredVolume, volumeArgs } from "../model/volume/plan.ts";
import type { VolumeInfo } from "../model/volume/read.ts";
import { namedVolumeLosses, removeVolume, requireWritable } from "../model/volume/removal.ts";
import { command, connectionArgs, type Functions, query } from "./define.ts";

async function volumeInfos(
  session: Session,
  pool: Declared<string>,
  only: Declared<string>,
): Promise<JsonObject> {
  const scan = await scanHost(session);
  const users = usersByLocation(scan);
  const describe = ({
    volume,
    type,
    path,
    capacity,
    allocation,
    format,
    backing,
  }: VolumeInfo): JsonObject => ({
    type,
    key: volume.key,
    path,
    capacity,
    allocation,
    format: format ?? null,
    backing_store: backing ? { path: backing.path, format: backing.format ?? null } : null,
    used_by: users.get(path) ?? [],
  });
  const chosen = [...scan.volumes.values()].filter(
    ({ volume }) => volume.pool === (pool ?? volume.pool) && volume.name === (only ?? volume.name),
  );
  return Object.fromEntries(
    [...new Set(chosen.map(({ volume }) => volume.pool))].map((each) => [
      each,
      Object.fromEntries(
        chosen.filter(({ volume }) => volume.pool === each).map((info) => [info.volume.name, describe(info)]),
      ),
    ]),
  );
}

async function openFile(path: string): Promise<FileHandle> {
  try {
    return await open(path);
  } catch (cause) {
    throw new DriverError("fatal", `Cannot read the file to upload: ${describeError(cause)}`, { cause });
  }
}

export const volumeFunctions: Functions = {
  "virt.volume_infos": query(
    "Describes the volumes of running pools, and which domains use them.",
    z.object({ pool: name.nullish(), volume: name.nullish(), ...connectionArgs }),
    (session, { pool, volume }) => volumeInfos(session, pool, volume),
  ),
  "virt.volume_define": command(
    "Makes a volume.",
    z.object({ pool: name, name, ...volumeArgs.shape, ...connectionArgs }),
    async (session, args) => {
      await createVolume(session, await runningPool(session, args.pool), declaredVolume(args.name, args));
    },
  ),
  "virt.volume_delete": command(
    "Deletes a volume, unless something needs it other than one domain that is off.",
    z.object({ pool: name, volume: name, ...connectionArgs }),
    removeVolume,
    namedVolumeLosses,
  ),
  "virt.volume_upload": command(
    "Writes a file from this machine over the start of a volume.",
    z.object({
      pool: name,
      volume: name,
      file: name,
      offset: whole.refine((offset) => offset === 0, "only 0 is supported").nullish(),
      length: whole.nullish().describe("How many bytes to send. Default: all."),
      sparse: flag
        .refine((sparse) => !sparse, "sparse uploads are not supported; leave it out to send every byte")
        .nullish(),
      ...connectionArgs,
    }),
    async (session, args) => {
      const volume = await requireWritable(session, args);
      const file = await openFile(session.context.resolvePath(args.file));
      try {
        const data = file.createReadStream({
          end: (args.length || Infinity) - 1,
          highWaterMark: MIB,
          autoClose: false,
        });
        await session.host.upload(volume, data, session);
      } finally {
        await file.close();
      }
      await refresh(session, await runningPool(session, args.pool));
    },
    namedVolumeLosses,
  ),
};
