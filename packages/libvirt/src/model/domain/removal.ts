// Removing a domain with those of its files that nothing else needs. A destroy and the virt states share this.

import { ifPresent, Undefine } from "../../api/rpc/index.ts";
import type { Session } from "../../api/session.ts";
import { valueAt } from "../../api/xml.ts";
import type { DomainRecord } from "../usage/refs.ts";
import { lookCloser, type Survey, surveyHost } from "../usage/scan.ts";
import type { Need } from "../usage/uses.ts";
import { type Holding, type Reach, sortHoldings } from "./files.ts";
import { powerOff } from "./power.ts";

export interface Removal {
  readonly survey: Survey;
  readonly record: DomainRecord;
  readonly reach: Reach;
  readonly holdings: readonly Holding[];
}

type Spared = (location: string) => Need | undefined;

/** Only reads. Undefined if the domain is gone. */
export async function planRemoval(
  session: Session,
  uuid: string,
  reach: Reach,
  spared?: Spared,
): Promise<Removal | undefined> {
  const survey = await surveyHost(session);
  const record = survey.records.find(({ domain }) => domain.uuid === uuid);
  return record && { survey, record, reach, holdings: sortHoldings(survey, record, reach, spared) };
}

/** Spares whatever this plan does not let go. */
export function heldTo({ holdings }: Removal): Spared {
  return (location) => {
    const planned = holdings.find((holding) => holding.location === location);
    return planned ? planned.need : { reason: "the plan did not name it" };
  };
}

/** Those that are deleted as volumes. The UEFI variables go with the definition. */
export function doomedFiles({ holdings }: Removal): string[] {
  return holdings.flatMap(({ location, kind, need }) => (need || kind === "UEFI variables" ? [] : location));
}

export function snapshotNames({ record }: Removal): string[] {
  return record.snapshots.flatMap((snapshot) => valueAt(snapshot, "name") ?? []).sort();
}

/** Cuts the power and looks closer. `work` gets what is then proved, which may keep more than the plan, never less. */
export async function confirmRemoval<Result>(
  session: Session,
  plan: Removal,
  work: (confirmed: Removal) => Promise<Result>,
): Promise<Result> {
  const { record, reach } = plan;
  await powerOff(session.host, record.domain, session);
  const files = doomedFiles(plan);
  if (files.length === 0) return work(plan);
  return lookCloser(session, plan.survey, files, (survey) =>
    work({ ...plan, survey, holdings: sortHoldings(survey, record, reach, heldTo(plan)) }),
  );
}

/** Removes the definition with its saved memory and snapshots. A transient domain went with its power. */
export async function undefineWhole(session: Session, { record, holdings }: Removal): Promise<void> {
  const { domain, definition, snapshots } = record;
  const shared = holdings.some(({ kind, need }) => kind === "UEFI variables" && need);
  // Other hypervisors refuse the flags that they have no use for.
  const flags = ["kvm", "qemu"].includes(definition.attributes.type ?? "")
    ? Undefine.snapshots | Undefine.checkpoints | (shared ? Undefine.keepNvram : Undefine.nvram)
    : Number(snapshots.length > 0 && Undefine.snapshots);
  await ifPresent(session.call("domainUndefine", { domain, flags: flags | Undefine.managedSave }));
}
