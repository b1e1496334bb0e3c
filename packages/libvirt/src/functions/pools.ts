import { DriverError, flag, type JsonObject } from "@spindrift/core";
import * as z from "zod";
import type { Pool } from "../api/rpc/index.ts";
import { type PoolArgs, poolArgs, poolSource } from "../model/pool/declaration.ts";
import { bringUp, convergePool, definePool, describePool, planPool, setActive } from "../model/pool/plan.ts";
import { readEach, readPool } from "../model/pool/read.ts";
import {
  deletePool,
  describePoolRemoval,
  planPoolRemoval,
  poolLoss,
  removePool,
  undefinePool,
} from "../model/pool/removal.ts";
import { name, onOff } from "../model/values.ts";
import {
  command,
  connectionArgs,
  type Functions,
  type Hypervisor,
  query,
  type States,
  state,
} from "./define.ts";

/** By libvirt's number. */
const STATE_NAMES = ["inactive", "building", "running", "degraded", "inaccessible"];

function poolState(doc: string, running: boolean): States[string] {
  return state({
    doc,
    args: z
      .object({
        ...poolArgs.shape,
        transient: flag.nullish().describe("Start it without defining it."),
        autostart: flag.nullish().describe("Default true, unless it is transient."),
        ...connectionArgs,
      })
      .refine(({ transient, autostart }) => !(transient && autostart), {
        path: ["autostart"],
        error: "a transient pool cannot start with its host",
      }),
    read: (hypervisor, own, args) =>
      planPool(hypervisor, own, args, {
        running,
        transient: args.transient ?? false,
        autostart: args.autostart ?? true,
      }),
    diff: describePool,
    apply: convergePool,
  });
}

export const poolStates: States = {
  "virt.pool_defined": poolState("Makes sure that a storage pool is defined as declared.", false),
  "virt.pool_running": poolState(
    "Makes sure that a storage pool is running as declared, restarting it if it has changed.",
    true,
  ),
  "virt.pool_deleted": state({
    doc: "Makes sure that a storage pool is gone.",
    args: z.object({
      purge: flag.nullish().describe("Also delete a running pool's volumes and storage."),
      ...connectionArgs,
    }),
    read: (hypervisor, own, { purge }) => planPoolRemoval(hypervisor, own, purge ?? false),
    diff: describePoolRemoval,
    destroys: async (_, { losses }) => losses,
    apply: removePool,
  }),
};

function requirePool(hypervisor: Hypervisor, own: string): Promise<Pool> {
  return hypervisor.call("poolLookupByName", { name: own });
}

async function poolInfo(hypervisor: Hypervisor, pool: Pool): Promise<JsonObject> {
  const [{ type, path }, info, autostart, persistent] = await Promise.all([
    readPool(hypervisor, pool),
    hypervisor.call("poolGetInfo", { pool }),
    hypervisor.call("poolGetAutostart", { pool }),
    hypervisor.call("poolIsPersistent", { pool }),
  ]);
  return {
    uuid: pool.uuid,
    state: STATE_NAMES[info.state] ?? "unknown",
    type,
    capacity: info.capacity,
    allocation: info.allocation,
    free: info.available,
    autostart: Number(autostart),
    persistent: Number(persistent),
    target_path: path ?? null,
  };
}

const source = poolSource.shape;

/** The functions take the source as separate arguments. */
const flatArgs = z.object({
  name,
  ptype: name,
  target: poolArgs.shape.target,
  permissions: poolArgs.shape.permissions,
  source_devices: source.devices,
  source_dir: source.dir,
  source_initiator: source.initiator,
  source_adapter: source.adapter,
  source_hosts: source.hosts,
  source_auth: source.auth,
  source_name: source.name,
  source_format: source.format,
});

function nested(args: z.output<typeof flatArgs>): PoolArgs {
  const given = Object.entries(args).filter(([key, value]) => key.startsWith("source_") && value !== null);
  return {
    ...args,
    source: Object.fromEntries(given.map(([key, value]) => [key.slice("source_".length), value])),
  };
}

const named = z.object({ name, ...connectionArgs });

