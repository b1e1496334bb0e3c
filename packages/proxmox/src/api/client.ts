import { type ConnectContext, DriverError, isDriverError } from "@spindrift/core";
import type { ZodType } from "zod";
import { type Cached, cached } from "../cache.ts";
import type { Settings } from "../settings.ts";
import { type Api, createApi, nodePath, type ReadOptions } from "./transport.ts";
import * as wire from "./wire.ts";

const SHARED_MS = 10_000;

export interface Client {
  readonly api: Api;
  readonly settings: Settings;
  readonly context: ConnectContext;
  readonly scope: Cached<string>;
  /** A read whose answer the machines of one plan can share for a few seconds. */
  shared<T>(path: string, schema: ZodType<T>, signal: AbortSignal, options?: ReadOptions): Promise<T>;
  /** Like `shared`, but never from before this client's last listing or write. For what the driver itself changes. */
  recent: Client["shared"];
  /** Creates in flight, by the id that each is trying. */
  readonly creating: Map<number, { readonly name: string; readonly mark: string }>;
  /** Ids that planned machines ask for, which are not to be handed to others. */
  readonly declaredIds: Map<number, string>;
  /** By token, the id for which a create has been sent, and may have worked. */
  readonly attempts: Map<string, number>;
  /** Memory promised by `host: auto`, which the nodes' own figures do not show yet. */
  placements: { readonly node: string; readonly bytes: number; readonly at: number }[];
  /** The last clone queued for each container, which allows one at a time. */
  readonly cloneQueues: Map<number, Promise<unknown>>;
  /** Since when listings have seen each guest locked by someone else's create. */
  readonly lockedSince: Map<number, number>;
}

export function connect(settings: Settings, context: ConnectContext): Client {
  const api = createApi(settings, context);
  return {
    api,
    settings,
    context,
    scope: cached(context, Infinity, (signal) => identify(api, signal)),
    shared: sharedReads(api, context),
    recent: sharedReads(api, context),
    creating: new Map(),
    declaredIds: new Map(),
    attempts: new Map(),
    placements: [],
    cloneQueues: new Map(),
    lockedSince: new Map(),
  };
}

function sharedReads(api: Api, context: ConnectContext): Client["shared"] {
  const reads = new Map<string, Cached<unknown>>();
  return <T>(path: string, schema: ZodType<T>, signal: AbortSignal, options?: ReadOptions): Promise<T> => {
    const key = JSON.stringify([path, options?.query ?? {}]);
    const read =
      reads.get(key) ??
      cached(context, SHARED_MS, (own) => api.get(path, schema, own, { ...options, impatient: true }));
    reads.set(key, read);
    // A path is always read with the same schema.
    return read.get(signal) as Promise<T>;
  };
}

/** The same client with none of its earlier answers, for a decision that cannot be taken back. */
export function uncached(client: Client): Client {
  const { api, context } = client;
  return { ...client, shared: sharedReads(api, context), recent: sharedReads(api, context) };
}

export function forgetRecent(client: Client): void {
  client.recent = sharedReads(client.api, client.context);
}

/** Every node shows the cluster's own authority to any user. A cluster's name is neither unique nor public. */
async function identify(api: Api, signal: AbortSignal): Promise<string> {
  const nodes = await api.get("/nodes", wire.nodes, signal);
  let failure = new DriverError("passing", `No node behind ${api.origin} is online`);
  for (const { node } of nodes.filter(({ status }) => status !== "offline")) {
    try {
      const files = await api.get(nodePath(node, "certificates", "info"), wire.certificates, signal, {
        impatient: true,
      });
      const authority = files.find(({ filename }) => filename === "pve-root-ca.pem")?.fingerprint;
      return authority ? `cluster-${authority.replaceAll(":", "").slice(0, 32).toLowerCase()}` : api.origin;
    } catch (error) {
      if (!isDriverError(error, "passing")) throw error;
      failure = error;
    }
  }
  throw failure;
}
