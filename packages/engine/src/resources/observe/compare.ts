// What differs between a resource and its settings.
import { isDeepStrictEqual } from "node:util";
import { type Change, type Diagnostic, isDriverError, type Resource } from "@spindrift/core";
import type { ObservedResource, ResourceApi } from "../api.ts";
import type { Lifecycle } from "../lifecycle.ts";
import type { Reference } from "../wanted/dependencies.ts";
import { fixedChanges, isWithin } from "../wanted/fixed-edits.ts";
import { safeToShow } from "../wanted/shown.ts";
import type { Wanted } from "../wanted/wanted.ts";
import { type CheckCreateOptions, checkCreate } from "./check-create.ts";
import { filesOf, type StepFiles } from "./files.ts";
import { isPending, meant, rivalProfile, survivor } from "./namesakes.ts";
import type { Comparison } from "./observation.ts";

/** The options of a plan that bear on what is compared. */
export interface CompareOptions {
  /** The keys of those to destroy and create again. */
  readonly replace?: readonly string[] | undefined;
  readonly allowPartial?: boolean | undefined;
  readonly createOnly?: boolean | undefined;
  readonly withoutDeployLogin?: boolean | undefined;
}

interface Situation extends CompareOptions, Pick<CheckCreateOptions, "planned"> {
  readonly namesakes: readonly ObservedResource[];
  readonly mayCreate: boolean;
  /** Added to. */
  readonly warnings: Diagnostic[];
}

/** Checks the create of a resource that is missing or unfinished, and compares one that exists. */
export async function compareWanted(
  api: ResourceApi,
  lifecycle: Lifecycle,
  wanted: Wanted,
  { namesakes, mayCreate, warnings, replace, createOnly, withoutDeployLogin, planned }: Situation,
): Promise<Comparison> {
  const replacing = replace?.includes(wanted.key) === true;
  const own = meant(namesakes, replacing);
  const observed = survivor(own);
  const creating = mayCreate && (own.length === 0 || replacing);
  const rival = observed?.elsewhere ? await rivalProfile(api, observed.resource, wanted) : undefined;
  let files: StepFiles | undefined;
  if (creating || (observed && isPending(observed))) {
    const options = { predecessor: observed?.resource, finishing: !creating, withoutDeployLogin, planned };
    const check = await checkCreate(api, lifecycle, wanted, options);
    warnings.push(...check.warnings);
    if (check.refusal) return { changes: [], refusal: check.refusal, rivalProfile: rival };
    files = await filesOf(api, lifecycle, wanted, !creating);
  }

  if (observed?.elsewhere) return { changes: [], rivalProfile: rival, files };
  if (!observed || isPending(observed) || createOnly) return { changes: [], files };
  const { session, keys, connection } = api;
  const found = await differences(api, observed.resource, wanted, planned).catch((error: unknown) => {
    // A driver may refuse a change in place, which is no reason to refuse the way round it.
    if (!replacing || !isDriverError(error, "fatal", "unsupported")) throw error;
    connection.log.info(`What differs on ${wanted.name} is not shown: ${session.explain(error)}`);
    return [];
  });
  const shown = found.map((change) => ({
    ...change,
    from: safeToShow(session, keys, change.field, change.from),
    to: safeToShow(session, keys, change.field, change.to),
  }));
  const made = observed.ownership.mark?.made;
  if (!made) return { changes: shown, files };
  const edits = await fixedChanges(api, wanted, { resource: observed.resource, made, found });
  warnings.push(...edits.warnings);
  return { changes: [...shown, ...edits.changes], files };
}

/** What the driver finds, but for the fields that the user has it ignore. */
export async function differences(
  api: ResourceApi,
  resource: Resource,
  { spec, ignored }: Wanted,
  planned?: readonly Reference[],
): Promise<Change[]> {
  const { fields, specWithout } = ignored;
  const found = await api.diff(resource, { spec, ignored: fields, planned });
  const changes = found.filter(({ field }) => !fields.some((key) => isWithin(field, key)));
  if (changes.length === 0 || specWithout === undefined) return changes;
  // A key may show under another field, as `disk_size` does under `scsi0.size`. What it has no part in is found anyway.
  const anyway = await api.diff(resource, { spec: specWithout, ignored: fields, planned });
  return changes.filter((change) =>
    anyway.some(({ field, to }) => field === change.field && isDeepStrictEqual(to, change.to)),
  );
}