const act = (doc: string, run: (hypervisor: Hypervisor, pool: Pool) => Promise<void>): Functions[string] =>
  command(doc, named, async (hypervisor, args) => run(hypervisor, await requirePool(hypervisor, args.name)));

export const poolFunctions: Functions = {
  "virt.list_pools": query("Lists all storage pools.", z.object(connectionArgs), async (hypervisor) =>
    (await hypervisor.call("listAllPools", {})).map((pool) => pool.name).sort(),
  ),
  "virt.pool_info": query(
    "Describes one storage pool, or all.",
    z.object({ name: name.nullish(), ...connectionArgs }),
    async (hypervisor, args) => {
      const pools = (await hypervisor.call("listAllPools", {})).filter(
        (pool) => pool.name === (args.name ?? pool.name),
      );
      return Object.fromEntries(
        await readEach(pools, async (pool) => [pool.name, await poolInfo(hypervisor, pool)]),
      );
    },
  ),
  "virt.pool_get_xml": query("Gives a storage pool's XML.", named, async (hypervisor, args) =>
    hypervisor.call("poolGetXml", { pool: await requirePool(hypervisor, args.name) }),
  ),
  "virt.pool_list_volumes": query("Lists a storage pool's volumes.", named, async (hypervisor, args) =>
    (await hypervisor.call("listAllVolumes", { pool: await requirePool(hypervisor, args.name) }))
      .map((volume) => volume.name)
      .sort(),
  ),
  "virt.pool_define": command(
    "Defines a new storage pool and starts it.",
    z.object({
      ...flatArgs.shape,
      transient: flag.default(false),
      start: flag.default(true),
      ...connectionArgs,
    }),
    async (hypervisor, args) => {
      if (args.transient && !args.start)
        throw new DriverError("unsupported", "start: a transient pool exists only while it runs");
      const goal = { running: args.start, transient: args.transient, autostart: undefined };
      const plan = await planPool(hypervisor, args.name, nested(args), goal);
      if (plan.pool)
        throw new DriverError("conflict", `Pool ${args.name} already exists`, {
          hint: "Change it with virt.pool_update.",
        });
      await bringUp(hypervisor, await definePool(hypervisor, plan), { ...plan, build: false });
    },
  ),
  "virt.pool_update": command(
    "Changes a storage pool's definition, and says whether it differed.",
    z.object({ ...flatArgs.shape, test: flag.default(false), ...connectionArgs }),
    async (hypervisor, args) => {
      await requirePool(hypervisor, args.name);
      const plan = await planPool(hypervisor, args.name, nested(args), {
        running: false,
        transient: false,
        autostart: undefined,
      });
      if (!args.test) await definePool(hypervisor, plan);
      return plan.define || plan.password !== undefined;
    },
  ),
  "virt.pool_start": act("Starts a storage pool.", (hypervisor, pool) => setActive(hypervisor, pool, true)),
  "virt.pool_stop": act("Stops a storage pool.", (hypervisor, pool) => setActive(hypervisor, pool, false)),
  "virt.pool_build": act("Makes a storage pool's directory, or labels its devices.", (hypervisor, pool) =>
    hypervisor.call("poolBuild", { pool }),
  ),
  "virt.pool_refresh": act("Makes libvirt list a storage pool's volumes again.", (hypervisor, pool) =>
    hypervisor.call("poolRefresh", { pool }),
  ),
  "virt.pool_delete": command(
    "Deletes the storage of a pool that is stopped. A directory must be empty.",
    named,
    async (hypervisor, args) => deletePool(hypervisor, await requirePool(hypervisor, args.name)),
    async (_, args) => [poolLoss(args.name)],
  ),
  "virt.pool_undefine": act(
    "Removes a storage pool's definition, and the secret that was made for it.",
    undefinePool,
  ),
  "virt.pool_set_autostart": command(
    "Sets whether a storage pool starts with its host.",
    z.object({ name, state: onOff, ...connectionArgs }),
    async (hypervisor, args) =>
      hypervisor.call("poolSetAutostart", {
        pool: await requirePool(hypervisor, args.name),
        autostart: args.state,
      }),
  ),
};
