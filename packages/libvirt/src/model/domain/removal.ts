// Removing a domain with those of its files that nothing else needs.
import { type Domain, type Session, Undefine, unsupported } from "../../api/index.ts";
import { find, valueAt, type XmlElement } from "../../api/xml.ts";
import type { DomainRecord } from "../usage/refs.ts";
import { type Scan, scanHost, withDeepScan } from "../usage/scan.ts";
import { deleteFiles } from "../volume/removal.ts";
import { classifyFiles, type DomainFile, type RemovalMode, type WhyKept } from "./files.ts";
import { powerOff } from "./power.ts";
import { readDefinition } from "./read.ts";

/** 8.9.0, which brought the flag. */
const KEEPS_TPM_SINCE = 8_009_000;

export interface Removal {
  readonly scan: Scan;
  readonly record: DomainRecord;
  readonly mode: RemovalMode;
  readonly files: readonly DomainFile[];
}

/** Only reads. Undefined if the domain is gone. */
export async function planRemoval(
  session: Session,
  uuid: string,
  mode: RemovalMode,
  whyKept?: WhyKept,
): Promise<Removal | undefined> {
  const scan = await scanHost(session);
  const record = scan.records.find(({ domain }) => domain.uuid === uuid);
  return record && { scan, record, mode, files: classifyFiles(scan, record, mode, whyKept) };
}

/** Spares whatever this plan does not let go. */
export function limitedTo({ files }: Removal): WhyKept {
  return (location) => {
    const planned = files.find((file) => file.location === location);
    return planned ? planned.kept : { reason: "the plan did not name it" };
  };
}

/** Those that are deleted as volumes. The UEFI variables go with the definition. */
export function filesToDelete({ files }: Removal): string[] {
  return files.flatMap(({ location, kind, kept }) => (kept || kind === "UEFI variables" ? [] : location));
}

export function snapshotNames({ record }: Removal): string[] {
  return record.snapshots.flatMap((snapshot) => valueAt(snapshot, "name") ?? []).sort();
}

/** Cuts the power and makes a deep scan. `work` gets what is then proved, which may keep more than the plan, never less. */
export async function confirmRemoval<Result>(
  session: Session,
  plan: Removal,
  work: (confirmed: Removal) => Promise<Result>,
): Promise<Result> {
  const { record, mode } = plan;
  await powerOff(session, record.domain);
  const paths = filesToDelete(plan);
  if (paths.length === 0) return work(plan);
  return withDeepScan(session, plan.scan, paths, (scan) =>
    work({ ...plan, scan, files: classifyFiles(scan, record, mode, limitedTo(plan)) }),
  );
}

/** Removes the definition with its saved memory and snapshots. A transient domain went with its power. */
export async function undefineAll(session: Session, { record, files }: Removal): Promise<void> {
  const { domain, definition, snapshots } = record;
  const shared = files.some(({ kind, kept }) => kind === "UEFI variables" && kept);
  // Other hypervisors refuse the flags that they have no use for.
  const flags = ["kvm", "qemu"].includes(definition.attributes.type ?? "")
    ? Undefine.snapshots | Undefine.checkpoints | (shared ? Undefine.keepNvram : Undefine.nvram)
    : Number(snapshots.length > 0 && Undefine.snapshots);
  await session.find("domainUndefine", { domain, flags: flags | Undefine.managedSave });
}

/** Whether libvirt would delete its TPM's state with the definition. */
export function losesTpm(definition: XmlElement): boolean {
  const tpm = find(definition, "devices/tpm/backend")?.attributes;
  return tpm?.type === "emulator" && tpm.persistent_state !== "yes";
}

/** Removes the definition alone. libvirt refuses while the domain has saved memory, snapshots or checkpoints. */
export async function undefine(session: Session, domain: Domain): Promise<void> {
  const hasTpm = losesTpm(await readDefinition(session, domain));
  if (hasTpm && (await session.call("connectGetLibVersion", {})) < KEEPS_TPM_SINCE) {
    throw unsupported(
      `This libvirt would delete the TPM state of ${domain.name}`,
      "Give its TPM backend persistent_state='yes' first, or use virt.purge.",
    );
  }
  // Other drivers refuse the flags that they have no use for.
  const qemu = (await session.call("connectGetType", {})) === "QEMU";
  const flags = qemu ? Undefine.keepNvram | (hasTpm ? Undefine.keepTpm : 0) : 0;
  await session.call("domainUndefine", { domain, flags });
}

/** The reason, by location. */
export function keptBy({ files }: Removal): Record<string, string> {
  return Object.fromEntries(files.flatMap(({ location, kept }) => (kept ? [[location, kept.reason]] : [])));
}

/** The definition goes last: it is how a run that was cut short finds the remaining disks. */
export function removeDomain(session: Session, plan: Removal): Promise<Removal> {
  return confirmRemoval(session, plan, async (removal) => {
    await deleteFiles(session, removal.scan, filesToDelete(removal));
    await undefineAll(session, removal);
    return removal;
  });
}
