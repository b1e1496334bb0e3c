// What a create names without looking it up. Azure finds these mistakes by itself, but for a replacement
// that is after the old VM has gone.
import type { CheckRequest, Finding } from "@spindrift/core";
import * as z from "zod";
import { lookUp } from "../../../api/cache.ts";
import type { Client } from "../../../api/client.ts";
import { collection, idIn, regionOf, same } from "../../../api/ids.ts";
import { imageName } from "../../../model/machine.ts";
import { error, ifAllowed } from "../shared/findings.ts";
import { networkId, poolIds, securityGroupId } from "../shared/interfaces.ts";
import type { Spec } from "../spec.ts";

interface Reference {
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

function imageReference(client: Client, { image, location }: Spec): Reference {
  const region = `${collection(client.subscription, "locations")}/${location}`;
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

function referencesOf(client: Client, spec: Spec): Reference[] {
  const group = client.group(spec.resource_group);
  const sets = spec.availability_set ? [spec.availability_set] : [];
  return [
    imageReference(client, spec),
    ...sets.map((name) => ({
      key: "availability_set",
      noun: "availability set",
      path: idIn(group, "availabilitySets", name),
      regional: true,
    })),
    ...(spec.user_assigned_identities ?? []).map((name) => ({
      key: "user_assigned_identities",
      noun: "identity",
      path: idIn(group, "userAssignedIdentities", name),
    })),
    ...(poolIds(client, spec) ?? []).map((path) => ({
      key: "load_balancer_backend_address_pools",
      noun: "backend pool",
      path,
    })),
  ];
}

/** A VM that moves to another region cannot take these along. */
function networkReferences(client: Client, spec: Spec): Reference[] {
  const group = securityGroupId(client, spec);
  return [
    { key: "network", noun: "network", path: networkId(client, spec), regional: true },
    ...(group ? [{ key: "security_group", noun: "security group", path: group, regional: true }] : []),
  ];
}

export async function checkReferences(client: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const { location } = request.spec;
  async function check({ key, noun, path, shown = path, regional, hint }: Reference): Promise<Finding[]> {
    const found = await lookUp(client, path, reply, request);
    if (!found || (Array.isArray(found) && found.length === 0))
      return [error(key, `There is no ${noun} ${shown}`, hint ?? `Correct ${key}, or create it first.`)];
    const home = Array.isArray(found) ? undefined : found.location;
    if (!regional || !home || regionOf(home) === location) return [];
    return [error(key, `The ${noun} ${shown} is in ${home}`, `Name one in ${location}, or change location.`)];
  }
  const references = referencesOf(client, request.spec);
  if (request.predecessor) references.push(...networkReferences(client, request.spec));
  const findings = references.map((one) => ifAllowed(check(one), one.key));
  return (await Promise.all(findings)).flat();
}
