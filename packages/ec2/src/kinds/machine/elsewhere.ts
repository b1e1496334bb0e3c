// Whether a namesake is in the region and VPC where a map's settings would put a machine.
import { createHash } from "node:crypto";
import {
  DriverError,
  type JsonObject,
  type Machine,
  type MachineRequest,
  type Operation,
} from "@spindrift/core";
import * as z from "zod";
import type { Client, Place } from "../../api/client.ts";
import { filters, literally } from "../../api/params.ts";
import * as wire from "../../api/wire.ts";
import { findInstance, lookAt, placeOf, recorded, regionOf } from "../../model/instances.ts";
import { defaultVpc, findInterface, GROUPS, subnetsFor } from "../../model/lookups.ts";
import { SALT_REGION } from "../../settings.ts";
import { groupsOf, primaryOf, subnetOf } from "./shared/network.ts";
import { type Placement, placement } from "./spec.ts";

/** What the settings name that belongs to a VPC. */
interface Clue {
  readonly what: string;
  /** Whether the instance has this very thing, which spares the lookup. */
  readonly shown: boolean;
  vpcs(): Promise<readonly (string | undefined)[]>;
}

/** Of the keys that choose the VPC. An instance carries it from its launch, in its client token. */
export function networkDigest(settings: Placement): string {
  const primary = primaryOf(settings);
  const chosen = [primary?.NetworkInterfaceId, subnetOf(settings, primary), groupsOf(settings, primary).ids];
  return createHash("sha256").update(JSON.stringify(chosen)).digest("hex").slice(0, 16);
}

/** Whether these settings chose its network, whatever the names in them have come to mean since. */
export function wasLaunchedBy({ clientToken = "" }: wire.Instance, settings: Placement): boolean {
  return !settings.instance_id && clientToken.endsWith(`-${networkDigest(settings)}`);
}

/** Local and Wavelength zones begin with their region's name too. */
const regionOfZone = (zone: string | undefined): string | undefined =>
  /^[a-z]+(-[a-z]+)+-\d+/.exec(zone ?? "")?.[0];

/** The strongest first. */
function cluesIn(client: Client, at: Place, settings: Placement, instance: wire.Instance): Clue[] {
  const primary = primaryOf(settings);
  const { instance_id: instanceId } = settings;
  const interfaceId = primary?.NetworkInterfaceId;
  const subnet = subnetOf(settings, primary);
  const nics = instance.networkInterfaceSet;
  const groups = [instance, ...nics].flatMap(({ groupSet }) => groupSet);
  const clues: Clue[] = [];
  if (instanceId) {
    clues.push({
      what: `instance "${instanceId}"`,
      shown: instanceId === instance.instanceId,
      vpcs: async () => [(await findInstance(client, at, instanceId))?.vpcId],
    });
  }
  if (interfaceId) {
    clues.push({
      what: `interface "${interfaceId}"`,
      shown: nics.some(({ networkInterfaceId }) => networkInterfaceId === interfaceId),
      vpcs: async () => [(await findInterface(client, at, interfaceId))?.vpcId],
    });
  }
  if (subnet.id ?? subnet.name) {
    clues.push({
      what: `subnet "${subnet.id ?? subnet.name}"`,
      shown: subnet.id !== undefined && subnet.id === instance.subnetId,
      vpcs: async () => (await subnetsFor(client, at, subnet)).map(({ vpcId }) => vpcId),
    });
  }
  for (const id of groupsOf(settings, primary).ids) {
    clues.push({
      what: `security group "${id}"`,
      shown: groups.some(({ groupId }) => groupId === id),
      async vpcs() {
        const found = await client.lookUp(at, GROUPS, { Filter: filters({ "group-id": literally(id) }) });
        return found.map((item) => wire.parse(wire.securityGroup, item, "A security group").vpcId);
      },
    });
  }
  return clues;
}

/** The VPC that the settings choose, if it is not the instance's. Throws rather than guess, unless `lenient`. */
async function otherVpc(
  client: Client,
  at: Place,
  settings: Placement,
  instance: wire.Instance,
  lenient: boolean,
): Promise<string | undefined> {
  const clues = cluesIn(client, at, settings, instance);
  if (clues.length === 0) {
    const vpc = await defaultVpc(client, at);
    return vpc === instance.vpcId ? undefined : `the default VPC${vpc ? ` ${vpc}` : ""}`;
  }
  const doubts: string[] = [];
  for (const { what, shown, vpcs } of clues) {
    if (shown) return undefined;
    const found = [...new Set((await vpcs()).flatMap((vpc) => vpc ?? []))];
    if (found.length === 0) doubts.push(`there is no ${what} in ${at.region}`);
    else if (!found.includes(instance.vpcId ?? "")) return found.join(" or ");
    else if (found.length === 1) return undefined;
    else doubts.push(`there is a ${what} in each of ${found.join(" and ")}`);
  }
  if (lenient) return "another VPC";
  throw new DriverError(
    "fatal",
    `Cannot tell whether ${instance.instanceId}, in ${instance.vpcId}, is the map's machine: ${doubts.join(", and ")}`,
    { hint: "Set subnetid to a subnet of the map's VPC." },
  );
}

export async function elsewhere(
  machine: Machine,
  given: JsonObject,
  { client, ...operation }: Operation & { readonly client: Client },
): Promise<string | undefined> {
  const { data: settings, error } = placement.safeParse(given);
  if (error)
    throw new DriverError(
      "fatal",
      `Cannot tell where the map puts ${machine.name}: ${z.prettifyError(error)}`,
    );

  const region = regionOf(machine);
  const named = [settings.location, regionOfZone(settings.availability_zone)].flatMap((one) => one ?? []);
  const otherRegion = (named.length > 0 ? named : [client.settings.location]).find((one) => one !== region);
  const { movedBy, location } = client.settings;
  const doubted = named.length === 0 && movedBy !== undefined && region === SALT_REGION;
  if (otherRegion && !doubted) return `${region}, not ${otherRegion}`;
  const place = await otherNetwork(client, { ...operation, machine }, settings, doubted);
  if (!doubted) return place;
  if (place) return `${region}, not ${location}`;
  // To pass it over would make a duplicate, and to take it might destroy another region's machine.
  throw new DriverError(
    "fatal",
    `${machine.name} (${machine.id}) is in ${region}, the default without AWS's settings, but ${movedBy} says ${location}`,
    {
      hint: `Set "location: ${region}" if it is the map's machine, or "location: ${location}" if it is not.`,
    },
  );
}

async function otherNetwork(
  client: Client,
  request: MachineRequest,
  settings: Placement,
  lenient: boolean,
): Promise<string | undefined> {
  const { machine } = request;
  // A plan keeps its machines without their records.
  const instance = machine.details.instanceId ? recorded(machine) : await lookAt(client, request);
  if (!instance?.vpcId || wasLaunchedBy(instance, settings)) return undefined;
  const vpc = await otherVpc(client, placeOf(request), settings, instance, lenient);
  return vpc && `${instance.vpcId}, not ${vpc}`;
}
