// What a create names without looking it up. Azure finds these mistakes by itself, but for a replacement
// that is after the old VM has gone.

import type { Finding } from "@spindrift/core";
import { error } from "@spindrift/core/kit";
import * as z from "zod";
import { findCached } from "../../../api/cache.ts";
import type { Client } from "../../../api/client.ts";
import { ifAllowed } from "../../../api/errors.ts";
import { regionPath, same } from "../../../api/ids.ts";
import { imageName } from "../../../model/vm.ts";
import { regionOf } from "../../../settings.ts";
import type { CheckContext } from "../shared/check-volumes.ts";
import { specIds } from "../shared/ids.ts";
import type { Spec } from "../spec.ts";

interface Dependency {
  readonly key: string;
  readonly noun: string;
  readonly path: string;
  /** What the user knows it as, if not by its path. */
  readonly shown?: string;
  /** Whether only a VM in its own region can use it. */
  readonly regional?: boolean;
  readonly hint?: string;
}

/** One resource, or the versions of an image. */
const reply = z.union([z.array(z.unknown()), z.object({ location: z.string().nullish() })]);

function imageReference(client: Client, { image, location }: Spec): Dependency {
  const region = regionPath(client.subscription, location);
  const { publisher, offer, sku, version, id } = image;
  const name = imageName(image);
  const common = { key: "image", noun: "image", shown: id ?? `${name} in ${location}` };
  if (publisher) {
    const versions = `${region}/publishers/${publisher}/artifacttypes/vmimage/offers/${offer}/skus/${sku}/versions`;
    const path = same(version, "latest") ? versions : `${versions}/${version}`;
    return { ...common, path, hint: `The function avail_images lists those of publisher=${publisher}.` };
  }
  // `latest` is no resource, so the image's definition stands for it.
  const path = (id ?? region + name).replace(/\/versions\/latest$/i, "");
  // A gallery copies its images to other regions.
  return { ...common, path, regional: !/galleries\//i.test(path) };
}

function referencesOf(client: Client, { spec, predecessor }: CheckContext): Dependency[] {
  const ids = specIds(client, spec);
  const each = (key: string, noun: string, paths: string | string[] = [], regional = false): Dependency[] =>
    [paths].flat().map((path) => ({ key, noun, path, regional }));
  // A VM that moves to another region cannot take these along.
  const network = [
    ...each("network", "network", ids.network, true),
    ...each("security_group", "security group", ids.securityGroup, true),
  ];
  return [
    imageReference(client, spec),
    ...each("availability_set", "availability set", ids.availabilitySet, true),
    ...each("user_assigned_identities", "identity", ids.identities),
    ...each("load_balancer_backend_address_pools", "backend pool", ids.pools),
    ...(predecessor ? network : []),
  ];
}

export async function checkReferences(client: Client, request: CheckContext): Promise<Finding[]> {
  const { location } = request.spec;
  async function check({ key, noun, path, shown = path, regional, hint }: Dependency): Promise<Finding[]> {
    const found = await findCached(client, path, reply, request);
    if (!found || (Array.isArray(found) && found.length === 0))
      return [error(key, `There is no ${noun} ${shown}`, hint ?? `Correct ${key}, or create it first.`)];
    const region = Array.isArray(found) ? undefined : found.location;
    if (!regional || !region || regionOf(region) === location) return [];
    return [
      error(key, `The ${noun} ${shown} is in ${region}`, `Name one in ${location}, or change location.`),
    ];
  }
  const findings = referencesOf(client, request).map((one) => ifAllowed(check(one), one.key));
  return (await Promise.all(findings)).flat();
}
