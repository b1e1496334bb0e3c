import {
  type CheckRequest,
  type CreateRequest,
  DriverError,
  type Finding,
  isDriverError,
  type JsonObject,
  type Machine,
  type SpecRequest,
  waitFor,
} from "@spindrift/core";
import { hasCode, unreadable } from "./aws/errors.ts";
import { type Params, tagsOnCreation } from "./aws/params.ts";
import type { Client, Place } from "./client.ts";
import { checkDevices } from "./devices.ts";
import { checkHandover } from "./handover.ts";
import { findInstance, instancesIn, isGone, observe } from "./instances.ts";
import { checkZone, imageId } from "./lookups.ts";
import { networkParams } from "./network.ts";
import { checkReferences } from "./references.ts";
import type { Spec } from "./spec.ts";
import { MARK_TAG, setTags } from "./tags.ts";

const NO_SPOT_YET = ["InsufficientInstanceCapacity", "SpotMaxPriceTooLow", "UnfulfillableCapacity"];

function placeFor(client: Client, { spec, signal }: SpecRequest<Spec>): Place {
  return { region: spec.location ?? client.settings.location, signal };
}

export async function check(client: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const { spec, name } = request;
  const at = placeFor(client, request);
  if (spec.instance_id) return checkTakeOver(client, at, spec.instance_id, name);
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
  // Each step relies on what those before it have found to exist.
  const sound = (): boolean => !findings.some(({ severity }) => severity === "error");
  if (request.replacing && sound()) findings.push(...(await checkReferences(client, at, spec)));
  if (sound()) findings.push(...(await checkDevices(client, at, spec)));
  if (request.replacing && sound()) findings.push(...(await checkHandover(client, at, name, spec)));
  if (spec.tag?.Name !== undefined && spec.tag.Name !== name) {
    findings.push({ severity: "warning", key: "tag.Name", message: `The Name tag will be "${name}"` });
  }
  return findings;
}

async function checkTakeOver(client: Client, at: Place, id: string, name: string): Promise<Finding[]> {
  const refuse = (message: string, hint?: string): Finding[] => [
    { severity: "error", key: "instance_id", message, hint },
  ];
  const instance = await findInstance(client, at, id);
  if (!instance || isGone(instance)) return refuse(`There is no instance ${id} in ${at.region}`);
  // A machine that has its name already is checked only when it is to be replaced.
  if (instance.machine.name !== name) return [];
  return refuse(
    `Replacing ${name} would terminate ${id}, and leave nothing to make it from`,
    "Set image and size in place of instance_id.",
  );
}

export async function create(client: Client, request: CreateRequest<Spec>): Promise<Machine> {
  const { spec, name } = request;
  const at = placeFor(client, request);
  if (spec.instance_id) return takeOver(client, at, spec.instance_id, request);

  const params = await launchParams(client, at, request);
  request.progress(`launching ${spec.size} in ${at.region}`);
  const reservation = await (spec.spot_config
    ? launchSpot(client, at, params, request)
    : launch(client, at, params));
  const [reported] = instancesIn([reservation]);
  try {
    const { machine } = observe(reported ?? { record: null, account: undefined }, at.region);
    // The reply may leave out the tags, though they are part of the launch.
    const launched = { ...machine, name, mark: request.mark, details: { ...machine.details, name } };
    client.unseen.set(launched.id, launched);
    return launched;
  } catch (error) {
    if (!isDriverError(error)) throw error;
    throw unreadable(`The reply to the launch of ${name}`, error.message, "outcome-unknown");
  }
}

async function launchParams(client: Client, at: Place, request: CreateRequest<Spec>): Promise<Params> {
  const { spec, name, mark, token } = request;
  const { spot_config: spot, iam_profile: profile } = spec;
  return {
    ClientToken: token,
    MinCount: 1,
    MaxCount: 1,
    ImageId: await imageId(client, at, spec),
    InstanceType: spec.size,
    KeyName: spec.keyname,
    ...(await networkParams(client, at, spec)),
    Placement: {
      AvailabilityZone: spec.availability_zone,
      GroupName: spec.placementgroup,
      Tenancy: spec.tenancy,
    },
    IamInstanceProfile: profile?.startsWith("arn:") ? { Arn: profile } : { Name: profile },
    UserData: spec.userdata ? Buffer.from(spec.userdata).toString("base64") : undefined,
    BlockDeviceMapping: spec.block_device_mappings?.map(({ params }) => params),
    EbsOptimized: spec.ebs_optimized,
    DisableApiTermination: spec.termination_protection,
    InstanceMarketOptions: spot && {
      MarketType: "spot",
      SpotOptions: {
        MaxPrice: spot.spot_price,
        SpotInstanceType: spot.type,
        // RunInstances takes a persistent request only for an instance that survives an interruption.
        InstanceInterruptionBehavior: spot.type === "persistent" ? "stop" : undefined,
      },
    },
    TagSpecification: [
      ...tagsOnCreation("instance", { ...spec.tag, Name: name, [MARK_TAG]: mark }),
      ...tagsOnCreation("spot-instances-request", spot?.tag),
    ],
  };
}

/** The token makes a repeat safe, but a launch that was never answered may still have happened. */
async function launch(client: Client, at: Place, params: Params): Promise<JsonObject> {
  try {
    return await client.ec2(at, "RunInstances", params);
  } catch (error) {
    if (!isDriverError(error, "passing") || /^(unreachable$|connect$|Insufficient)/.test(error.code ?? ""))
      throw error;
    const { message, code, hint } = error;
    throw new DriverError("outcome-unknown", message, { code, hint, cause: error });
  }
}

/** A refused spot launch leaves no open request behind, so there is nothing to cancel on giving up. */
function launchSpot(
  client: Client,
  at: Place,
  params: Params,
  request: CreateRequest<Spec>,
): Promise<JsonObject> {
  const { spec, name, signal } = request;
  async function attempt(): Promise<JsonObject> {
    try {
      return await launch(client, at, params);
    } catch (error) {
      if (!hasCode(error, ...NO_SPOT_YET)) throw error;
      request.progress("waiting for spot capacity");
      throw new DriverError("passing", error.message, { code: error.code, cause: error });
    }
  }
  return waitFor(attempt, {
    what: `spot capacity for ${name}`,
    hint: "Raise spot_price or wait_for_spot_timeout, or use another size.",
    clock: client.context.clock,
    signal,
    timeoutMs: spec.wait_for_spot_timeout * 1000,
    intervalMs: Math.max(spec.wait_for_spot_interval, 1) * 1000,
    maxIntervalMs: 0,
  });
}

/** Salt's `instance_id`: an instance that something else launched gets the name and the mark. */
async function takeOver(
  client: Client,
  at: Place,
  id: string,
  request: CreateRequest<Spec>,
): Promise<Machine> {
  const { spec, name, mark } = request;
  const instance = await findInstance(client, at, id);
  if (!instance || isGone(instance))
    throw new DriverError("not-found", `There is no instance ${id} in ${at.region}`);
  const { machine } = instance;
  if (machine.mark !== undefined && machine.mark !== mark) {
    throw new DriverError("conflict", `${id} is already the machine ${machine.name}`, {
      hint: "Remove instance_id.",
    });
  }
  await setTags(client, at, id, { ...spec.tag, Name: name, [MARK_TAG]: mark });
  return { ...machine, name, mark, details: { ...machine.details, name } };
}
