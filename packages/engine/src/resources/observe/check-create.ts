// Whether a create can work, asked when planning and again before a replacement destroys anything.
import { type Diagnostic, type Finding, formatPosition, type Resource } from "@spindrift/core";
import { maskDiagnostic, placedIn } from "../../runtime/settings/diagnostics.ts";
import type { ResourceApi } from "../api.ts";
import type { Lifecycle } from "../lifecycle.ts";
import { namesIn, type Reference } from "../wanted/dependencies.ts";
import { isWithin } from "../wanted/fixed-edits.ts";
import type { Wanted } from "../wanted/wanted.ts";

interface CreateCheck {
  /** Why it would fail. */
  readonly refusal: string | undefined;
  readonly warnings: readonly Diagnostic[];
}

export interface CheckCreateOptions {
  readonly predecessor?: Resource | undefined;
  /** Leaves the driver out, for a resource that exists already. */
  readonly finishing?: boolean;
  readonly withoutDeployLogin?: boolean | undefined;
  /** What its settings name and the same plan has yet to create. The driver cannot find those. */
  readonly planned?: readonly Reference[] | undefined;
}

export async function checkCreate(
  api: ResourceApi,
  lifecycle: Lifecycle,
  wanted: Wanted,
  { predecessor, finishing, withoutDeployLogin, planned = [] }: CheckCreateOptions,
): Promise<CreateCheck> {
  const { session } = api;
  const { name, spec, config } = wanted;
  const own = finishing
    ? []
    : await api.check({ name, spec, replacing: predecessor !== undefined, predecessor, planned });
  const findings = [
    ...own.filter((finding) => !isAboutPlanned(finding, wanted, planned)),
    ...((await lifecycle.check?.(session, wanted, withoutDeployLogin)) ?? []),
  ];
  const placed = findings.map((finding) => maskDiagnostic(session.masker, placedIn(config, finding)));
  const refusals = placed
    .filter(({ severity }) => severity === "error")
    .map(
      ({ message, hint, at = config.at }) =>
        `${message.replace(/\.$/, "")} (${formatPosition(at)})${hint ? `. ${hint}` : ""}`,
    );
  return {
    refusal: refusals.join("\n") || undefined,
    warnings: placed.filter(({ severity }) => severity === "warning"),
  };
}

/** Where a setting names several resources, only the message says which of them a finding is about. */
function isAboutPlanned(
  { key = "", message }: Finding,
  wanted: Wanted,
  planned: readonly Reference[],
): boolean {
  const coming = planned.filter(({ setting }) => isWithin(key, setting));
  if (coming.length === 0) return false;
  const names = new Set(namesIn(wanted).flatMap(({ setting, name }) => (isWithin(key, setting) ? name : [])));
  return names.size <= coming.length || coming.some(({ name }) => message.includes(name));
}
