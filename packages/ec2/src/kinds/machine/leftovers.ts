import { ifPresent, type Leftover, type ListRequest, type Operation } from "@spindrift/core";
import { type Client, forRegion, type RegionClient } from "../../api/client.ts";
import { describeAll } from "../../api/describe.ts";
import { filterBy } from "../../api/params.ts";
import * as wire from "../../api/wire.ts";
import { regionOf, regionsOf } from "../../model/instances.ts";
import { findAddress, findVolume, isSpare, leftoverMark } from "../../model/ownership.ts";
import { OWNER_TAG } from "../../model/tags.ts";

export async function leftovers(client: Client, request: ListRequest): Promise<Leftover[]> {
  const regions = regionsOf(client, request).map((region) => forRegion(client, region, request.signal));
  return (await Promise.all(regions.map(leftoversIn))).flat();
}

async function leftoversIn(aws: RegionClient): Promise<Leftover[]> {
  const params = filterBy("tag-key", OWNER_TAG);
  const [volumes, addresses] = await Promise.all([
    describeAll(aws, wire.VOLUMES, params),
    describeAll(aws, wire.ADDRESSES, params),
  ]);
  const tagged = [...wire.parseAll(wire.VOLUMES, volumes), ...wire.parseAll(wire.ADDRESSES, addresses)];
  const { region } = aws;
  const found = await Promise.all(
    tagged.map(async (one): Promise<Leftover[]> => {
      const mark = await leftoverMark(aws, one);
      const [kind, id] = "volumeId" in one ? ["volume", one.volumeId] : ["address", one.allocationId];
      return mark ? [{ kind, id, mark, handle: { region }, place: { location: region } }] : [];
    }),
  );
  return found.flat();
}

/** Looks first: it may have been put to use since the plan, and in a default VPC a release takes even an address in use. */
export async function discard(
  client: Client,
  { leftover, signal }: Operation & { readonly leftover: Leftover },
): Promise<void> {
  const aws = forRegion(client, regionOf(leftover), signal);
  const { kind, id } = leftover;
  const part = await (kind === "volume" ? findVolume(aws, id) : findAddress(aws, id));
  if (!part?.tagSet.has(OWNER_TAG) || !isSpare(part)) return;
  if (kind === "volume") await ifPresent(aws.ec2("DeleteVolume", { VolumeId: id }));
  else await ifPresent(aws.ec2("ReleaseAddress", { AllocationId: id }));
}
