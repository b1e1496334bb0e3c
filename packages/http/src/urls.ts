import { DriverError, isSecretKey, MASK } from "@spindrift/core";
import type { HttpRequest } from "./types.ts";

export function parseBaseUrl(baseUrl: string): URL {
  if (/^https?:\/\//i.test(baseUrl) && URL.canParse(baseUrl)) return new URL(baseUrl);
  throw new DriverError("fatal", `"${baseUrl}" is not an HTTP or HTTPS address`);
}

export function resolveUrl(
  base: URL,
  { path, query = {} }: Pick<HttpRequest<unknown>, "path" | "query">,
): URL {
  const under = `${base.origin}${base.pathname.replace(/\/$/, "")}/${path.replace(/^\//, "")}`;
  const url = onOrigin(base, /^[a-z][a-z\d+.-]*:\/\//i.test(path) ? path : under);
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [`${encodeURIComponent(name)}=${encodeURIComponent(value)}`],
  );
  if (pairs.length > 0) url.search = [url.search.slice(1), ...pairs].filter(Boolean).join("&");
  return url;
}

/** Links in replies are followed with the client's credentials, so they must not lead elsewhere. */
export function onOrigin(base: URL, link: string): URL {
  const url = URL.canParse(link, base.href) ? new URL(link, base) : undefined;
  if (url?.origin === base.origin) return url;
  const message = `Refused to follow a link from ${base.origin} to ${url?.origin ?? "an invalid address"}`;
  throw new DriverError("fatal", message, {
    code: "foreign-origin",
    hint: "If that is the API's real address, put it in the provider's settings.",
  });
}

/** The query, for a trace. */
export function maskedQuery(url: URL): string {
  const pairs = [...url.searchParams].map(([name, value]) => {
    const hide = isSecretKey(name) || /^sig$|(signature|token|ticket)$/i.test(name);
    return `${encodeURIComponent(name)}=${hide ? MASK : encodeURIComponent(value)}`;
  });
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}
