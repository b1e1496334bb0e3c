import { DriverError } from "@spindrift/core";
import { namesOf } from "../../aliases.ts";
import type { Hypervisor } from "../hypervisor.ts";
import { listDomainFiles, listPools, listVolumes, runningPool } from "./catalogue.ts";
import { refresh, revealLayers, withDirectories } from "./directories.ts";

/** A disk is the user's to delete by name, but not a backing file: that ruins volumes that were not named. */
export function removeVolume(hypervisor: Hypervisor, poolName: string, name: string): Promise<void> {
  return withDirectories(hypervisor, async (directories) => {
    const pool = await runningPool(hypervisor, poolName);
    const volume = await hypervisor.call("volumeLookupByName", { pool, name });
    await refresh(hypervisor, pool);
    const domains = await listDomainFiles(hypervisor, await listPools(hypervisor));
    await revealLayers(hypervisor, directories, domains);
    const all = await listVolumes(hypervisor, await listPools(hypervisor));
    const facts = all.find((each) => each.volume.pool === poolName && each.volume.name === name);
    // The refresh drops a volume whose file was deleted by hand.
    if (!facts) return;
    const names = namesOf(facts, all);
    const overlays = all.filter(({ backing }) => backing && names.includes(backing.path));
    if (overlays.length > 0) {
      const paths = overlays.map(({ path }) => path).join(", ");
      throw new DriverError("fatal", `The volume ${poolName}/${name} is the backing store of ${paths}`, {
        hint: "Delete those first, or make them stand alone with qemu-img rebase.",
      });
    }
    await hypervisor.call("volumeDelete", { volume });
  });
}
