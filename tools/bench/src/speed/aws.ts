import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { DEFAULT_ACCOUNT, type Ec2Sim, IMAGES, startEc2Sim } from "@spindrift/ec2-sim";
import { createAuthority } from "@spindrift/lab/certificates";
import { pythonTool } from "@spindrift/lab/needs";
import { writeFiles } from "@spindrift/lab/scratch";
import { prepareCloud, required } from "./programs.ts";
import { type Bench, LATENCY_MS, numbered } from "./row.ts";

export const SIZE = "t3.micro";

export interface Endpoint {
  readonly endpoint: string;
  readonly ca: string | undefined;
}

const motoPath = (): string => required(pythonTool("moto", "moto_server"));
export const keyOf = (alias: string): string => `AKIA${alias.toUpperCase()}`;

/** One provider for each alias, with a key of its own. The profile `small` is on the first. */
export async function prepareEc2(bench: Bench, { endpoint, ca }: Endpoint, aliases: string[]): Promise<void> {
  const providerFor = (alias: string): object => ({
    driver: "ec2",
    id: keyOf(alias),
    key: "fake-secret-key",
    endpoint,
    ca_file: join(bench.folder, "ca.pem"),
    location: "us-east-1",
    keyname: "lab",
    private_key: join(bench.folder, "key.pem"),
    ssh_interface: "private_ips",
    wait_for_ip_interval: 1,
  });
  await prepareCloud(bench);
  writeFiles(bench.folder, {
    "ca.pem": ca ?? "",
    "key.pem": "",
    "cloud.providers": JSON.stringify(
      Object.fromEntries(aliases.map((alias) => [alias, providerFor(alias)])),
    ),
    "cloud.profiles": JSON.stringify({ small: { provider: aliases[0], image: IMAGES.newer.id, size: SIZE } }),
  });
}

export function mapOf(names: readonly string[]): string {
  return `small:\n${names.map((name) => `  - ${name}\n`).join("")}`;
}

export async function startMoto({ defer }: Bench): Promise<Ec2Sim> {
  const sim = await startEc2Sim({ moto: motoPath(), salt: true, latencyMs: LATENCY_MS });
  defer(sim.close);
  return sim;
}

/** moto's reply to DescribeInstances for `count` machines, launched one by one and named `ALIAS-webN`. */
async function recordListing(count: number): Promise<string> {
  const sim = await startEc2Sim({ moto: motoPath() });
  try {
    for (const name of numbered("ALIAS-web", count)) {
      await sim.direct("RunInstances", {
        ...{ ImageId: IMAGES.newer.id, InstanceType: SIZE, MinCount: "1", MaxCount: "1" },
        "TagSpecification.1.ResourceType": "instance",
        "TagSpecification.1.Tag.1.Key": "Name",
        "TagSpecification.1.Tag.1.Value": name,
      });
    }
    // Not `direct`: Salt depends on the order of elements that the simulator restores.
    const reply = await fetch(sim.url, {
      method: "POST",
      headers: { authorization: "AWS4-HMAC-SHA256 Credential=bench/20250101/us-east-1/ec2/aws4_request" },
      body: new URLSearchParams({ Action: "DescribeInstances", Version: "2016-11-15", MaxResults: "1000" }),
    });
    if (!reply.ok) throw new Error(`moto refused DescribeInstances: ${await reply.text()}`);
    return await reply.text();
  } finally {
    await sim.close();
  }
}

export interface Listings extends Endpoint {
  /** The recorded reply. */
  readonly xml: string;
  requests(): number;
}

/** Serves one recorded listing to every account, under its own names. moto takes longer than either client. */
export async function serveListings({ defer }: Bench, aliases: string[], count: number): Promise<Listings> {
  const xml = await recordListing(count);
  const replies = new Map(
    aliases.map((alias, index) => [
      keyOf(alias),
      Buffer.from(xml.replaceAll("ALIAS", alias).replaceAll(DEFAULT_ACCOUNT, String(1e11 + index))),
    ]),
  );
  let requests = 0;
  const authority = await createAuthority();
  const server = createServer(await authority.issue(), async (request, response) => {
    requests++;
    const [body] = await Promise.all([text(request), setTimeout(LATENCY_MS)]);
    const reply = replies.get(/Credential=(\w+)/.exec(request.headers.authorization ?? "")?.[1] ?? "");
    if (reply && `${request.url}${body}`.includes("Action=DescribeInstances"))
      response.writeHead(200, { "content-type": "text/xml;charset=UTF-8" }).end(reply);
    else response.writeHead(400).end("Only DescribeInstances was recorded, for the benchmark's own keys.");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  const endpoint = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { endpoint, ca: authority.ca, xml, requests: () => requests };
}
