import { describeError } from "@spindrift/core";
import type { RegionClient } from "../api/client.ts";
import { cannotAsk, fatal, hasCode } from "../api/errors.ts";
import { callOnNew } from "../api/tasks.ts";
import * as wire from "../api/wire.ts";
import type { Instance } from "./instances.ts";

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
  aws: RegionClient,
  InstanceId: string,
  Attribute: Attribute,
): Promise<boolean> {
  const reply = await callOnNew(aws, "DescribeInstanceAttribute", { InstanceId, Attribute });
  return wire.parse(wire.switchValue, reply[Attribute], `The ${Attribute} of ${InstanceId}`).value;
}

export async function setTerminationProtection(
  aws: RegionClient,
  InstanceId: string,
  Value: boolean,
): Promise<void> {
  await aws.ec2("ModifyInstanceAttribute", { InstanceId, DisableApiTermination: { Value } });
}

/** Throws if EC2 is known to refuse the instance's termination. */
export async function requireTerminable(aws: RegionClient, { machine, operator }: Instance): Promise<void> {
  const { id, name } = machine;
  if (operator?.managed) {
    throw fatal(
      `${name} is managed by ${operator.principal ?? "an AWS service"}`,
      "Remove it through that service.",
    );
  }
  for (const { attribute, noun, hint } of PROTECTIONS) {
    const on = await hasProtection(aws, id, attribute).catch((error: unknown) => {
      // An older API version has no stop protection. And unread or not, EC2 enforces both.
      if (!cannotAsk(error) && !hasCode(error, "InvalidParameterValue")) throw error;
      aws.client.context.log.warn(`Whether ${name} has ${noun} is not known: ${describeError(error)}`);
      return false;
    });
    if (on) throw fatal(`${name} has ${noun}, so EC2 will not terminate it`, hint);
  }
}
