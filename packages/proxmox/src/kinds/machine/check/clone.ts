// Whether the source can be cloned into what is declared.
import type { Finding } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { ifAnswered } from "../../../api/optional.ts";
import * as wire from "../../../api/wire.ts";
import { error, warning } from "../../../create/findings.ts";
import { formatSize, resizes } from "../../../model/disks.ts";
import { guestPath } from "../../../model/guests.ts";
import { parseProperties } from "../../../model/properties.ts";
import { isLocal, type Source } from "../../../model/sources.ts";
import { isDiskSlot, volumeIn, volumesOf } from "../../../model/volumes.ts";
import { edits } from "../shared/edits.ts";
import { newEfiDisk } from "../shared/efi.ts";
import type { Draft } from "../shared/preview.ts";
import { declaredConfig } from "../spec.ts";

export async function checkClone(client: Client, draft: Draft, source: Source): Promise<Finding[]> {
  const { spec, node, signal } = draft;
  const { vmid, type, config } = source;
  const found: Finding[] = [];
  if (spec.technology && spec.technology !== type) {
    found.push(error("technology", `Guest ${vmid} is ${type}, so its clone cannot be ${spec.technology}`));
  }
  if (spec.clone?.full === false) {
    if (config.template !== "1") {
      found.push(
        error(
          "clone_full",
          `Guest ${vmid} is not a template, so it cannot have a linked clone`,
          "Make a full clone.",
        ),
      );
    } else if (node && node !== source.node && (await isLocal(client, source, signal))) {
      const message = `Template ${vmid} is on storage local to ${source.node}, so a linked clone cannot run on ${node}`;
      found.push(error("clone_full", message, "Make a full clone, or keep the template on shared storage."));
    }
  }
  if (config.protection === "1" && spec.parameters.protection === undefined) {
    found.push(
      warning(
        "clone_from",
        `The clone will inherit the protection of ${vmid}, which blocks a destroy`,
        "Set `protection` to true or false.",
      ),
    );
  }
  const declared = declaredConfig(spec, type);
  for (const { slot, from, to } of resizes(config, declared, spec.diskSizes)) {
    const key = slot in declared ? slot : "disk_size";
    if (from === undefined && !(slot in declared))
      found.push(error(key, `Guest ${vmid} has no ${slot} disk to grow`));
    if (from !== undefined && from > to) {
      found.push(
        error(key, `${slot} of ${vmid} has ${formatSize(from)}, and cannot shrink to ${formatSize(to)}`),
      );
    }
  }
  return [
    ...found,
    ...checkInheritance(draft, source),
    ...(draft.replacing ? await checkState(client, draft, source) : []),
  ];
}

/** What the clone inherits, and the finish could not then make as declared. */
function checkInheritance({ spec, written }: Draft, source: Source): Finding[] {
  const { vmid, type, config } = source;
  const found: Finding[] = [];
  for (const { field, needs } of edits({ ...source, notes: { text: "", stamp: undefined } }, spec)) {
    if (needs !== "replace" || (field === "efidisk0" && newEfiDisk(source, spec))) continue;
    if (isDiskSlot(field)) {
      const message = `\`${field}\` takes the place of the disk that the clone inherits from ${vmid}, or changes its layout`;
      found.push(error(field, message, "Use a free slot, or another source."));
    } else found.push(error(field, `A clone of ${vmid} keeps its \`${field}\``, "Use another source."));
  }
  for (const [slot, value] of Object.entries(declaredConfig(spec, type))) {
    if (!parseProperties(slot, value).has("import-from") || volumeIn(slot, config[slot])?.use !== "disk")
      continue;
    const message = `The clone inherits \`${slot}\` from ${vmid}, so nothing would be imported there`;
    found.push(error(slot, message, "Use a free slot, or remove `import-from`."));
  }
  const [drive, second] = volumesOf({ ...config, ...written }).filter(({ use }) => use === "cloud-init");
  if (drive && second) {
    const [inherited, added] = second.slot in written ? [drive, second] : [second, drive];
    found.push(
      error(
        added.slot,
        `Guest ${vmid} has its cloud-init drive in ${inherited.slot}, and there can be only one`,
        "Remove this one.",
      ),
    );
  }
  const path = volumesOf(config).find(({ storage, use }) => !storage && use !== "ISO image");
  if (path)
    found.push(
      error(
        "clone_from",
        `Guest ${vmid} cannot be cloned, since its ${path.slot} is a path on the host`,
        "Use another source.",
      ),
    );
  const mount = Object.keys(written).find(isDiskSlot);
  if (type === "lxc" && config.protection === "1" && mount) {
    const message = `The clone inherits the protection of ${vmid}, under which \`${mount}\` cannot be set`;
    found.push(error(mount, message, "Switch it off on the source."));
  }
  return found;
}

/** What may pass by itself, and so is reason only to keep an old machine. */
async function checkState(
  client: Client,
  { spec, predecessor, signal }: Draft,
  source: Source,
): Promise<Finding[]> {
  const { vmid, type, config } = source;
  if (String(vmid) === predecessor?.id)
    return [error("clone_from", `Guest ${vmid} cannot be replaced by a clone of itself`, "Use a template.")];
  // Each clone of a container holds a `disk` lock on it for a while, and the create waits for that.
  if (config.lock && config.lock !== "disk")
    return [error("clone_from", `Guest ${vmid} is locked (${config.lock})`, "Try again when it is free.")];
  if (config.template === "1" || spec.clone?.snapname || (type === "qemu" && !config.tpmstate0)) return [];
  const path = guestPath(source, "status", "current");
  const live = await ifAnswered(client, signal, client.shared(path, wire.status, signal));
  if (live?.status !== "running") return [];
  return [
    error(
      "clone_from",
      `Guest ${vmid} cannot be cloned while it is running`,
      "Stop it, or clone a snapshot.",
    ),
  ];
}
