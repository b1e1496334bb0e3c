// The command lines of spindrift and its peers. Each runs under the guard that keeps it on loopback.
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Need, pythonTool, repositoryRoot } from "@spindrift/lab/needs";
import { QUIET_GRAINS, SALT_ENVIRONMENT, saltTool } from "@spindrift/lab/salt";
import { writeFiles } from "@spindrift/lab/scratch";
import * as z from "zod";
import type { Command } from "./measure.ts";
import type { Bench } from "./row.ts";

/** The salt-cloud script, except that it waits longer than 3 s for a reply, as moto needs under `-P`. */
const SALT_CLOUD = `
import salt.scripts, salt.utils.aws
salt.utils.aws.AWS_METADATA_TIMEOUT = 120
salt.scripts.salt_cloud()
`;

export function required({ path, remedy }: Need): string {
  if (remedy) throw new Error(`Something is missing. To get it: ${remedy}`);
  return path;
}

/** The interpreter that has NAPALM and Nornir. */
export function benchPython(): string {
  const { path, remedy } = pythonTool("bench");
  return required({
    path,
    remedy: remedy && "node tools/lab/bin/python-envs.js tools/bench/python/bench.txt",
  });
}

/** Nothing else is inherited, so that no proxy, credential or Node option of the caller's takes part. */
export function environment({ folder }: Bench): NodeJS.ProcessEnv {
  return {
    ...SALT_ENVIRONMENT,
    PATH: process.env.PATH,
    HOME: folder,
    LANG: "C.UTF-8",
    AWS_EC2_METADATA_DISABLED: "true",
    NODE_OPTIONS: `--import ${pathToFileURL(join(repositoryRoot, "tools/lab/guard/loopback-only.js"))}`,
  };
}

export function spindrift(bench: Bench, ...args: string[]): Command {
  const bin = join(repositoryRoot, "apps/cli/bin/spindrift.js");
  const profiling = bench.profiles === undefined ? [] : ["--cpu-prof", `--cpu-prof-dir=${bench.profiles}`];
  return {
    argv: [process.execPath, ...profiling, bin, ...args, "-c", bench.folder, "--out", "json"],
    env: environment(bench),
  };
}

export function saltCloud(bench: Bench, ...args: string[]): Command {
  const python = required(saltTool("3006", "python"));
  return {
    argv: [python, "-c", SALT_CLOUD, ...args, "-c", bench.folder, "--out", "json"],
    env: { ...environment(bench), REQUESTS_CA_BUNDLE: join(bench.folder, "ca.pem") },
  };
}

/** Writes the main files that both sides read, and listens where a master would. */
export async function prepareCloud({ folder, defer }: Bench): Promise<void> {
  const master = {
    ...QUIET_GRAINS,
    id: "bench-master",
    user: userInfo().username,
    root_dir: folder,
    pki_dir: join(folder, "pki"),
    sock_dir: join(folder, "sock"),
  };
  const cloud = {
    deploy: false,
    keysize: 2048,
    // As many at once as our EC2 driver takes. With a process for each of 100, `-P` fails on its own cache lock.
    pool_size: 32,
    cachedir: join(folder, "cache"),
    log_file: join(folder, "log"),
  };
  writeFiles(folder, { master: JSON.stringify(master), cloud: JSON.stringify(cloud) });
  for (const name of ["sock", "pki", "cache"]) mkdirSync(join(folder, name));
  // Without a listener, Salt waits a second for each event.
  const bus = createServer((socket) => socket.on("error", () => socket.destroy()).resume());
  await once(bus.listen(join(folder, "sock/master_event_pull.ipc")), "listening");
  defer(() => bus.close());
}

const byName = <Item extends z.ZodType>(item: Item): z.ZodRecord<z.ZodString, Item> =>
  z.record(z.string(), item);
const queryOutput = byName(byName(byName(z.looseObject({}))));

/** These fields of each machine in the output of `-Q`, by `alias/name`. */
export function queried(stdout: string, fields: readonly string[]): Record<string, unknown[]> {
  return Object.fromEntries(
    Object.entries(queryOutput.parse(JSON.parse(stdout))).flatMap(([alias, drivers]) =>
      Object.values(drivers)
        .flatMap((machines) => Object.entries(machines))
        .map(([name, record]) => [`${alias}/${name}`, fields.map((field) => record[field])]),
    ),
  );
}
