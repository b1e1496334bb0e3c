import { execFile } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { promisify } from "node:util";
import { DriverError, describeError, isDriverError, type Operation, type SpecRequest } from "@spindrift/core";
import { fromYaml } from "@spindrift/core/kit";
import * as z from "zod";
import type { Client } from "../../../api/client.ts";
import type { Host } from "../../../model/host.ts";
import { look } from "../../../model/look.ts";
import type { Spec } from "../spec.ts";

const SALT_TIMEOUT_MS = 60_000;

interface WakeUp {
  /** Twelve hex digits. */
  readonly mac: string;
  readonly broadcast: string;
  readonly port: number;
}

export async function wakeIfAsleep(client: Client, host: Host, request: SpecRequest<Spec>): Promise<void> {
  const { wake_on_lan_mac: given, wol_sender_node: sender, wol_boot_wait: seconds } = request.spec;
  if (!given) return;
  try {
    await look(client, host, request);
    return;
  } catch (error) {
    // A host that refuses the login is awake.
    if (!isDriverError(error, "passing")) return;
  }
  const [written, broadcast = "255.255.255.255", port = 9] = given;
  const wakeUp = { mac: written.replace(/[^0-9a-f]/gi, ""), broadcast, port };
  request.progress(`waking it${sender ? ` through ${sender}` : ""}`);
  await (sender ? sendFromMinion(client, sender, wakeUp, request) : send(wakeUp));
  await client.context.clock.sleep(seconds * 1000, request.signal);
}

async function send({ mac, broadcast, port }: WakeUp): Promise<void> {
  const packet = Buffer.from("ff".repeat(6) + mac.repeat(16), "hex");
  const socket = createSocket("udp4");
  try {
    await once(socket.bind(), "listening");
    socket.setBroadcast(true);
    await new Promise((resolve, reject) => {
      socket.send(packet, port, broadcast, (error) => (error ? reject(error) : resolve(undefined)));
    });
  } catch (cause) {
    const message = `The wake-up packet cannot be sent to ${broadcast}: ${describeError(cause)}`;
    throw new DriverError("fatal", message, {
      cause,
      hint: "Check wake_on_lan_mac, or set wol_sender_node.",
    });
  } finally {
    socket.close();
  }
}

/** A broadcast stays in its own network, which is why a minion there sends it. */
async function sendFromMinion(
  { context }: Client,
  sender: string,
  { mac, broadcast, port }: WakeUp,
  { signal }: Operation,
): Promise<void> {
  const options = ["--config-dir", context.resolvePath("."), "--out=json", "--static", "--list"];
  // With dashes, since Salt would read digits alone, or with colons, as a number.
  const args = [
    ...options,
    "--",
    sender,
    "network.wol",
    mac.replace(/..\B/g, "$&-"),
    broadcast,
    String(port),
  ];
  let answer: string;
  try {
    const how = { env: context.env, signal, timeout: SALT_TIMEOUT_MS };
    answer = (await promisify(execFile)("salt", args, how)).stdout;
    if (
      fromYaml(z.record(z.string(), z.unknown()), { typed: true }).safeParse(answer).data?.[sender] === true
    )
      return;
  } catch (error) {
    signal.throwIfAborted();
    answer = z.object({ stdout: z.string() }).safeParse(error).data?.stdout || describeError(error);
  }
  throw new DriverError(
    "fatal",
    `\`salt ${sender} network.wol\` failed: ${answer.replace(/\s+/g, " ").trim()}`,
    {
      hint: "Run this on the master, or remove wol_sender_node to send the packet from this host.",
    },
  );
}
