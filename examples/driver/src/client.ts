import { type ConnectContext, type Operation, secret, text } from "@spindrift/core";
import { caFileSetting, createHttpClient, type HttpRequest, parseJson, statusError } from "@spindrift/http";
import * as z from "zod";

export const settings = z.object({
  url: z.url().describe("The address of the API"),
  project: text.describe("The project that holds the machines"),
  token: secret(text).describe("An API token for that project"),
  ca_file: caFileSetting,
});

type Call = Pick<HttpRequest<unknown>, "method" | "path" | "query" | "headers" | "repeatable"> & {
  json?: object;
};

export interface Client {
  readonly scope: string;
  readonly context: ConnectContext;
  send<T>(operation: Operation, call: Call, schema: z.ZodType<T>): Promise<T>;
  close(): Promise<void>;
}

export function connect(
  { url, project, token, ca_file }: z.output<typeof settings>,
  context: ConnectContext,
): Client {
  const baseUrl = `${url.replace(/\/$/, "")}/projects/${encodeURIComponent(project)}`;
  const http = createHttpClient(context, { baseUrl, caFile: ca_file });
  return {
    scope: new URL(baseUrl).href,
    context,
    close: () => http.close(),
    send: ({ signal }, { json, headers, ...call }, schema) =>
      http.request({
        ...call,
        signal,
        maxAttempts: 5,
        headers: { ...headers, authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: json && JSON.stringify(json),
        classify(reply) {
          if (reply.status >= 300) throw statusError(reply);
          return parseJson(reply, schema);
        },
      }),
  };
}
