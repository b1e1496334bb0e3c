import { flag, type JsonObject } from "@spindrift/core";
import { conflict, type Pool, type Session, unsupported } from "../api/index.ts";
import { lookUp } from "../model/lifecycle.ts";
import { type PoolArgs, poolArgs, poolSource } from "../model/pool/declaration.ts";
import { bringUp, definePool, planPool } from "../model/pool/plan.ts";
import { readPool } from "../model/pool/read.ts";
import { deletePool, poolLoss, undefinePool } from "../model/pool/removal.ts";
import { name } from "../model/values.ts";
import { type Args, command, type Functions } from "./define.ts";
import { lifecycleFunctions } from "./lifecycle.ts";

/** By libvirt's number. */
const STATE_NAMES = ["inactive", "building", "running", "degraded", "inaccessible"];

async function poolInfo(session: Session, pool: Pool): Promise<JsonObject> {
  const [{ type, path }, info, autostart, persistent] = await Promise.all([
    readPool(session, pool),
    session.call("poolGetInfo", { pool }),
    session.call("poolGetAutostart", { pool }),
    session.call("poolIsPersistent", { pool }),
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
const flatArgs = {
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
};

function nested(args: Args<typeof flatArgs>): PoolArgs {
  const given = Object.entries(args).filter(([key, value]) => key.startsWith("source_") && value !== null);
  return {
    ...args,
    source: Object.fromEntries(given.map(([key, value]) => [key.slice("source_".length), value])),
  };
}

const common = lifecycleFunctions("pool", "storage pool");

export const poolFunctions: Functions = {
  "virt.list_pools": common.list,
  "virt.pool_info": common.info("Describes one storage pool, or all.", poolInfo),
  "virt.pool_get_xml": common.getXml,
  "virt.pool_list_volumes": common.read("Lists a storage pool's volumes.", async (session, pool) =>
    (await session.call("listAllVolumes", { pool })).map((volume) => volume.name).sort(),
  ),
  "virt.pool_define": command(
    "Defines a new storage pool and starts it.",
    { ...flatArgs, transient: flag.default(false), start: flag.default(true) },
    async (session, args) => {
      if (args.transient && !args.start)
        throw unsupported("start: a transient pool exists only while it runs");
      const goal = { running: args.start, transient: args.transient };
      const plan = await planPool(session, args.name, nested(args), goal);
      if (plan.handle) throw conflict(`Pool ${args.name} already exists`, "Change it with virt.pool_update.");
      await bringUp(session, await definePool(session, plan), { ...plan, build: false });
    },
  ),
  "virt.pool_update": command(
    "Changes a storage pool's definition, and says whether it differed.",
    { ...flatArgs, test: flag.default(false) },
    async (session, args) => {
      await lookUp(session, "pool", args.name);
      const plan = await planPool(session, args.name, nested(args), { running: false });
      if (!args.test) await definePool(session, plan);
      return plan.define || plan.password !== undefined;
    },
  ),
  "virt.pool_start": common.start,
  "virt.pool_stop": common.stop,
  "virt.pool_build": common.act("Makes a storage pool's directory, or labels its devices.", (session, pool) =>
    session.call("poolBuild", { pool }),
  ),
  "virt.pool_refresh": common.act("Makes libvirt list a storage pool's volumes again.", (session, pool) =>
    session.call("poolRefresh", { pool }),
  ),
  "virt.pool_delete": common.act(
    "Deletes the storage of a pool that is stopped. A directory must be empty.",
    deletePool,
    async (_, args) => [poolLoss(args.name)],
  ),
  "virt.pool_undefine": common.act(
    "Removes a storage pool's definition, and the secret that was made for it.",
    undefinePool,
  ),
  "virt.pool_set_autostart": common.setAutostart,
};
