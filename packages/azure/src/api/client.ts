import { type ConnectContext, DriverError, ifPresent, type Operation, untilAborted } from "@spindrift/core";
import {
  createHttpClient,
  type HttpClient,
  type HttpOptions,
  type HttpRequest,
  parseData,
  parseJson,
  type Reply,
} from "@spindrift/http";
import * as z from "zod";
import { CLOUDS, type Settings } from "../settings.ts";
import { replyError } from "./errors.ts";
import { apiVersionOf } from "./ids.ts";
import { chooseLogin } from "./login/index.ts";
import { cacheTokens, type Endpoints } from "./login/token.ts";
import { pageReply } from "./wire.ts";

export interface ArmRequest extends Pick<HttpRequest<Reply>, "method" | "query" | "headers"> {
  /** An unescaped resource id or collection, or a link from an earlier reply. */
  readonly path: string;
  readonly body?: object | undefined;
  /** Nearly every call states a goal and can be sent twice. False for those that cannot. */
  readonly repeatable?: boolean;
  /** A status of failure whose reply the caller will read for itself. */
  readonly accept?: number;
}

export interface Recent {
  at: number;
  readonly value: Promise<unknown>;
  /** The checks of replacements that have relied on it, by machine name. */
  readonly checks: Map<string, object>;
}

export interface Client {
  readonly settings: Settings;
  readonly context: ConnectContext;
  readonly scope: string;
  /** `/subscriptions/…` */
  readonly subscription: string;
  /** What plans have read lately, by request. */
  readonly recent: Map<string, Recent>;
  group(name: string): string;
  /** Resolves only with a reply of success, or one that `accept` names. */
  send(request: ArmRequest, operation: Pick<Operation, "signal">): Promise<Reply>;
  close(): Promise<void>;
}

const publishedEndpoints = z.object({
  authentication: z.object({
    loginEndpoint: z.url({ protocol: /^https$/ }),
    audiences: z.tuple([z.string()], z.string()),
  }),
});

const withoutSlash = (url: string): string => url.replace(/\/+$/, "");

function successful(reply: Reply): Reply {
  if (reply.status >= 300) throw replyError(reply);
  return reply;
}

export function connect(settings: Settings, context: ConnectContext): Client {
  const clients = new Map<string, HttpClient>();
  function http(options: HttpOptions): HttpClient {
    const client = clients.get(options.baseUrl) ?? createHttpClient(context, options);
    clients.set(options.baseUrl, client);
    return client;
  }

  const cloud = CLOUDS.get(settings.cloud_environment);
  const baseUrl = withoutSlash(
    settings.resource_manager_url ?? cloud?.resourceManager ?? settings.cloud_environment,
  );
  const arm = http({ baseUrl, caFile: settings.ca_file });

  async function endpoints(): Promise<Endpoints> {
    const authority = settings.authority_url ?? cloud?.authority;
    if (authority) return { authority, audience: baseUrl };
    const { authentication } = await arm.request({
      path: "/metadata/endpoints",
      query: { "api-version": "2015-01-01" },
      signal: context.signal,
      classify: (reply) => parseJson(successful(reply), publishedEndpoints),
    });
    return { authority: withoutSlash(authentication.loginEndpoint), audience: authentication.audiences[0] };
  }

  const logIn = chooseLogin({ settings, context, http });
  const tokens = cacheTokens(context, async () => logIn(await endpoints()));
  const subscription = `/subscriptions/${settings.subscription_id}`;

  return {
    settings,
    context,
    scope: `${new URL(baseUrl).host}/${settings.subscription_id.toLowerCase()}`,
    subscription,
    recent: new Map(),
    group: (name) => `${subscription}/resourceGroups/${name}`,
    async send({ path, query, headers, body, method, repeatable = true, accept }, { signal }) {
      signal.throwIfAborted();
      // Logging in has a deadline of its own, so that its failure is the one reported.
      await untilAborted(tokens.get(), signal);
      const isLink = !path.startsWith("/");
      return arm.request({
        method,
        path: isLink ? path : path.split("/").map(encodeURIComponent).join("/"),
        query: isLink ? undefined : { "api-version": apiVersionOf(path), ...query },
        headers: {
          accept: "application/json",
          ...(body && { "content-type": "application/json" }),
          ...headers,
        },
        body: body && JSON.stringify(body),
        repeatable,
        signal,
        prepare: async () => ({ authorization: `Bearer ${await tokens.get()}` }),
        refresh({ status }, { authorization = "" }) {
          if (status === 401) tokens.drop(authorization.replace("Bearer ", ""));
          return status === 401;
        },
        classify: (reply) => (reply.status === accept ? reply : successful(reply)),
      });
    },
    async close() {
      await Promise.all([...clients.values()].map((client) => client.close()));
    },
  };
}

type Reading = Pick<Operation, "signal">;

export async function get<Body>(
  client: Client,
  request: ArmRequest,
  schema: z.ZodType<Body>,
  operation: Reading,
): Promise<Body> {
  return parseJson(await client.send(request, operation), schema);
}

/** Undefined only when Azure says that there is no such resource. */
export function find<Body>(
  client: Client,
  request: ArmRequest,
  schema: z.ZodType<Body>,
  operation: Reading,
): Promise<Body | undefined> {
  return ifPresent(get(client, request, schema, operation));
}

const MAX_PAGES = 10_000;

/** A page may be empty and still have a next one. */
export async function* pages(
  client: Client,
  first: ArmRequest,
  operation: Reading,
): AsyncGenerator<unknown[]> {
  const followed = new Set<string>();
  for (let request = first; ; ) {
    const { value, nextLink } = await get(client, request, pageReply, operation);
    yield value;
    if (!nextLink) return;
    if (followed.has(nextLink) || followed.size >= MAX_PAGES) {
      throw new DriverError("fatal", `The list ${first.path} repeats itself or has over ${MAX_PAGES} pages`);
    }
    followed.add(nextLink);
    request = { path: nextLink };
  }
}

/** A whole list, or an error. */
export async function getAll<Item>(
  client: Client,
  target: string | ArmRequest,
  schema: z.ZodType<Item>,
  operation: Reading,
): Promise<Item[]> {
  const items: Item[] = [];
  const request = typeof target === "string" ? { path: target } : target;
  for await (const page of pages(client, request, operation)) {
    items.push(...parseData({ request: `GET ${request.path}`, repeatable: true }, z.array(schema), page));
  }
  return items;
}
