import { setTimeout } from "node:timers/promises";
import {
  type ConnectContext,
  isJsonObject,
  type Json,
  type JsonObject,
  type Machine,
  retry,
} from "@spindrift/core";
import type { Settings } from "../settings.ts";
import { type Batcher, createBatcher } from "./batch.ts";
import { type ResolvedSettings, withAwsDefaults } from "./defaults.ts";
import { hasCode, unreadable } from "./errors.ts";
import { credentialsFor } from "./login/index.ts";
import { filters, type Params } from "./params.ts";
import { createApi } from "./transport.ts";
import { itemsOf } from "./xml.ts";

/** How long EC2 may take to show what it has just made. */
export const VISIBILITY_MS = 300_000;

/** How long a search waits for company: briefly for a first look, and longer between polls. */
const GATHER_MS = 40;
const POLL_MS = 1500;
const LOOKUP_LIFE_MS = 60_000;
export const MAX_FILTER_VALUES = 200;
export const MAX_PAGES = 10_000;

export interface Place {
  readonly region: string;
  readonly signal: AbortSignal;
}

/** A Describe action, and the element of its reply that holds the results. */
export interface Query {
  readonly action: string;
  /** Left out if the reply is the one result. */
  readonly set?: string;
  /** Left out for an action that has no pages, or beside ids, which EC2 does not page. */
  readonly pageSize?: number | undefined;
}

export interface Search extends Query {
  readonly filter: string;
  /** The same for every search with this action and filter. */
  readonly params?: Params;
  /** Whether this repeats an earlier look. */
  readonly poll?: boolean;
}

export interface Write {
  readonly action: string;
  readonly params: Params;
}

/** The machines of one region in one listing, and what has been read for all of them at once. */
export interface Peers {
  readonly machines: readonly Machine[];
  readonly readers: Map<string, Batcher<ReadonlyMap<unknown, readonly Json[]>>>;
}

export interface Client {
  readonly settings: ResolvedSettings;
  /** Once a listing has shown it. */
  account?: string | undefined;
  readonly context: ConnectContext;
  /** Instances that this client launched and that no Describe has shown yet, by id. */
  readonly unseen: Map<string, Machine>;
  /** When this client launched each, by this host's clock, which may not agree with EC2's. */
  readonly launchedAt: Map<string, number>;
  /** The ids of existing instances that this client took over, until a plan names them for destruction. */
  readonly takenOver: Set<string>;
  /** The mark that this client last wrote on each instance, by id. */
  readonly marks: Map<string, string>;
  /** By a listed machine's `details`, so they last as long as the listing, and a later read starts afresh. */
  readonly peers: WeakMap<JsonObject, Peers>;
  ec2(at: Place, action: string, params?: Params): Promise<JsonObject>;
  ssm(at: Place, action: string, params: Params): Promise<JsonObject>;
  sts(at: Place, action: string): Promise<JsonObject>;
  /** Shares one request with concurrent searches, so the result holds their matches too. */
  search(at: Place, search: Search, values: readonly string[]): Promise<readonly Json[]>;
  /** For what seldom changes: the answer is kept for a minute. */
  lookUp(at: Place, query: Query, params: Params): Promise<readonly Json[]>;
  close(): Promise<void>;
}

