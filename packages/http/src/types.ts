import type { ConnectContext } from "@spindrift/core";

/** A driver passes its `ConnectContext`. */
export type HttpContext = Pick<
  ConnectContext,
  "log" | "clock" | "signal" | "env" | "resolvePath" | "conceal" | "timeoutMs" | "reportTime"
>;

export type Method = "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE";

export type HeaderMap = Readonly<Record<string, string>>;

export interface HttpOptions {
  /** The client's one origin. A path in it is put before the path of each request. */
  readonly baseUrl: string;
  /** Default 16. Further requests wait their turn. */
  readonly maxInFlight?: number | undefined;
  /** The user's `ca_file`, as written. Trusted beside Node's own authorities. */
  readonly caFile?: string | undefined;
  /** The same, as PEM text. */
  readonly ca?: string | undefined;
  /** The SHA-256 of the one certificate to accept, whoever signed it and whatever `verify` says. */
  readonly fingerprint?: string | undefined;
  /** False accepts any certificate. */
  readonly verify?: boolean | undefined;
  /** False ignores the proxy variables, as a metadata service needs. */
  readonly proxy?: boolean | undefined;
  /** Default 128 MiB. */
  readonly maxBodyBytes?: number | undefined;
  /** Replaces the advice given when the server's certificate is not trusted. */
  readonly trustHint?: string | undefined;
  /** Replaces the advice given when the server does not answer in time. */
  readonly timeoutHint?: string | undefined;
}

/** One try at a request, about to be sent. */
export interface Attempt {
  readonly method: Method;
  readonly url: URL;
  /** Names are in lower case. */
  readonly headers: HeaderMap;
  readonly body: string | Uint8Array | undefined;
  /** Aborts with the request, or when its time is up. */
  readonly signal: AbortSignal;
}

export interface Reply {
  /** Such as "GET https://pve1:8006/api2/json/version", for messages. It has no query. */
  readonly request: string;
  /** Whether the request can safely be sent twice. */
  readonly repeatable: boolean;
  readonly status: number;
  readonly statusText: string;
  /** Names are in lower case. */
  readonly headers: HeaderMap;
  readonly text: string;
  /** From `Retry-After`. */
  readonly retryAfterMs: number | undefined;
}

export interface HttpRequest<T> {
  /** Default GET. */
  readonly method?: Method | undefined;
  /** Already escaped. Either a path under `baseUrl`, or a whole URL on its origin. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>> | undefined;
  readonly headers?: HeaderMap | undefined;
  readonly body?: string | Uint8Array | undefined;
  readonly signal: AbortSignal;
  /** Whether sending it twice does no harm. Default: only GET and HEAD. */
  readonly repeatable?: boolean | undefined;
  /** Default: the context's. */
  readonly timeoutMs?: number | undefined;
  /** Default: as many as fit in the time. */
  readonly maxAttempts?: number | undefined;
  /** Lets a GET or HEAD follow up to five redirects on the client's origin. */
  readonly followRedirects?: boolean | undefined;
  /** More headers for each attempt, such as a signature or a token. It may itself use the client. */
  prepare?(attempt: Attempt): HeaderMap | Promise<HeaderMap>;
  /**
   * Called when `classify` throws `denied`. Return true, having dropped the stale credentials, to try
   * again with what `prepare` gives next. That happens at most once for a request.
   */
  refresh?(reply: Reply, sent: HeaderMap): boolean | Promise<boolean>;
  /** Turns any reply into a value, or throws a `DriverError`. Passing and throttled ones are retried. */
  classify(reply: Reply): T;
}

export interface HttpClient {
  readonly origin: string;
  request<T>(request: HttpRequest<T>): Promise<T>;
  /** Ends every request and closes every socket. */
  close(): Promise<void>;
}
