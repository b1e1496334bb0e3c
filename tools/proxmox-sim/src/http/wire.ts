import type { IncomingMessage, ServerResponse } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import * as z from "zod";
import { badParameters, fail } from "../errors.ts";

export interface Reply {
  readonly status: number;
  readonly reason: string;
  readonly body: string;
  readonly contentType?: string;
}

const jsonBody = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]));

/** Like the server, this splits on `;` as well as `&`. No route served here takes an array. */
export function parseForm(text: string): Record<string, string> {
  const params = new Map<string, string>();
  for (const pair of text.split(/[&;]/).filter(Boolean)) {
    const [key = "", ...rest] = pair
      .replaceAll("+", " ")
      .split("=")
      .map((part) => percentDecode(part));
    if (params.has(key)) badParameters({ [key]: "type check ('string') failed - got ARRAY" });
    params.set(key, rest.join("="));
  }
  return Object.fromEntries(params);
}

function parseJson(text: string): Record<string, string> {
  let values: z.infer<typeof jsonBody>;
  try {
    values = jsonBody.parse(JSON.parse(text));
  } catch {
    return fail("malformed JSON: expected an object of strings, numbers and booleans", 400);
  }
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) =>
      value === null ? [] : [[key, String(typeof value === "boolean" ? Number(value) : value)]],
    ),
  );
}

export async function readBody(request: IncomingMessage, limit: number): Promise<Record<string, string>> {
  const { method, headers } = request;
  const length = Number(headers["content-length"] ?? 0);
  if (headers["transfer-encoding"]) fail("chunked transfer encoding not supported", 501);
  if (length === 0) return {};
  if (method !== "POST" && method !== "PUT") fail(`Unexpected content for method '${method}'`, 501);
  const chunks: Buffer[] = [];
  for await (const chunk of request) if (length <= limit) chunks.push(chunk);
  if (length > limit) fail("for data too large", 501);
  const text = Buffer.concat(chunks).toString();
  return headers["content-type"]?.startsWith("application/json") ? parseJson(text) : parseForm(text);
}

/** JSON with its keys in random order, as Perl's hashes give them. */
export function shuffledJson(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item !== "object" || item === null || Array.isArray(item)) return item;
    const ranked = Object.entries(item).map((entry) => ({ entry, rank: Math.random() }));
    return Object.fromEntries(ranked.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry));
  });
}

export function send(response: ServerResponse, { status, reason, body, contentType }: Reply): void {
  const firstLine = (reason.split("\n")[0] ?? "").replace(/[^\x20-\x7e]/g, "?");
  response.writeHead(status, firstLine, {
    "Content-Type": contentType ?? "application/json;charset=UTF-8",
    "Content-Length": Buffer.byteLength(body),
    Server: "pve-api-daemon/3.0",
    ...(status >= 400 && { Connection: "close" }),
  });
  response.end(body);
}
