// Whether a create can work, asked when planning and again before a replacement destroys anything.
import { type Diagnostic, type Finding, formatPosition, type Machine } from "@spindrift/core";
import { deployContext, type Session } from "../../runtime/session.ts";
import { maskDiagnostic } from "../../runtime/settings/diagnostics.ts";
import { usable } from "../../runtime/settings/unusable.ts";
import type { Fleet } from "../api.ts";
import type { PlanOptions } from "../plan/plan.ts";
import type { Wanted } from "../wanted/wanted.ts";

export interface Proof {
  /** Why it would fail. */
  readonly refusal: string | undefined;
  readonly warnings: readonly Diagnostic[];
}

interface Circumstances extends Pick<PlanOptions, "withoutDeployLogin"> {
  readonly predecessor?: Machine | undefined;
  /** Asks only about the deploy, for a machine that exists already. */
  readonly finishing?: boolean;
}

export async function proveCreate(
  session: Session,
  fleet: Fleet,
  { name, spec, config, deploy, values }: Wanted,
  { predecessor, finishing, withoutDeployLogin }: Circumstances,
): Promise<Proof> {
  const findings: Finding[] = [];
  if (!finishing)
    findings.push(...(await fleet.check({ name, spec, replacing: predecessor !== undefined, predecessor })));
  if (deploy && session.deployer)
    findings.push(
      ...(await session.deployer.check(deployContext(session, name), {
        name,
        settings: usable(values),
        withoutLogin: withoutDeployLogin,
      })),
    );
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
