import { text } from "node:stream/consumers";
import { DriverError } from "@spindrift/core";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { createJsonClient } from "../src/index.ts";
import { contextOf, instantClock, serve } from "./support.ts";

const error = z.object({ code: z.string(), message: z.string() });
const operation = { signal: new AbortController().signal };

/** A client of a server that gives these replies in turn, and then the last again. */
async function open(replies, options = {}) {
  const bodies = [];
  const { baseUrl, seen } = await serve(async (request, response, count) => {
    bodies.push(await text(request));
    const [status, body] = replies[count - 1] ?? replies.at(-1);
    response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  const client = createJsonClient(contextOf({ clock: instantClock() }), {
    baseUrl,
    maxAttempts: 3,
    ...options,
  });
  onTestFinished(() => client.close());
  const send = (request = {}, schema = z.unknown()) =>
    client.send(operation, { path: "/", ...request }, schema);
  return { client, seen, bodies, send };
}

test("JSON goes out and comes back checked, and only a body has a content type", async () => {
  const { send, seen, bodies } = await open([[201, { id: 7, more: true }]]);
  const request = { method: "POST", path: "/servers", query: { a: "b c" }, json: { name: "wéb" } };
  expect(await send(request, z.object({ id: z.number() }))).toEqual({ id: 7 });
  await send();
  expect(bodies).toEqual(['{"name":"wéb"}', ""]);
  expect(seen.map(({ url, headers }) => [url, headers.accept, headers["content-type"]])).toEqual([
    ["/servers?a=b%20c", "application/json", "application/json"],
    ["/", "application/json", undefined],
  ]);
});

test("a request's headers win over the client's, whatever their case", async () => {
  const { send, seen } = await open([[204]], { headers: { Accept: "client", Authorization: "Bearer a" } });
  await send({ headers: { accept: "request" } });
  expect(seen[0].headers).toMatchObject({ accept: "request", authorization: "Bearer a" });
});

test("an empty body is undefined", async () => {
  expect(await (await open([[204]])).send({ method: "DELETE" }, z.undefined())).toBeUndefined();
});

test.each(["", "<html>hunter2", { id: "hunter2" }])(
  "the reply %j fails a read, leaves a write in doubt, and is not quoted",
  async (body) => {
    const { send, seen } = await open([[200, body]]);
    for (const [method, kind] of Object.entries({ GET: "fatal", POST: "outcome-unknown" })) {
      const message = expect.not.stringContaining("hunter2");
      const sent = send({ method }, z.object({ id: z.number() }));
      await expect(sent).rejects.toMatchObject({ kind, code: "bad-reply", message });
    }
    expect(seen).toHaveLength(2);
  },
);

test("an error has the provider's code and words, or else only its status", async () => {
  const { send } = await open([[409, { code: "taken", message: "web1 exists" }], [404, "<html>"], [302]], {
    error,
  });
  const message = expect.stringMatching(/^GET .* answered 409 Conflict: web1 exists$/);
  await expect(send()).rejects.toMatchObject({ kind: "conflict", code: "taken", message });
  await expect(send()).rejects.toMatchObject({ kind: "not-found", code: "404" });
  await expect(send()).rejects.toMatchObject({ kind: "fatal", code: "302" });
});

test("a code can overrule the status, so that even a write is tried again", async () => {
  const { send, seen } = await open([[423, { code: "locked", message: "Busy" }]], {
    error,
    kinds: { locked: "passing" },
  });
  await expect(send({ method: "POST" })).rejects.toMatchObject({ kind: "passing", code: "locked" });
  expect(seen).toHaveLength(3);
});

test("a schema can give the kind and a hint, and a function the whole error", async () => {
  const told = { kind: "denied", hint: "Pay the bill." };
  const bySchema = await open([[402, {}]], { error: z.object({}).transform(() => told) });
  await expect(bySchema.send()).rejects.toMatchObject(told);
  const byFunction = await open([[400, "No"]], { error: ({ text }) => new DriverError("unsupported", text) });
  await expect(byFunction.send()).rejects.toMatchObject({ kind: "unsupported", message: "No" });
});

test("a write that meets a 503 is sent again only if it is repeatable", async () => {
  const { send, seen } = await open([[503], [503], [200, 1]]);
  await expect(send({ method: "POST" })).rejects.toMatchObject({ kind: "outcome-unknown" });
  expect([await send({ method: "POST", repeatable: true }), seen.length]).toEqual([1, 3]);
});

test("only the status that is accepted comes back as a reply", async () => {
  const { client } = await open([[404, "Gone"], [409]]);
  const exchange = () => client.exchange(operation, { path: "/", accept: 404 });
  expect(await exchange()).toMatchObject({ status: 404, text: "Gone" });
  await expect(exchange()).rejects.toMatchObject({ kind: "conflict" });
});

test("a refused token is renewed once", async () => {
  let token = 0;
  const { send, seen } = await open([[401]], {
    prepare: () => ({ authorization: String(token) }),
    refresh: () => ++token > 0,
  });
  await expect(send()).rejects.toMatchObject({ kind: "denied" });
  expect(seen.map(({ headers }) => headers.authorization)).toEqual(["0", "1"]);
});
