// Salt's `http_query` filter: one request, whose failure is part of the answer.
import type { Json, JsonObject } from "@spindrift/core";
import * as z from "zod";
import { asMeant, toJson } from "../tree.ts";
import { readYaml, refuseErrors } from "../yaml/read.ts";

const DEADLINE_SECONDS = 30;
const MAX_BYTES = 32_000_000;

const fields = z.record(z.string(), z.coerce.string());
const flag = z.boolean().default(false);

export const HTTP_PARAMETERS = {
  url: z.url({ protocol: /^https?$/ }),
  method: z.string().default("GET"),
  params: fields.nullish(),
  data: z.union([z.string(), fields]).nullish(),
  header_dict: fields.nullish(),
  header_list: z.array(z.string()).nullish(),
  username: z.string().nullish(),
  password: z.string().nullish(),
  decode: flag,
  decode_type: z.enum(["auto", "json", "yaml", "plain"]).default("auto"),
  status: flag,
  headers: flag,
  text: flag,
  test: flag,
  // Which of Python's clients Salt uses.
  backend: z.string().nullish(),
};

type Query = z.infer<z.ZodObject<typeof HTTP_PARAMETERS>>;

function requestOf(query: Query): Request {
  const url = new URL(query.url);
  for (const [name, value] of Object.entries(query.params ?? {})) url.searchParams.append(name, value);
  const listed = (query.header_list ?? []).map((line) => line.split(/:(.*)/, 2));
  const headers = new Headers({ ...Object.fromEntries(listed), ...query.header_dict });
  const user = query.username ?? decodeURIComponent(url.username);
  const login = Buffer.from(`${user}:${query.password ?? decodeURIComponent(url.password)}`);
  if (user) headers.set("authorization", `Basic ${login.toString("base64")}`);
  [url.username, url.password] = ["", ""];
  const { method, data = null } = query;
  if (data !== null && !headers.has("content-type"))
    headers.set("content-type", "application/x-www-form-urlencoded");
  const body = typeof data === "string" || data === null ? data : new URLSearchParams(data);
  return new Request(url, { method, headers, body });
}

async function bodyOf(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error("the reply is longer than 32 MB");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function decoded(body: string, type: string): JsonObject {
  if (type.includes("xml"))
    throw new Error("a reply in XML cannot be decoded. Leave out decode, and read its body");
  if (type.includes("json")) return { dict: JSON.parse(body) };
  if (!type.includes("yaml")) return { text: body };
  const { root } = refuseErrors(readYaml(body, (line, column) => ({ file: "the reply", line, column })));
  return { dict: toJson(root, asMeant) };
}

export async function httpQuery(query: Query): Promise<Json> {
  if (query.test) return {};
  const request = requestOf(query);
  let response: Response;
  let body: string;
  try {
    response = await fetch(request, { signal: AbortSignal.timeout(DEADLINE_SECONDS * 1000) });
    body = await bodyOf(response);
  } catch (error) {
    const { message, cause } = error as Error;
    return {
      ...(query.status && { status: 0 }),
      error: (cause instanceof Error && cause.message) || message,
    };
  }
  const { status, statusText, headers } = response;
  if (!response.ok) return { status, error: `HTTP ${status}: ${statusText}`, body };
  const type = query.decode_type === "auto" ? (headers.get("content-type") ?? "json") : query.decode_type;
  const titled = [...headers].map(([name, value]) => [
    name.replace(/\b[a-z]/g, (first) => first.toUpperCase()),
    value,
  ]);
  return {
    body,
    ...(query.status && { status }),
    ...(query.headers && { headers: Object.fromEntries(titled) }),
    ...(query.decode && decoded(body, type)),
    ...(query.text && { text: body }),
  };
}
