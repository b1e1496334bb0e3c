import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import driver from "@spindrift/azure";
import { startAzureSim } from "@spindrift/azure-sim";
import type { JsonObject } from "@spindrift/core";
import { createAuthority } from "@spindrift/lab/certificates";
import { leapingClock } from "../clock.ts";
import { startHttpTap } from "../http-tap.ts";
import type { Kind, Site, Tap } from "../site.ts";

export async function startSite(): Promise<Site> {
  const clock = leapingClock();
  const sim = await startAzureSim({ clock: { ...clock, speed: 0 }, operationsFile: false });
  const authority = await createAuthority();
  const certificate = await authority.issue();
  const folder = mkdtempSync(join(tmpdir(), "campaign-azure-"));
  const ca_file = join(folder, "ca.pem");
  writeFileSync(ca_file, authority.ca);

  const resources = (): { id: string }[] => tables().flatMap((table): { id: string }[] => table.all());
  function tables(): { all(): { id: string }[]; delete(id: string): void }[] {
    const { vms, extensions, disks, interfaces, addresses } = sim.world;
    return [vms, extensions, disks, interfaces, addresses];
  }
  sim.addVm("web10", { publicIp: true, dataDisks: 1 });
  sim.addDisk("web1-backup");
  const theirs = new Set(resources().map(({ id }) => id));
  const isOurs = ({ id }: { id: string }): boolean => !theirs.has(id);

  const kind = (keys: JsonObject, disks: number, addresses: number): Kind => ({
    made: {
      keys: { ...sim.profile, ...keys },
      traits: { running: true, size: "Standard_B1s", role: "", disks, addresses },
    },
    changed: {
      keys: { size: "Standard_D2s_v5", tags: { role: "db" } },
      traits: { size: "Standard_D2s_v5", role: "db" },
    },
  });

  const tap = (): Promise<Tap> =>
    startHttpTap({
      upstream: sim.url,
      tls: { ca: sim.ca, certificate },
      clock,
      provider: (url) => ({ ...sim.provider, resource_manager_url: url, authority_url: url, ca_file }),
      describe: (method, path) => ({
        label: `${method} ${path.replace(/^.*\/providers\/|\?.*$/g, "")}`,
        writes: method !== "GET" && !path.endsWith("/token"),
      }),
      throttled: {
        status: 429,
        headers: { "retry-after": "5", "content-type": "application/json" },
        body: JSON.stringify({ error: { code: "TooManyRequests", message: "Try again later." } }),
      },
      expire: () => void sim.identity.expireTokens(),
    });
  const taps = [await tap(), await tap()] as const;

  async function removeOurs(): Promise<void> {
    for (const table of tables()) for (const { id } of table.all().filter(isOurs)) table.delete(id);
  }

  return {
    driver,
    clock,
    taps,
    kinds: [
      kind({ iface_name: "{name}-nic", allocate_public_ip: true, volumes: [{ disk_size_gb: 8 }] }, 2, 1),
      kind({ allocate_public_ip: true }, 1, 1),
      kind({}, 1, 0),
    ],
    async reset() {
      clock.advance(3_600_000);
      await removeOurs();
      sim.world.operations.clear();
      sim.requests.length = 0;
    },
    async records() {
      const { world } = sim;
      return {
        machines: world.vms
          .all()
          .filter(isOurs)
          .map((vm) => ({
            name: vm.id.split("/").at(-1) ?? "",
            mark: JSON.stringify(vm.body.tags),
            traits: {
              running: vm.power === "running",
              size: vm.body.properties.hardwareProfile.vmSize,
              role: vm.body.tags?.role ?? "",
              disks: world.disks.all().filter(({ id }) => world.vmUsing(id) === vm).length,
              addresses: world.addresses
                .all()
                .filter(({ id }) => world.vmUsing(world.interfaceUsing(id)?.id ?? "") === vm).length,
            },
          })),
        orphans: world.orphans().filter((id) => isOurs({ id })),
        others: JSON.stringify(resources().filter((resource) => !isOurs(resource))),
      };
    },
    // The trials that use this have one machine.
    deleteByHand: removeOurs,
    async close() {
      await Promise.all([sim, ...taps].map((server) => server.close()));
      rmSync(folder, { recursive: true });
    },
  };
}
