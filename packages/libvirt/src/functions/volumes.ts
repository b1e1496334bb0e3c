import { type FileHandle, open } from "node:fs/promises";
import { DriverError, describeError, flag, type JsonObject, text } from "@spindrift/core";
import * as z from "zod";
import type { Pool } from "../api/rpc/index.ts";
import { element, serializeXml, type XmlElement } from "../api/xml.ts";
import { type Declared, putText } from "../model/edit.ts";
import { refresh } from "../model/pool/directories.ts";
import { runningPool, type VolumeFacts } from "../model/pool/read.ts";
import { surveyHost } from "../model/usage/scan.ts";
import { usersByLocation } from "../model/usage/uses.ts";
import { MIB, name, permissions, positive, whole } from "../model/values.ts";
import { namedVolumeLosses, removeVolume, requireWritable } from "../model/volume/removal.ts";
import { command, connectionArgs, type Functions, type Hypervisor, query } from "./define.ts";

type Permissions = z.output<typeof permissions>;

export interface NewVolume {
  readonly name: string;
  /** In bytes, as is `allocation`. */
  readonly capacity: number;
  readonly allocation?: number;
  readonly format?: Declared<string>;
  readonly type?: Declared<string>;
  readonly permissions?: Declared<Permissions>;
  readonly backing?: Declared<{ readonly path: string; readonly format?: Declared<string> }>;
  readonly nocow?: Declared<boolean>;
}

/** For a volume or a pool. */
export function editPermissions(document: XmlElement, wanted: Declared<Permissions>): void {
  for (const [key, value] of Object.entries(wanted ?? {}))
    putText(document, `target/permissions/${key}`, value ?? undefined);
}

export function volumeXml(wanted: NewVolume): string {
  const { backing } = wanted;
  const format = (type: Declared<string>) => (type ? element("format", { type }) : undefined);
  const volume = element(
    "volume",
    { type: wanted.type },
    element("name", {}, wanted.name),
    element("capacity", {}, wanted.capacity),
    element("allocation", {}, wanted.allocation ?? 0),
    element("target", {}, format(wanted.format), wanted.nocow && element("nocow")),
    backing && element("backingStore", {}, element("path", {}, backing.path), format(backing.format)),
  );
  editPermissions(volume, wanted.permissions);
  return serializeXml(volume);
}

export const volumeArgs = z.object({
  size: positive.describe("In MiB."),
  allocation: whole.nullish().describe("In MiB."),
  format: text.nullish(),
  type: text.nullish(),
  permissions: permissions.nullish(),
  backing_store: z.strictObject({ path: name, format: text.nullish() }).nullish(),
  nocow: flag.nullish(),
  ...connectionArgs,
});

export function declaredVolume(volume: string, args: z.output<typeof volumeArgs>): NewVolume {
  const allocation = (args.allocation ?? 0) * MIB;
  return { ...args, name: volume, capacity: args.size * MIB, allocation, backing: args.backing_store };
}

export async function createVolume(hypervisor: Hypervisor, pool: Pool, wanted: NewVolume): Promise<void> {
  const args = { pool, xml: volumeXml(wanted) };
  // Allocating may mean writing every block.
  if (wanted.allocation) await hypervisor.host.slowCall("volumeCreateXml", args, hypervisor);
  else await hypervisor.call("volumeCreateXml", args);
}

async function volumeInfos(
  hypervisor: Hypervisor,
  pool: Declared<string>,
  only: Declared<string>,
): Promise<JsonObject> {
  const survey = await surveyHost(hypervisor);
  const users = usersByLocation(survey);
  const info = ({ volume, type, path, capacity, allocation, format, backing }: VolumeFacts): JsonObject => ({
    type,
    key: volume.key,
    path,
    capacity,
    allocation,
    format: format ?? null,
    backing_store: backing ? { path: backing.path, format: backing.format ?? null } : null,
    used_by: users.get(path) ?? [],
  });
  const chosen = [...survey.volumes.values()].filter(
    ({ volume }) => volume.pool === (pool ?? volume.pool) && volume.name === (only ?? volume.name),
  );
  return Object.fromEntries(
    [...new Set(chosen.map(({ volume }) => volume.pool))].map((each) => [
      each,
      Object.fromEntries(
        chosen.filter(({ volume }) => volume.pool === each).map((facts) => [facts.volume.name, info(facts)]),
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
    (hypervisor, { pool, volume }) => volumeInfos(hypervisor, pool, volume),
  ),
  "virt.volume_define": command(
    "Makes a volume.",
    z.object({ pool: name, name, ...volumeArgs.shape }),
    async (hypervisor, args) =>
      createVolume(hypervisor, await runningPool(hypervisor, args.pool), declaredVolume(args.name, args)),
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
    async (hypervisor, args) => {
      const volume = await requireWritable(hypervisor, args);
      const file = await openFile(hypervisor.context.resolvePath(args.file));
      try {
        const data = file.createReadStream({
          end: (args.length || Infinity) - 1,
          highWaterMark: MIB,
          autoClose: false,
        });
        await hypervisor.host.upload(volume, data, hypervisor);
      } finally {
        await file.close();
      }
      await refresh(hypervisor, await runningPool(hypervisor, args.pool));
    },
    namedVolumeLosses,
  ),
};
