import { type CheckRequest, type Finding, isDriverError } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import { type Client, fatal, openSession, type Session } from "../../api/index.ts";
import { verifyReplacement } from "./check/replacement.ts";
import { checkName, planMachine } from "./shared/plan.ts";
import type { Spec } from "./spec.ts";

/** Throws what would refuse the create. Nothing is remembered for a replacement, which is asked about twice. */
async function verify(session: Session, request: CheckRequest<Spec>): Promise<readonly Finding[]> {
  const { name, spec, predecessor } = request;
  checkName(name);
  if (!request.replacing) {
    const key = JSON.stringify({ ...spec, userdata: Boolean(spec.userdata?.length) });
    await session.once(`check ${key}`, async (shared) => void (await planMachine(shared, spec)));
    return [];
  }
  if (spec.base_domain === (predecessor?.name ?? name)) {
    throw fatal(
      `${name} cannot be made from itself, since it is destroyed first`,
      "Clone it under another name, and make that its base_domain.",
    );
  }
  const plan = await planMachine(session, spec);
  return predecessor ? verifyReplacement(session, plan, predecessor) : [];
}

export async function check(client: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const findings: Finding[] = [];
  if (request.spec.base_domain && request.spec.image) {
    const hint = "Remove one of them, or set image to ''.";
    findings.push(error("image", "image would have no effect beside base_domain", hint));
  }
  try {
    findings.push(...(await verify(openSession(client, request), request)));
  } catch (cause) {
    // A host that cannot be reached says nothing about the spec.
    if (!isDriverError(cause, "fatal", "not-found", "unsupported")) throw cause;
    findings.push(error(undefined, cause.message, cause.hint));
  }
  return findings;
}
