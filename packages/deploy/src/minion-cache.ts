// The grains that a master on this host keeps of its minions.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { describeError, hasErrorCode, type JsonObject, type KnownMinion } from "@spindrift/core";
import type { DeployContext } from "@spindrift/engine";
import * as z from "zod";
import { pkiDirectory, saltPath } from "./places.ts";
import { whenAbsent } from "./records.ts";

const grainsSchema = z.custom<JsonObject>((value) => typeof value === "object" && value !== null);
/** Salt 3008 has a file for the grains alone, and 3006 one for grains and pillar. */
const LAYOUTS = [
  { path: (id: string) => `grains/${id}.p`, schema: grainsSchema },
  {
    path: (id: string) => `minions/${id}/data.p`,
    schema: z.object({ grains: grainsSchema }).transform(({ grains }) => grains),
  },
];

/** The accepted minions that have a `salt-cloud` grain. */
export async function cachedMinions(
  { config, log }: DeployContext,
  ids?: readonly string[],
): Promise<KnownMinion[]> {
  const pki = pkiDirectory(config);
  if (pki === undefined) return [];
  // The main file's cachedir is salt-cloud's own.
  const cache = saltPath({ ...config, main: config.master }, "cachedir", "/var/cache/salt/master");
  const minions: KnownMinion[] = [];
  try {
    const accepted = await readdir(join(pki, "minions")).catch(whenAbsent([]));
    for (const id of accepted.filter((one) => ids?.includes(one) ?? true)) {
      const grains = await grainsOf(cache, id, log);
      if (grains) minions.push({ id, grains });
    }
  } catch (error) {
    if (!hasErrorCode(error, "EACCES", "EPERM")) throw error;
    log.warn(`Hosts that only the master knows of are not listed: ${describeError(error)}`);
  }
  return minions;
}

async function grainsOf(
  cache: string,
  id: string,
  log: DeployContext["log"],
): Promise<JsonObject | undefined> {
  for (const { path, schema } of LAYOUTS) {
    const file = join(cache, path(id));
    const packed = await readFile(file).catch(whenAbsent(undefined));
    if (!packed) continue;
    if (!packed.includes("salt-cloud")) return undefined;
    const { decode } = await import("@msgpack/msgpack");
    try {
      return schema.parse(decode(packed));
    } catch (error) {
      log.warn(`${id} is not listed, since ${file} cannot be read: ${describeError(error)}`);
    }
  }
  return undefined;
}
