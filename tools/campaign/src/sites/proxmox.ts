import { createAuthority } from "@spindrift/lab/certificates";
import driver from "@spindrift/proxmox";
import { startProxmoxSim, TEMPLATES } from "@spindrift/proxmox-sim";
import { leapingClock } from "../clock.ts";
import { startHttpTap } from "../http-tap.ts";
import { type Kind, type Site, type Tap, THEIR_MARK } from "../site.ts";

const CLONE = { clone: true, clone_from: TEMPLATES.qemu };
const CONTAINER = { technology: "lxc", host: "pve1", image: TEMPLATES.ostemplate, storage: "local-lvm" };

const kind = (keys: Kind["made"]["keys"], disks: number): Kind => ({
  made: {
    keys: { ...keys, pool: "staging", cores: 2, memory: 1024 },
    traits: { running: true, locked: false, cores: "2", memory: "1024", disks },
  },
  changed: { keys: { cores: 3, memory: 3072 }, traits: { cores: "3", memory: "3072" } },
});

export async function startSite(): Promise<Site> {
  // The server's own waits, such as the pause before a 401, need a clock that moves by itself.
  const sim = await startProxmoxSim({ speed: 20, schemaPath: false });
  const clock = leapingClock({ onAdvance: sim.clock.advance });
  const certificate = await (await createAuthority()).issue();
  sim.addGuest({ name: "web10", node: "pve2" });
  sim.addGuest({ name: "web", type: "lxc", status: "stopped" });
  for (const pool of ["prod", "staging"]) sim.addPool(pool);
  const description = `[spindrift-v1 vmid=500 birth=0a mark=${THEIR_MARK}]`;
  sim.addGuest({ vmid: 500, name: "web1", pool: "prod", config: { description, scsi1: "shared:1" } });
  const theirVolume = "shared:vm-500-disk-1";
  const theirs = new Set(sim.guests({ templates: true }).map(({ vmid }) => vmid));
  const ours = (): ReturnType<typeof sim.guests> => sim.guests().filter(({ vmid }) => !theirs.has(vmid));

  const tap = (): Promise<Tap> =>
    startHttpTap({
      upstream: sim.url,
      tls: { ca: sim.ca, certificate },
      clock,
      provider: (url) => ({
        url,
        user: sim.user,
        password: sim.password,
        fingerprint: certificate.fingerprint,
      }),
      describe: (method, path) => ({
        label: `${method} ${path}`,
        writes: method !== "GET" && !path.endsWith("/access/ticket"),
      }),
      throttled: { status: 429, headers: { "retry-after": "2" }, body: "Too Many Requests" },
      expire: () => void sim.faults.expireTickets(),
    });
  const taps = [await tap(), await tap()] as const;

  return {
    driver,
    clock,
    taps,
    kinds: [kind({ ...CLONE, host: "pve1", scsi1: "shared:4" }, 2), kind(CONTAINER, 1), kind(CLONE, 1)],
    elsewhere: { pool: "prod" },
    async entangle(name) {
      const guest = ours().find(({ config }) => (config.name ?? config.hostname) === name);
      if (!guest) throw new Error(`There is no guest ${name}`);
      if (guest.type === "qemu") guest.config.sata0 = `${theirVolume},shared=1,size=1G`;
      guest.snapshots.push({
        name: "nightly",
        description: "",
        time: 0,
        withMemory: false,
        config: { ...guest.config },
      });
      return [theirVolume];
    },
    async reset() {
      clock.advance(60_000);
      for (const { vmid } of ours()) sim.faults.deleteGuest(vmid);
      clock.advance(310_000);
      sim.clearRequests();
    },
    records: async () => ({
      assets: [
        ...sim.guests({ templates: true }).map(({ vmid, config }) => ({
          key: `${vmid} ${/birth=(\w+)/.exec(config.description ?? "")?.[1]}`,
          ids: [String(vmid)],
        })),
        ...sim.volumes().map(({ volid }) => ({ key: volid, ids: [volid] })),
      ],
      machines: ours().map(({ vmid, status, config }) => ({
        name: config.name ?? config.hostname ?? String(vmid),
        mark: decodeURIComponent(config.description ?? ""),
        traits: {
          running: status === "running",
          locked: config.lock !== undefined,
          cores: config.cores ?? "",
          memory: config.memory ?? "",
          disks: Object.keys(config).filter((key) => /^(scsi\d+|rootfs)$/.test(key)).length,
        },
      })),
      orphans: ours().flatMap(({ config }) =>
        Object.entries(config).flatMap(([key, volume]) => (key.startsWith("unused") ? [volume] : [])),
      ),
      others: JSON.stringify(
        sim
          .guests({ templates: true })
          .filter(({ vmid }) => theirs.has(vmid))
          .map(({ vmid, node, status, boots, config, pending }) => [
            vmid,
            node,
            status,
            boots,
            config,
            pending,
          ]),
      ),
    }),
    deleteByHand: async (name) => sim.faults.deleteGuest(sim.guest(name)?.vmid ?? 0),
    takeDown: () => sim.faults.nodeOffline("pve1"),
    async close() {
      await Promise.all([sim, ...taps].map((server) => server.close()));
    },
  };
}
