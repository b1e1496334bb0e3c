// Going back to a snapshot writes to the domain's disks, and so does deleting an external one, which merges it.
import { DriverError } from "@spindrift/core";
import { DomainXml, type Snapshot, SnapshotCreate } from "../../api/rpc/index.ts";
import { find, findAll, parseXml, serializeXml, type XmlElement } from "../../api/xml.ts";
import type { Hypervisor } from "../../functions/define.ts";
import { locate } from "../pool/read.ts";
import { definitionsIn, isPrivate, stepsOf } from "../usage/refs.ts";
import { chainOf, lookCloser, type Survey, surveyHost } from "../usage/scan.ts";
import { describeUses, usesOf } from "../usage/uses.ts";
import { readDefinition } from "./power.ts";
import { carryStored } from "./replace.ts";

interface Subject {
  readonly snapshot: Snapshot;
  readonly xml: XmlElement;
  readonly current: boolean;
}

function requireSoleUse(survey: Survey, { domain, name }: Snapshot, files: readonly string[]): void {
  const own = survey.claims.filter(({ record }) => record.domain.uuid === domain.uuid);
  const layers = chainOf(
    survey,
    own.flatMap((claim) => claim.layers),
  );
  for (const file of files) {
    const uses = usesOf(survey, file, {
      claim: (claim) => !own.includes(claim),
      overlay: (path) => !layers.includes(path),
    });
    const reason = describeUses(survey, uses)?.reason;
    if (!reason) continue;
    throw new DriverError(
      "fatal",
      `The snapshot ${name} of ${domain.name} would write to ${file}, which is ${reason}`,
      {
        hint: "Remove that first, or make it stand alone with qemu-img rebase.",
      },
    );
  }
}

function confirmSoleUse(
  hypervisor: Hypervisor,
  survey: Survey,
  snapshot: Snapshot,
  files: readonly string[],
): Promise<void> {
  return lookCloser(hypervisor, survey, files, async (closer) => requireSoleUse(closer, snapshot, files));
}

/** Only reads. Throws if something else is known to need a disk that the revert would change. */
export async function checkRevert(
  hypervisor: Hypervisor,
  { snapshot, xml }: Subject,
): Promise<[Survey, string[]]> {
  const survey = await surveyHost(hypervisor);
  const drives = findAll(xml, "domain/devices/disk").filter(isPrivate);
  const files = drives.flatMap((drive) => locate(find(drive, "source"), survey.pools) ?? []);
  requireSoleUse(survey, snapshot, files);
  return [survey, files];
}

/** A snapshot holds the definition too. It is given today's mark first, so that no revert ever lifts a protection. */
export async function revert(hypervisor: Hypervisor, subject: Subject): Promise<void> {
  const { host } = hypervisor;
  const { snapshot, current } = subject;
  const { domain } = snapshot;
  const [survey, files] = await checkRevert(hypervisor, subject);
  await confirmSoleUse(hypervisor, survey, snapshot, files);
  const definition = await readDefinition(host, domain, hypervisor);
  const xml = parseXml(await hypervisor.call("snapshotGetXml", { snapshot, flags: DomainXml.secrets }));
  if (definitionsIn(xml).filter((held) => carryStored(definition, held)).length > 0) {
    const flags = SnapshotCreate.redefine | (current ? SnapshotCreate.current : 0);
    await hypervisor.call("snapshotCreateXml", { domain, xml: serializeXml(xml), flags });
  }
  await host.slowCall("snapshotRevert", { snapshot }, hypervisor);
}

export async function deleteSnapshot(hypervisor: Hypervisor, { snapshot, xml }: Subject): Promise<void> {
  if (find(xml, "disks/disk/source")) {
    const survey = await surveyHost(hypervisor);
    const files = stepsOf(xml, survey.pools).flatMap(({ base, overlay }) => [base, overlay]);
    await confirmSoleUse(hypervisor, survey, snapshot, files);
  }
  await hypervisor.host.slowCall("snapshotDelete", { snapshot }, hypervisor);
}
