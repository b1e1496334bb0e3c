import { DriverError, type Finding, isDriverError } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { nodePath } from "../../../api/transport.ts";
import * as wire from "../../../api/wire.ts";
import { error } from "../../../create/findings.ts";
import { parseProperties } from "../../../model/properties.ts";
import { isLocal, type Source } from "../../../model/sources.ts";
import type { Spec } from "../spec.ts";

/** By then a new guest shows in its node's own figures. */
const PLACEMENT_MS = 300_000;

export function wantedHost({ settings }: Client, spec: Spec): string | undefined {
  return spec.host ?? settings.default_host;
}

export async function checkNode(client: Client, name: string, signal: AbortSignal): Promise<Finding[]> {
  const nodes = await client.shared("/nodes", wire.nodes, signal);
  const names = nodes.map(({ node }) => node).sort();
  const status = nodes.find(({ node }) => node === name)?.status;
  if (!status) return [error("host", `There is no node ${name}`, `The cluster has ${names.join(", ")}.`)];
  return status === "offline" ? [error("host", `Node ${name} is offline`)] : [];
}

/** The nodes that `host: auto` may choose from, with the free memory of each. */
export async function candidates(
  client: Client,
  spec: Spec,
  sources: readonly Source[],
  signal: AbortSignal,
): Promise<{ node: string; free: number }[]> {
  const [source] = sources;
  const bound =
    sources.length > 1 || (source && spec.clone?.full === false && (await isLocal(client, source, signal)));
  const nodes = (await client.shared("/nodes", wire.nodes, signal)).filter(
    ({ node, status }) => status !== "offline" && (!bound || sources.some((held) => held.node === node)),
  );
  const measured = await Promise.all(
    nodes.map(async ({ node }) => {
      try {
        const { memory } = await client.shared(nodePath(node, "status"), wire.nodeStatus, signal);
        return [{ node, free: memory.total - memory.used }];
      } catch (failure) {
        if (!isDriverError(failure, "passing", "denied")) throw failure;
        client.context.log.warn(`host: auto passes over ${node}: ${failure.message}`);
        return [];
      }
    }),
  );
  if (measured.flat().length > 0) return measured.flat();
  throw new DriverError("fatal", "host: auto found no node whose free memory it could read", {
    hint: "It needs an online node, and Sys.Audit on /nodes.",
  });
}

/** Every node that a create might put the guest on. */
export async function possibleNodes(
  client: Client,
  spec: Spec,
  sources: readonly Source[],
  signal: AbortSignal,
): Promise<string[]> {
  const host = wantedHost(client, spec) ?? sources[0]?.node ?? "auto";
  return host === "auto" ? (await candidates(client, spec, sources, signal)).map(({ node }) => node) : [host];
}

/** The node with the most memory left, once the guests just sent to each are counted. */
export async function chooseNode(
  client: Client,
  spec: Spec,
  sources: readonly Source[],
  signal: AbortSignal,
): Promise<string> {
  const nodes = await candidates(client, spec, sources, signal);
  const now = client.context.clock.now();
  client.placements = client.placements.filter(({ at }) => now - at < PLACEMENT_MS);
  const left = nodes.map(({ node, free }) => ({
    node,
    free: client.placements.reduce((sum, placed) => sum - (placed.node === node ? placed.bytes : 0), free),
  }));
  const { node } = left.reduce((best, next) => (next.free > best.free ? next : best));
  const memory = parseProperties("memory", spec.parameters.memory ?? sources[0]?.config.memory).get(
    "current",
  );
  client.placements.push({ node, bytes: (Number(memory) || 512) * 2 ** 20, at: now });
  return node;
}
