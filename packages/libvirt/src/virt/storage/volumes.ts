import { type FileHandle, open } from "node:fs/promises";
import { type Difference, DriverError, describeError, flag, type JsonObject, text } from "@spindrift/core";
import * as z from "zod";
import { ifPresent, type Pool } from "../../rpc/index.ts";
import {
  findPool,
  poolAwaited,
  readVolume,
  runningPool,
  tidyPath,
  type VolumeFacts,
} from "../../storage/catalogue.ts";
import { usersByLocation } from "../../storage/needs.ts";
import { surveyHost } from "../../storage/survey.ts";
import { element, serializeXml, type XmlElement } from "../../xml.ts";
import { type Declared, putText } from "../edit.ts";
import {
  command,
  connectionArgs,
  type Functions,
  type Hypervisor,
  query,
  type States,
  state,
} from "../hypervisor.ts";
import { MIB, name, permissions, positive, whole } from "../values.ts";
import { refresh } from "./directories.ts";
import { namedVolumeLosses, removeVolume, requireWritable } from "./volume-removal.ts";

type Permissions = z.output<typeof permissions>;

interface NewVolume {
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

const volumeArgs = z.object({
  size: positive.describe("In MiB."),
  allocation: whole.nullish().describe("In MiB."),
  format: text.nullish(),
  type: text.nullish(),
  permissions: permissions.nullish(),
  backing_store: z.strictObject({ path: name, format: text.nullish() }).nullish(),
  nocow: flag.nullish(),
  ...connectionArgs,
});

function declared(volume: string, args: z.output<typeof volumeArgs>): NewVolume {
  const allocation = (args.allocation ?? 0) * MIB;
  return { ...args, name: volume, capacity: args.size * MIB, allocation, backing: args.backing_store };
}

async function create(hypervisor: Hypervisor, pool: Pool, wanted: NewVolume): Promise<void> {
  const args = { pool, xml: volumeXml(wanted) };
  // Allocating may mean writing every block.
  if (wanted.allocation) await hypervisor.host.slowCall("volumeCreateXml", args, hypervisor);
  else await hypervisor.call("volumeCreateXml", args);
}

interface VolumePlan {
  readonly pool: string;
  /** The volumes of a pool that is absent or stopped cannot be seen. */
  readonly poolRuns: boolean;
  readonly wanted: NewVolume;
  readonly found: VolumeFacts | undefined;
}

function describeVolume({ pool, poolRuns, wanted, found }: VolumePlan, tense: string): Difference {
  if (!found) {
    const changes = { [`${pool}/${wanted.name}`]: { old: "", new: "defined" } };
    const note = poolRuns ? "" : `; ${poolAwaited(pool)}`;
    return {
      pending: true,
      comment: `Volume ${wanted.name} ${tense}defined in pool ${pool}${note}`,
      changes,
    };
  }
  const { format, backing } = wanted;
  const differs = (value: Declared<string>, actual: string | undefined): boolean =>
    Boolean(value) && value !== actual;
  const unchanged = { pending: false, changes: {} };
  if (
    // A raw volume with a disc image in it is listed as `iso`.
    (differs(format, found.format) && !(format === "raw" && (found.format ?? "iso") === "iso")) ||
    differs(backing && tidyPath(backing.path), found.backing?.path) ||
    differs(backing?.format, found.backing?.format)
  ) {
    const comment = "A volume with the same name but different backing store or format is existing";
    return { ...unchanged, failed: true, comment };
  }
  const resized = found.capacity !== wanted.capacity;
  return {
    ...unchanged,
    comment: resized
      ? "The capacity of the volume is different, but no resize performed"
      : "volume is existing",
  };
}

async function findVolume(
  hypervisor: Hypervisor,
  pool: Pool,
  name: string,
): Promise<VolumeFacts | undefined> {
  const found = await ifPresent(hypervisor.call("volumeLookupByName", { pool, name }));
  return found && readVolume(hypervisor, found);
}

export const volumeStates: States = {
  "virt.volume_defined": state({
    doc: "Makes sure that a pool has a volume. An existing one is never altered.",
    args: z.object({ pool: name, ...volumeArgs.shape }),
    async read(hypervisor, volume, args): Promise<VolumePlan> {
      const pool = await findPool(hypervisor, args.pool);
      const poolRuns = pool !== undefined && (await hypervisor.call("poolIsActive", { pool }));
      const found = poolRuns ? await findVolume(hypervisor, pool, volume) : undefined;
      return { pool: args.pool, poolRuns, wanted: declared(volume, args), found };
    },
    diff: (plan) => describeVolume(plan, "would be "),
    async apply(hypervisor, plan) {
      const { wanted } = plan;
      const pool = await runningPool(hypervisor, plan.pool);
      // A file may have been put there since libvirt last looked.
      await refresh(hypervisor, pool);
      const found = await findVolume(hypervisor, pool, wanted.name);
      if (!found) await create(hypervisor, pool, wanted);
      const { pending: _, ...report } = describeVolume({ ...plan, poolRuns: true, found }, "");
      return report;
    },
  }),
};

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
      create(hypervisor, await runningPool(hypervisor, args.pool), declared(args.name, args)),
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
