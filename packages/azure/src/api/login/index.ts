import type { ConnectContext } from "@spindrift/core";
import { createCache, untilRenewal } from "@spindrift/core/kit";
import { createHttpClient, type HttpClient, type HttpOptions, parseJson } from "@spindrift/http";
import * as z from "zod";
import { CLOUDS, type Settings, withoutSlash } from "../../settings.ts";
import { replyError } from "../errors.ts";
import { chooseLogin } from "./choose.ts";
import type { Endpoints, LoginContext, Token } from "./token.ts";

interface Tokens {
  /** Concurrent requests share one login. */
  get(signal: AbortSignal): Promise<string>;
  /** Forgets a token that was refused, unless it has been replaced already. */
  drop(value: string): void;
  close(): Promise<void>;
}

const publishedEndpoints = z.object({
  authentication: z.object({
    loginEndpoint: z.url({ protocol: /^https$/ }),
    audiences: z.tuple([z.string()], z.string()),
  }),
});

async function findEndpoints({ settings, context, http }: LoginContext, baseUrl: string): Promise<Endpoints> {
  const authority = settings.authority_url ?? CLOUDS.get(settings.cloud_environment)?.authority;
  if (authority) return { authority, audience: baseUrl };
  const { authentication } = await http({ baseUrl }).request({
    path: "/metadata/endpoints",
    query: { "api-version": "2015-01-01" },
    signal: context.signal,
    classify(reply) {
      if (reply.status >= 300) throw replyError(reply);
      return parseJson(reply, publishedEndpoints);
    },
  });
  return { authority: withoutSlash(authentication.loginEndpoint), audience: authentication.audiences[0] };
}

/** Tokens for the Resource Manager at `baseUrl`. */
export function createTokens(settings: Settings, context: ConnectContext, baseUrl: string): Tokens {
  const clients = new Map<string, HttpClient>();
  function http(options: HttpOptions): HttpClient {
    const client =
      clients.get(options.baseUrl) ?? createHttpClient(context, { caFile: settings.ca_file, ...options });
    clients.set(options.baseUrl, client);
    return client;
  }
  const login = { settings, context, http };
  const logIn = chooseLogin(login);
  const cache = createCache<Token>(context, ({ lifetimeMs }) => untilRenewal(lifetimeMs));
  let current: Token | undefined;

  async function renew(): Promise<Token> {
    current = undefined;
    current = await logIn(await findEndpoints(login, baseUrl));
    context.conceal(current.value);
    return current;
  }

  return {
    get: async (signal) => (await cache.get("token", signal, renew)).value,
    drop(value) {
      if (value === current?.value) cache.forget();
    },
    async close() {
      await Promise.all([...clients.values()].map((client) => client.close()));
    },
  };
}