export function connect(given: Settings, context: ConnectContext): Client {
  const settings = withAwsDefaults(given, context);
  const { clock } = context;
  const api = createApi(settings, context);
  const credentials = credentialsFor(settings, context, api);
  const batchers = new Map<string, Batcher<readonly Json[]>>();

  function shared(identity: unknown, make: () => Batcher<readonly Json[]>): Batcher<readonly Json[]> {
    const key = JSON.stringify(identity);
    const batcher = batchers.get(key) ?? make();
    batchers.set(key, batcher);
    return batcher;
  }

  function newSearch(region: string, search: Search): Batcher<readonly Json[]> {
    async function gather(signal: AbortSignal): Promise<void> {
      if (search.poll) await clock.sleep(POLL_MS, signal);
      await setTimeout(GATHER_MS);
    }
    return createBatcher(gather, async (values, signal) => {
      const answers: Promise<Json[]>[] = [];
      for (let from = 0; from < values.length; from += MAX_FILTER_VALUES) {
        const Filter = filters({ [search.filter]: values.slice(from, from + MAX_FILTER_VALUES) });
        answers.push(describeAll(client, { region, signal }, search, { ...search.params, Filter }));
      }
      return (await Promise.all(answers)).flat();
    });
  }

  function newLookup(region: string, query: Query, params: Params): Batcher<readonly Json[]> {
    let known: { readonly items: readonly Json[]; readonly until: number } | undefined;
    return createBatcher(
      () => Promise.resolve(),
      async (_, signal) => {
        if (known && clock.now() < known.until) return known.items;
        const items = await describeAll(client, { region, signal }, query, params);
        known = { items, until: clock.now() + LOOKUP_LIFE_MS };
        return items;
      },
    );
  }

  const client: Client = {
    settings,
    context,
    unseen: new Map(),
    launchedAt: new Map(),
    takenOver: new Set(),
    marks: new Map(),
    peers: new WeakMap(),
    ec2: (at, action, params = {}) => api.call({ ...at, service: "ec2", action, params, credentials }),
    ssm: (at, action, params) => api.call({ ...at, service: "ssm", action, params, credentials }),
    sts: (at, action) => api.call({ ...at, service: "sts", action, params: {}, credentials }),
    search: ({ region, signal }, search, values) =>
      shared([region, search.action, search.filter, search.poll ?? false], () => newSearch(region, search))(
        values,
        signal,
      ),
    lookUp: ({ region, signal }, query, params) =>
      shared([region, query.action, params], () => newLookup(region, query, params))([], signal),
    close: api.close,
  };
  return client;
}

/** Follows NextToken to the end. An empty page is not the end. */
export async function* pages(
  client: Client,
  at: Place,
  query: Query,
  params: Params = {},
): AsyncGenerator<readonly Json[]> {
  const what = `The reply to ${query.action} in ${at.region}`;
  const seen = new Set<string>();
  let NextToken: string | undefined;
  do {
    const reply = await client.ec2(at, query.action, { ...params, MaxResults: query.pageSize, NextToken });
    if (query.set === undefined) return yield [reply];
    const set = reply[query.set];
    const items = itemsOf(set);
    // A reply that says nothing must not pass for one that says "none".
    if (set === undefined || (isJsonObject(set) && items.length === 0))
      throw unreadable(what, `it has no proper ${query.set}`);
    yield items;
    NextToken = typeof reply.nextToken === "string" ? reply.nextToken : undefined;
    if (NextToken && (seen.has(NextToken) || seen.add(NextToken).size >= MAX_PAGES)) {
      throw unreadable(what, "its pages never end");
    }
  } while (NextToken);
}

export async function describeAll(
  client: Client,
  at: Place,
  query: Query,
  params: Params = {},
): Promise<Json[]> {
  const all: (readonly Json[])[] = [];
  for await (const page of pages(client, at, query, params)) all.push(page);
  return all.flat();
}

/** A write to something that is known to exist, though not every part of EC2 may have heard yet. */
export function callOnNew(client: Client, at: Place, action: string, params: Params): Promise<JsonObject> {
  return retry(() => client.ec2(at, action, params), {
    clock: client.context.clock,
    signal: at.signal,
    timeoutMs: VISIBILITY_MS,
    shouldRetry: (error) => error.kind === "not-found",
  });
}

/** Throws what the request itself would, as far as EC2 checks. False if the server carried it out instead. */
export async function dryRun(client: Client, at: Place, { action, params }: Write): Promise<boolean> {
  try {
    await client.ec2(at, action, { ...params, DryRun: true });
    return false;
  } catch (error) {
    if (hasCode(error, "DryRunOperation")) return true;
    throw error;
  }
}
