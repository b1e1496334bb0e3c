import {
  type CreateRequest,
  DriverError,
  type ErrorKind,
  isDriverError,
  type JsonObject,
  type Machine,
  type SpecRequest,
  waitFor,
} from "@spindrift/core";
import type { Client, Place } from "../../../api/client.ts";
import { hasCode, unreadable } from "../../../api/errors.ts";
import { type Params, tagsOnCreation } from "../../../api/params.ts";
import { mappingParams } from "../../../model/disks.ts";
import { instancesIn, observe } from "../../../model/instances.ts";
import { imageId } from "../../../model/lookups.ts";
import { profileParams } from "../../../model/profiles.ts";
import { MARK_TAG } from "../../../model/tags.ts";
import { networkDigest } from "../elsewhere.ts";
import type { Spec } from "../spec.ts";
import { networkParams, requestedZone } from "./network.ts";

const NO_SPOT_YET = ["InsufficientInstanceCapacity", "SpotMaxPriceTooLow", "UnfulfillableCapacity"];

export function placeFor(client: Client, { spec, signal }: SpecRequest<Spec>): Place {
  return { region: spec.location ?? client.settings.location, signal };
}

/** A successor must be seen to run, so its create is repeated, with the same token, and not just looked for. */
const unanswered = ({ predecessor }: CreateRequest<Spec>): ErrorKind =>
  predecessor ? "passing" : "outcome-unknown";

export async function launch(client: Client, at: Place, request: CreateRequest<Spec>): Promise<Machine> {
  const { spec, name, token } = request;
  const params = {
    ClientToken: `${token}-${networkDigest(spec)}`,
    ...(await launchParams(client, at, request)),
  };
  request.progress(`launching ${spec.size} in ${at.region}`);
  const reservation = await (spec.spot_config
    ? launchSpot(client, at, params, request)
    : runInstances(client, at, params, request));
  const [reported] = instancesIn([reservation]);
  try {
    const { machine } = observe(reported ?? { record: null, account: undefined }, at.region);
    // The reply may leave out the tags, though they are part of the launch.
    const launched = { ...machine, name, mark: request.mark, details: { ...machine.details, name } };
    client.unseen.set(launched.id, launched);
    client.launchedAt.set(launched.id, client.context.clock.now());
    return launched;
  } catch (error) {
    if (!isDriverError(error)) throw error;
    throw unreadable(`The reply to the launch of ${name}`, error.message, unanswered(request));
  }
}

/** All but the client token. */
export async function launchParams(
  client: Client,
  at: Place,
  request: Pick<CreateRequest<Spec>, "name" | "spec" | "mark">,
): Promise<Params> {
  const { spec, name, mark } = request;
  const { spot_config: spot } = spec;
  const image = await imageId(client, at, spec);
  return {
    MinCount: 1,
    MaxCount: 1,
    ImageId: image,
    InstanceType: spec.size,
    KeyName: spec.keyname,
    ...(await networkParams(client, at, spec)),
    Placement: {
      AvailabilityZone: await requestedZone(client, at, spec),
      GroupName: spec.placementgroup || undefined,
      Tenancy: spec.tenancy,
    },
    IamInstanceProfile: profileParams(spec.iam_profile),
    UserData: spec.userdata?.toString("base64") || undefined,
    BlockDeviceMapping: await mappingParams(client, at, spec, image),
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
async function runInstances(
  client: Client,
  at: Place,
  params: Params,
  request: CreateRequest<Spec>,
): Promise<JsonObject> {
  try {
    return await client.ec2(at, "RunInstances", params);
  } catch (error) {
    if (!isDriverError(error, "passing") || /^(unreachable$|connect$|Insufficient)/.test(error.code ?? ""))
      throw error;
    const { message, code, hint } = error;
    throw new DriverError(unanswered(request), message, { code, hint, cause: error });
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
      return await runInstances(client, at, params, request);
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
