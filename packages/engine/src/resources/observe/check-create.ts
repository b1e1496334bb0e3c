// Whether a create can work, asked when planning and again before a replacement destroys anything.
import { type Diagnostic, formatPosition, type Resource } from "@spindrift/core";
import { maskDiagnostic } from "../../runtime/settings/diagnostics.ts";
import type { ResourceApi } from "../api.ts";
import type { Lifecycle } from "../lifecycle.ts";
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
  /** The settings that name something which the same plan has yet to create. The driver cannot find that. */
  readonly awaited?: readonly string[] | undefined;
}

export async function checkCreate(
  api: ResourceApi,
  lifecycle: Lifecycle,
  wanted: Wanted,
  { predecessor, finishing, withoutDeployLogin, awaited = [] }: CheckCreateOptions,
): Promise<CreateCheck> {
  const { session } = api;
  const { name, spec, config } = wanted;
  const own = finishing
    ? []
    : await api.check({ name, spec, replacing: predecessor !== undefined, predecessor });
  const findings = [
    ...own.filter(({ key = "" }) => !awaited.some((setting) => isWithin(key, setting))),
    ...((await lifecycle.check?.(session, wanted, withoutDeployLogin)) ?? []),
  ];
  const placed = findings.map((finding) =>
    maskDiagnostic(session.masker, {
      ...finding,
      at: (finding.key && config.settings.origin(finding.key.split("."))) || config.at,
    }),
  );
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
