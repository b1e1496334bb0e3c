// What virt.absent, virt.purge and virt.undefine do.
import { DriverError, type JsonObject } from "@spindrift/core";
import { type Domain, Undefine } from "../../api/rpc/index.ts";
import { find } from "../../api/xml.ts";
import type { Hypervisor } from "../../functions/define.ts";
import { deleteFiles } from "../usage/scan.ts";
import { readDefinition } from "./power.ts";
import { confirmRemoval, doomedFiles, type Removal, snapshotNames, undefineWhole } from "./removal.ts";

/** 8.9.0, which brought the flag. */
const KEEPS_TPM_SINCE = 8_009_000;

/** Removes the definition alone. libvirt refuses while the domain has saved memory, snapshots or checkpoints. */
export async function undefine(hypervisor: Hypervisor, domain: Domain): Promise<void> {
  const definition = await readDefinition(hypervisor.host, domain, hypervisor);
  const tpm = find(definition, "devices/tpm/backend")?.attributes;
  const hasTpm = tpm?.type === "emulator" && tpm.persistent_state !== "yes";
  if (hasTpm && (await hypervisor.call("connectGetLibVersion", {})) < KEEPS_TPM_SINCE) {
    throw new DriverError("unsupported", `This libvirt would delete the TPM state of ${domain.name}`, {
      hint: "Give its TPM backend persistent_state='yes' first, or use virt.purge.",
    });
  }
  // Other drivers refuse the flags that they have no use for.
  const qemu = (await hypervisor.call("connectGetType", {})) === "QEMU";
  const flags = qemu ? Undefine.keepNvram | (hasTpm ? Undefine.keepTpm : 0) : 0;
  await hypervisor.call("domainUndefine", { domain, flags });
}

/** The reason, by location. */
export function keptBy({ holdings }: Removal): Record<string, string> {
  return Object.fromEntries(
    holdings.flatMap(({ location, need }) => (need ? [[location, need.reason]] : [])),
  );
}

export function describeRemoval(removal: Removal): JsonObject {
  const { domain, hibernated } = removal.record;
  const snapshots = snapshotNames(removal);
  return {
    [domain.name]: {
      stopped: domain.id >= 0,
      undefined: true,
      deleted: removal.holdings.flatMap(({ location, need }) => (need ? [] : location)),
      kept: keptBy(removal),
      ...(snapshots.length > 0 && { deleted_snapshots: snapshots }),
      ...(hibernated && { deleted_saved_memory: true }),
    },
  };
}

/** The definition goes last: it is how a run that was cut short finds the remaining disks. */
export function removeDomain(hypervisor: Hypervisor, plan: Removal): Promise<Removal> {
  return confirmRemoval(hypervisor, plan, async (removal) => {
    await deleteFiles(hypervisor, removal.survey, doomedFiles(removal));
    await undefineWhole(hypervisor, removal);
    return removal;
  });
}
