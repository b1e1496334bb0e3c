import { type CheckRequest, DriverError, type Finding, isDriverError } from "@spindrift/core";
import type { Client } from "../../api/client.ts";
import { openSession } from "../../api/session.ts";
import { proveReplacement } from "./check/replacement.ts";
import { checkName, planMachine } from "./shared/plan.ts";
import type { Spec } from "./spec.ts";

/** Throws what would refuse the create. Nothing is remembered for a replacement, which is asked about twice. */
async function prove(client: Client, request: CheckRequest<Spec>): Promise<readonly Finding[]> {
  const { name, spec, predecessor, signal } = request;
  checkName(name);
  if (!request.replacing) {
    const shared = JSON.stringify({ ...spec, userdata: Boolean(spec.userdata?.length) });
    await client.once(`check ${shared}`, signal, async () => void (await planMachine(client, request)));
    return [];
  }
  if (spec.base_domain === (predecessor?.name ?? name)) {
    throw new DriverError("fatal", `${name} cannot be made from itself, since it is destroyed first`, {
      hint: "Clone it under another name, and make that its base_domain.",
    });
  }
  const plan = await planMachine(client, request);
  return predecessor ? proveReplacement(openSession(client, request), plan, predecessor) : [];
}

export async function check(client: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const findings: Finding[] = [];
  if (request.spec.base_domain && request.spec.image) {
    const hint = "Remove one of them, or set image to ''.";
    findings.push({
      severity: "error",
      key: "image",
      message: "image would have no effect beside base_domain",
      hint,
    });
  }
  try {
    findings.push(...(await prove(client, request)));
  } catch (error) {
    // A host that cannot be reached says nothing about the spec.
    if (!isDriverError(error, "fatal", "not-found", "unsupported")) throw error;
    findings.push({ severity: "error", message: error.message, hint: error.hint });
  }
  return findings;
}
