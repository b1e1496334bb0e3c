import { constants, privateDecrypt } from "node:crypto";
import {
  DriverError,
  defineAction,
  describeError,
  type MachineAction,
  type MachineRequest,
  secret,
  text,
} from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../../api/client.ts";
import { child, itemsOf } from "../../../api/xml.ts";
import { noArgs, readLocalFile } from "../../../model/calls.ts";
import { current, placeOf } from "../../../model/instances.ts";
import { lostByStop } from "../../../model/power.ts";
import { hasProtection } from "../../../model/protection.ts";

function changeState(doc: string, action: string): MachineAction<Client> {
  return defineAction({
    doc,
    args: noArgs,
    readOnly: false,
    async run(client: Client, request) {
      return itemsOf(
        (await client.ec2(placeOf(request), action, { InstanceId: [request.machine.id] })).instancesSet,
      );
    },
  });
}

async function isProtected(client: Client, request: MachineRequest): Promise<string> {
  return String(await hasProtection(client, placeOf(request), request.machine.id, "disableApiTermination"));
}

function setProtection(doc: string, Value: boolean): MachineAction<Client> {
  return defineAction({
    doc,
    args: noArgs,
    readOnly: false,
    async run(client: Client, request) {
      const params = { InstanceId: request.machine.id, DisableApiTermination: { Value } };
      await client.ec2(placeOf(request), "ModifyInstanceAttribute", params);
      return String(Value);
    },
  });
}

function setMonitoring(doc: string, action: string): MachineAction<Client> {
  return defineAction({
    doc,
    args: noArgs,
    readOnly: false,
    async run(client: Client, request) {
      const reply = await client.ec2(placeOf(request), action, { InstanceId: [request.machine.id] });
      return child(itemsOf(reply.instancesSet)[0], "monitoring") ?? null;
    },
  });
}

function association(doc: string, action: string): MachineAction<Client> {
  return defineAction({
    doc,
    args: z.object({ ssm_document: text.describe("The document's name") }),
    readOnly: action.startsWith("Describe"),
    run: (client: Client, request) =>
      client.ssm(placeOf(request), action, {
        InstanceId: request.machine.id,
        Name: request.args.ssm_document,
      }),
  });
}

/** Node refuses PKCS #1 v1.5 decryption, which is unsafe as a service to others. This is no such service. */
function decryptPassword(key: string, data: string): string {
  try {
    const block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, Buffer.from(data, "base64"));
    const end = block.indexOf(0, 2);
    if (block.readUInt16BE(0) !== 2 || end < 10) throw new Error("it is some other key");
    return block.subarray(end + 1).toString();
  } catch (error) {
    throw new DriverError("fatal", `The key does not decrypt the password: ${describeError(error)}`, {
      hint: "Give the PEM private key of the key pair that the instance was launched with.",
      cause: error,
    });
  }
}

export const instanceActions = {
  start: changeState("Start the instance, without waiting.", "StartInstances"),
  stop: { ...changeState("Stop the instance, without waiting.", "StopInstances"), destroys: lostByStop },
  reboot: defineAction({
    doc: "Reboot the instance.",
    args: noArgs,
    readOnly: false,
    async run(client: Client, request) {
      await client.ec2(placeOf(request), "RebootInstances", { InstanceId: [request.machine.id] });
      return { Reboot: "Complete" };
    },
  }),

  show_term_protect: defineAction({
    doc: "Say whether termination protection is on.",
    args: noArgs,
    readOnly: true,
    run: isProtected,
  }),
  enable_term_protect: setProtection("Turn termination protection on.", true),
  disable_term_protect: setProtection("Turn termination protection off.", false),

  show_detailed_monitoring: defineAction({
    doc: "Show the state of detailed CloudWatch monitoring.",
    args: noArgs,
    readOnly: true,
    run: async (client: Client, request) =>
      (await current(client, request)).machine.details.monitoring ?? null,
  }),
  enable_detailed_monitoring: setMonitoring("Turn detailed monitoring on.", "MonitorInstances"),
  disable_detailed_monitoring: setMonitoring("Turn detailed monitoring off.", "UnmonitorInstances"),

  get_console_output: defineAction({
    doc: "Show what the instance wrote to its console.",
    args: noArgs,
    readOnly: true,
    async run(client: Client, request) {
      const { output, ...rest } = await client.ec2(placeOf(request), "GetConsoleOutput", {
        InstanceId: request.machine.id,
      });
      return { ...rest, output_decoded: Buffer.from(String(output ?? ""), "base64").toString() };
    },
  }),
  get_password_data: defineAction({
    doc: "Show a Windows instance's administrator password, decrypted if a key is given.",
    args: z
      .object({
        key: secret(text.optional().describe("The private key, as PEM")),
        key_file: text.optional().describe("A file that holds it"),
      })
      .refine(
        ({ key, key_file }) => key === undefined || key_file === undefined,
        "give key or key_file, not both",
      ),
    readOnly: true,
    verbatim: true,
    async run(client: Client, request) {
      const { args, machine } = request;
      const key = args.key ?? (args.key_file && readLocalFile(client, args.key_file));
      const reply = await client.ec2(placeOf(request), "GetPasswordData", { InstanceId: machine.id });
      const data = String(reply.passwordData ?? "").trim();
      return key && data ? { ...reply, password: decryptPassword(key, data) } : reply;
    },
  }),

  ssm_create_association: association("Associate a Systems Manager document.", "CreateAssociation"),
  ssm_describe_association: association("Show the association with a document.", "DescribeAssociation"),
};
