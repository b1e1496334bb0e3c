import { DriverError, describeError } from "@spindrift/core";
import { type Client, callOnNew, type Place } from "../api/client.ts";
import { hasCode, isUnanswerable } from "../api/errors.ts";
import * as wire from "../api/wire.ts";
import type { Observed } from "./instances.ts";

/** Either one makes EC2 refuse a termination. */
const PROTECTIONS = [
  {
    attribute: "disableApiTermination",
    noun: "termination protection",
    hint: "The action disable_term_protect lifts it.",
  },
  {
    attribute: "disableApiStop",
    noun: "stop protection",
    hint: "`aws ec2 modify-instance-attribute --no-disable-api-stop` lifts it.",
  },
] as const;

type Attribute = (typeof PROTECTIONS)[number]["attribute"];

/** No listing shows these, and a request names one instance and one attribute. */
export async function hasProtection(
  client: Client,
  at: Place,
  InstanceId: string,
  Attribute: Attribute,
): Promise<boolean> {
  const reply = await callOnNew(client, at, "DescribeInstanceAttribute", { InstanceId, Attribute });
  return wire.parse(wire.switchValue, reply[Attribute], `The ${Attribute} of ${InstanceId}`).value;
}

/** Throws if EC2 is known to refuse the instance's termination. */
export async function requireTerminable(
  client: Client,
  at: Place,
  { machine, operator }: Observed,
): Promise<void> {
  const { id, name } = machine;
  if (operator?.managed) {
    throw new DriverError("fatal", `${name} is managed by ${operator.principal ?? "an AWS service"}`, {
      hint: "Remove it through that service.",
    });
  }
  for (const { attribute, noun, hint } of PROTECTIONS) {
    const on = await hasProtection(client, at, id, attribute).catch((error: unknown) => {
      // An older API version has no stop protection. And unread or not, EC2 enforces both.
      if (!isUnanswerable(error) && !hasCode(error, "InvalidParameterValue")) throw error;
      client.context.log.warn(`Whether ${name} has ${noun} is not known: ${describeError(error)}`);
      return false;
    });
    if (on) throw new DriverError("fatal", `${name} has ${noun}, so EC2 will not terminate it`, { hint });
  }
}
