import { type CheckRequest, type Finding, isDriverError, type Machine } from "@spindrift/core";
import type { Client, Place } from "../../api/client.ts";
import { findInstance, isGone } from "../../model/instances.ts";
import { checkZone, imageId } from "../../model/lookups.ts";
import { belongingsOf } from "../../model/parts.ts";
import { checkFit } from "./check/compatibility.ts";
import { checkDevices } from "./check/devices.ts";
import { checkDryRuns } from "./check/dry-run.ts";
import { checkGiven } from "./check/existing.ts";
import { checkHandover, checkLeftovers } from "./check/handover.ts";
import { checkReferences } from "./check/references.ts";
import { list } from "./list.ts";
import { differences } from "./shared/compare/index.ts";
import { nameTagError } from "./shared/compare/instance.ts";
import { placeFor } from "./shared/launch.ts";
import { networkParams } from "./shared/network.ts";
import type { Spec } from "./spec.ts";

type Stage = () => Promise<Finding[]>;

export async function check(client: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const { spec, name, replacing } = request;
  const at = placeFor(client, request);
  const predecessor = replacing
    ? (request.predecessor ?? (await soleNamesake(client, at, request)))
    : undefined;
  const old = predecessor && (await belongingsOf(client, { ...request, machine: predecessor }));
  const replacement = { client, at, name, spec, old };
  const { instance_id: given } = spec;

  const stages: (Stage | false | undefined)[] = given
    ? [() => checkTakeOver(client, at, given, request)]
    : [
        () => checkNames(client, at, spec),
        replacing && (() => checkReferences(client, at, spec)),
        replacing && (() => checkFit(client, at, spec)),
        () => checkDevices(client, at, spec),
      ];
  stages.push(
    replacing && (() => checkHandover(replacement)),
    () => checkLeftovers(client, at, spec),
    () => checkGiven(client, at, spec),
    replacing && (() => checkDryRuns(replacement)),
  );
  const findings: Finding[] = [];
  for (const stage of stages) {
    if (stage) findings.push(...(await stage()));
    // Each relies on what those before it have found to exist.
    if (findings.some(({ severity }) => severity === "error")) break;
  }
  const misnamed = nameTagError(spec, name);
  if (misnamed)
    findings.push({ severity: "error", key: "tag.Name", message: misnamed.message, hint: misnamed.hint });
  return findings;
}

/** For a caller that does not say which machine goes. Of several, none is taken to free anything. */
async function soleNamesake(
  client: Client,
  at: Place,
  request: CheckRequest<Spec>,
): Promise<Machine | undefined> {
  const { machines } = await list(client, {
    ...request,
    locations: [at.region],
    names: [request.name],
    detail: true,
  });
  return machines.length === 1 ? machines[0] : undefined;
}

async function checkNames(client: Client, at: Place, spec: Spec): Promise<Finding[]> {
  const lookups = {
    image: () => imageId(client, at, spec),
    availability_zone: async () => spec.availability_zone && checkZone(client, at, spec.availability_zone),
    "": () => networkParams(client, at, spec),
  };
  const findings: Finding[] = [];
  for (const [key, lookUp] of Object.entries(lookups)) {
    try {
      await lookUp();
    } catch (error) {
      if (!isDriverError(error, "fatal")) throw error;
      findings.push({ severity: "error", key: key || undefined, message: error.message, hint: error.hint });
    }
  }
  return findings;
}

async function checkTakeOver(
  client: Client,
  at: Place,
  id: string,
  request: CheckRequest<Spec>,
): Promise<Finding[]> {
  const { name, predecessor, spec } = request;
  const refuse = (message: string, hint?: string): Finding[] => [
    { severity: "error", key: "instance_id", message, hint },
  ];
  const instance = await findInstance(client, at, id);
  if (!instance || isGone(instance)) return refuse(`There is no instance ${id} in ${at.region}`);
  const { machine } = instance;
  // A machine that has its name already is checked only when it is to be replaced.
  if (predecessor ? predecessor.id === id : machine.name === name) {
    return refuse(
      `Replacing ${name} would terminate ${id}, and leave nothing to make it from`,
      "Set image and size in place of instance_id.",
    );
  }
  if (machine.mark !== undefined)
    return refuse(`${id} is already the machine ${machine.name}`, "Remove instance_id.");
  const found = await differences({ client, at, instance, request: { ...request, machine } }, spec);
  const hint = "Remove it, or set it to null for this machine.";
  const findings = found.flatMap(({ field, from, to, needs }): Finding[] => {
    const message = `${id} has the ${field} ${JSON.stringify(from)}, not ${JSON.stringify(to)}`;
    if (needs === "replace") return [{ severity: "error", key: field.split(".")[0], message, hint }];
    return needs ? [{ severity: "warning", message, hint: "The next apply with --restart changes it." }] : [];
  });
  if (!spec.userdata?.length) return findings;
  return [
    ...findings,
    {
      severity: "error",
      key: "userdata",
      message: `${id} has booted already, and would not run user data`,
      hint,
    },
  ];
}
