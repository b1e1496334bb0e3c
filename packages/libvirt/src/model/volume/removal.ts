// Deleting a volume, or writing over one, that the user has named.
import { DriverError, type Loss } from "@spindrift/core";
import type { Volume } from "../../api/rpc/index.ts";
import type { Hypervisor } from "../../functions/define.ts";
import { runningPool, tidyPath } from "../pool/read.ts";
import { volumeLosses } from "../usage/losses.ts";
import { hasGuest, isPrivate } from "../usage/refs.ts";
import { deleteFiles, lookCloser, type Survey, surveyHost } from "../usage/scan.ts";
import { describeUses, findNeeds, usesOf } from "../usage/uses.ts";

interface Named {
  readonly pool: string;
  readonly volume: string;
}

async function requireVolume(
  hypervisor: Hypervisor,
  named: Named,
): Promise<{ volume: Volume; path: string }> {
  const pool = await runningPool(hypervisor, named.pool);
  const volume = await hypervisor.call("volumeLookupByName", { pool, name: named.volume });
  return { volume, path: tidyPath(await hypervisor.call("volumeGetPath", { volume })) };
}

export async function namedVolumeLosses(hypervisor: Hypervisor, named: Named): Promise<Loss[]> {
  const found = await requireVolume(hypervisor, named);
  return volumeLosses(await surveyHost(hypervisor), found);
}

/** Throws if `why` finds a reason, first by reading alone and then on a closer look. Otherwise runs `work`. */
async function unless(
  hypervisor: Hypervisor,
  named: Named,
  why: (survey: Survey, path: string) => string | undefined,
  work: (survey: Survey, path: string) => Promise<void>,
): Promise<Volume> {
  const { volume, path } = await requireVolume(hypervisor, named);
  function check(survey: Survey): void {
    const reason = why(survey, path);
    if (!reason) return;
    throw new DriverError("fatal", `The volume ${named.pool}/${named.volume} is left as it is: ${reason}`, {
      hint: "Remove what needs it, or make an overlay stand alone with qemu-img rebase.",
    });
  }
  const survey = await surveyHost(hypervisor);
  check(survey);
  await lookCloser(hypervisor, survey, [path], (closer) => {
    check(closer);
    return work(closer, path);
  });
  return volume;
}

function whyBacking(survey: Survey, path: string): string | undefined {
  const { overlays, claims } = usesOf(survey, path);
  if (overlays.length === 0) return undefined;
  const users = describeUses(survey, { claims, overlays: [], alias: undefined });
  const paths = overlays.map((overlay) => overlay.path).join(", ");
  return `it is the backing store of ${paths}${users ? `, and ${users.reason}` : ""}`;
}

/** As in Salt, the disk of one domain that is off is the user's to delete by name. Anything more is not. */
export async function removeVolume(hypervisor: Hypervisor, named: Named): Promise<void> {
  function why(survey: Survey, path: string): string | undefined {
    const owner = survey.claims.find(
      ({ top, current, record }) => top === path && current && !hasGuest(record),
    );
    const need = findNeeds(survey, [path], owner?.record.domain.uuid).get(path);
    return need && (whyBacking(survey, path) ?? need.reason);
  }
  await unless(hypervisor, named, why, (survey, path) => deleteFiles(hypervisor, survey, [path]));
}

/** The volume, if writing over it would spoil no overlay and no guest's open disk. */
export function requireWritable(hypervisor: Hypervisor, named: Named): Promise<Volume> {
  function why(survey: Survey, path: string): string | undefined {
    const uses = usesOf(survey, path, {
      claim: ({ top, drive, current, record }) =>
        drive !== undefined && current && (top !== path || (hasGuest(record) && isPrivate(drive))),
    });
    return whyBacking(survey, path) ?? describeUses(survey, uses)?.reason;
  }
  return unless(hypervisor, named, why, async () => undefined);
}
