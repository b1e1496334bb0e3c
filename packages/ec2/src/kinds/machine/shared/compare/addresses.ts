// The public addresses of one interface.
import { DriverError } from "@spindrift/core";
import { callOnNew } from "../../../../api/client.ts";
import * as wire from "../../../../api/wire.ts";
import {
  associate,
  claimAddress,
  disassociate,
  freedAddress,
  ownAddressFor,
} from "../../../../model/addresses.ts";
import { isStopped } from "../../../../model/power.ts";
import { OWNER_TAG } from "../../../../model/tags.ts";
import type { InterfaceSpec } from "../../spec.ts";
import { givenAddress, privateAddressesOf } from "../network.ts";
import { type Difference, differ, type Subject } from "./difference.ts";
import { elasticOn } from "./related.ts";

/** An interface as it is declared and as it is. */
export interface Pair {
  readonly field: string;
  readonly nic: InterfaceSpec;
  readonly actual: wire.NetworkInterface;
}

const publicOn = (actual: wire.NetworkInterface): NonNullable<wire.NetworkInterface["association"]>[] =>
  [actual, ...actual.privateIpAddressesSet].flatMap(({ association }) =>
    association?.publicIp ? association : [],
  );

/** Once the instance's record shows it too, so that nobody logs in to the address that it displaced. */
const isShown = ({ actual }: Pair, address: wire.Address): boolean =>
  publicOn(actual).some(({ publicIp }) => publicIp === address.publicIp);

const privateOf = ({ actual }: Pair, address: wire.Address): string | undefined =>
  address.privateIpAddress ?? actual.privateIpAddress;

function givenDifferences(
  subject: Subject,
  pair: Pair,
  held: readonly wire.Address[],
  id: string,
): Difference[] {
  const { client, at } = subject;
  const { field, nic, actual } = pair;
  if (held.some((address) => address.allocationId === id && isShown(pair, address))) return [];
  const displaced = held.find(
    (one) => one.allocationId !== id && privateOf(pair, one) === actual.privateIpAddress,
  );
  const key = nic.associate_eip ? "associate_eip" : "AssociatePublicIpAddress";
  return differ(`${field}.${key}`, displaced?.allocationId ?? actual.association?.publicIp, id, {
    async verify() {
      const { associationId, instanceId, networkInterfaceId } = await freedAddress(client, at, id);
      if (!associationId || networkInterfaceId === actual.networkInterfaceId) return;
      throw new DriverError(
        "conflict",
        `The elastic address ${id} is associated with ${instanceId || networkInterfaceId}`,
        {
          hint: "Disassociate it first.",
        },
      );
    },
    async mend() {
      const address = await claimAddress(client, at, id);
      if (displaced) await disassociate(client, at, displaced);
      await associate(client, at, address, actual.networkInterfaceId, undefined);
    },
  });
}

/** Any elastic address will do: Salt does not tag those that it allocates. */
function allocationDifferences(
  subject: Subject,
  pair: Pair,
  held: readonly wire.Address[],
  slots: readonly string[],
): Difference[] {
  const { client, at, instance } = subject;
  const { field, nic, actual } = pair;
  const heldAt = (slot: string): wire.Address | undefined =>
    held.find((one) => privateOf(pair, one) === slot);
  const bare = slots.filter(
    (slot) => !held.some((one) => privateOf(pair, one) === slot && isShown(pair, one)),
  );
  if (bare.length === 0) return [];
  return differ(`${field}.${nic.allocate_new_eips ? "allocate_new_eips" : "allocate_new_eip"}`, false, true, {
    async mend() {
      for (const slot of bare.filter((one) => !heldAt(one))) {
        const address = await ownAddressFor(client, at, instance, slot, actual.networkInterfaceId);
        await associate(client, at, address, actual.networkInterfaceId, slot);
      }
    },
  });
}

/** A stopped instance has no address to show it by, and EC2 gives the setting for one interface at a time. */
async function isLent({ client, at, instance }: Subject, { actual }: Pair): Promise<boolean> {
  if (!isStopped(instance)) return Boolean(actual.association?.publicIp);
  const params = { NetworkInterfaceId: actual.networkInterfaceId, Attribute: "associatePublicIpAddress" };
  const reply = await callOnNew(client, at, "DescribeNetworkInterfaceAttribute", params);
  return wire.parse(wire.lending, reply, `The settings of ${actual.networkInterfaceId}`)
    .associatePublicIpAddress;
}

export async function addressDifferences(subject: Subject, pair: Pair): Promise<Difference[]> {
  const { client, at, instance } = subject;
  const { field, nic, actual } = pair;
  const { networkInterfaceId: NetworkInterfaceId } = actual;
  const { AssociatePublicIpAddress: open, allocate_new_eip: one, allocate_new_eips: each } = nic;
  const given = givenAddress(nic);
  const slots = given || !(one || each) ? [] : privateAddressesOf(actual).slice(0, each ? undefined : 1);
  const elastic = Boolean(given) || slots.length > 0;
  const mayHold = elastic || publicOn(actual).some(({ ipOwnerId }) => ipOwnerId !== "amazon");
  const held = mayHold ? await elasticOn(subject, NetworkInterfaceId) : [];

  // The user's own elastic addresses are taken off only where the interface is declared to have none at all.
  const unwanted = held.filter(
    (address) =>
      (address.tagSet.get(OWNER_TAG) === instance.instanceId || (open === false && !elastic)) &&
      address.allocationId !== given &&
      !(given ? [actual.privateIpAddress] : slots).includes(privateOf(pair, address)),
  );
  const lend = (AssociatePublicIpAddress: boolean): Promise<unknown> =>
    callOnNew(client, at, "ModifyNetworkInterfaceAttribute", {
      NetworkInterfaceId,
      AssociatePublicIpAddress,
    });
  const decided = typeof open === "boolean" && !elastic && nic.DeviceIndex === 0;

  async function takeOff(): Promise<void> {
    // First, or EC2 would lend another address in its place.
    if (decided) await lend(open);
    for (const address of unwanted) await disassociate(client, at, address);
  }
  const from = unwanted.map(({ publicIp }) => publicIp);
  return [
    ...(given
      ? givenDifferences(subject, pair, held, given)
      : allocationDifferences(subject, pair, held, slots)),
    ...(from.length > 0
      ? differ(`${field}.elastic address`, from.join(", "), "taken off, and still allocated", {
          mend: takeOff,
        })
      : []),
    ...(decided && held.length === 0
      ? differ(`${field}.AssociatePublicIpAddress`, await isLent(subject, pair), open, {
          mend: () => lend(open),
        })
      : []),
  ];
}
