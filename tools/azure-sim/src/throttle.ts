import { retryAfter, type SimClock } from "./clock.ts";
import { Refusal } from "./protocol.ts";

interface Limit {
  readonly key: string;
  readonly size: number;
  readonly perMinute: number;
}

export interface Metered {
  readonly principal: string;
  readonly operation: string;
  readonly method: string;
  readonly path: string;
}

/** The Compute and Network providers' own limits, behind the front door's. */
function providerLimits({ operation, method, path }: Metered): Limit[] {
  const lower = path.toLowerCase();
  if (lower.includes("/microsoft.network/")) {
    const size = method === "GET" ? 10_000 : 1000;
    return [{ key: `network ${method === "GET"}`, size, perMinute: size / 5 }];
  }
  if (operation === "Operations_Get") return [{ key: lower, size: 45, perMinute: 15 }];
  const verb = /^VirtualMachines_(\w+)/.exec(operation)?.[1];
  if (verb === undefined) return [];
  if (verb.startsWith("List")) return [{ key: "vm lists", size: 900, perMinute: 300 }];
  const vm = lower.split("/").slice(0, 9).join("/");
  if (verb === "Get") return [{ key: `read ${vm}`, size: 36, perMinute: 12 }];
  const kind =
    verb === "CreateOrUpdate" ? "create" : /^(Delete|Deallocate)$/.test(verb) ? "delete" : "update";
  const own = { key: `${kind} ${vm}`, size: 12, perMinute: 4 };
  return kind === "create" ? [own, { key: "vm creates", size: 1500, perMinute: 500 }] : [own];
}

/** Spends a request's tokens and gives the header that says what is left, or refuses it with 429. */
export function createThrottle(clock: SimClock): (request: Metered) => Record<string, string> {
  const buckets = new Map<string, { tokens: number; at: number }>();

  function spend({ key, size, perMinute }: Limit): number {
    const now = clock.now();
    const last = buckets.get(key) ?? { tokens: size, at: now };
    const tokens = Math.min(size, last.tokens + ((now - last.at) * perMinute) / 60_000);
    if (tokens < 1) {
      const wait = { "retry-after": retryAfter(clock, ((1 - tokens) * 60_000) / perMinute) };
      throw new Refusal(429, "TooManyRequests", `Too many requests for '${key}'.`, wait);
    }
    buckets.set(key, { tokens: tokens - 1, at: now });
    return Math.floor(tokens - 1);
  }

  return (request) => {
    const kind = request.method === "GET" ? "reads" : request.method === "DELETE" ? "deletes" : "writes";
    const rate = kind === "reads" ? { size: 250, perMinute: 1500 } : { size: 200, perMinute: 600 };
    const left = spend({ key: `${kind} ${request.principal}`, ...rate });
    providerLimits(request).forEach(spend);
    return { [`x-ms-ratelimit-remaining-subscription-${kind}`]: String(left) };
  };
}
