import { once } from "node:events";
import { expect, test } from "vitest";
import * as z from "zod";
import { parseJson } from "../src/index.ts";
import { instantClock, open, serve } from "./support.ts";

const ok = (_, response) => response.end("ok");

test("joins the base path, escapes the query and keeps the status text", async () => {
  const { baseUrl, seen } = await serve((_, response) => response.writeHead(400, "VM 100 is odd").end());
  const { send } = open({ baseUrl: `${baseUrl}/api/` });
  await expect(send({ path: "/a", query: { q: "x y;&", gone: undefined } })).rejects.toThrow(
    "400 VM 100 is odd",
  );
  expect(seen.map(({ url }) => url)).toEqual(["/api/a?q=x%20y%3B%26"]);
});

test("prepares each attempt afresh, and waits for Retry-After", async () => {
  const clock = instantClock();
  const { baseUrl, seen } = await serve((_, response, count) =>
    count === 1 ? response.writeHead(429, { "retry-after": "7" }).end() : response.end("ok"),
  );
  expect(await open({ baseUrl }, { clock }).send({ prepare: async () => ({ At: `${clock.now()}` }) })).toBe(
    "ok",
  );
  expect(seen.map(({ headers }) => headers.at)).toEqual(["0", "7000"]);
});

test("reports the provider's time, unless the reply is too old to tell it", async () => {
  const clock = instantClock();
  const { baseUrl } = await serve((_, response, count) => {
    if (count === 2) void clock.sleep(600_000);
    response.writeHead(200, { date: new Date(count * 1000).toUTCString() }).end();
  });
  const told = [];
  const { send } = open({ baseUrl }, { clock, reportTime: (time) => told.push(time) });
  await send();
  await send();
  expect(told).toEqual([1000]);
});

test("throttling holds back other requests too", async () => {
  const clock = instantClock();
  const { baseUrl } = await serve((_, response, count) =>
    count === 1 ? response.writeHead(429, { "retry-after": "7" }).end() : response.end("ok"),
  );
  const { send } = open({ baseUrl }, { clock });
  await expect(send({ maxAttempts: 1 })).rejects.toMatchObject({ kind: "throttled", retryAfterMs: 7000 });
  await send();
  expect(clock.now()).toBe(7000);
});

test("gives up with the last error when the time is spent", async () => {
  const { baseUrl, seen } = await serve((_, response) => response.writeHead(503).end());
  await expect(open({ baseUrl }, { clock: instantClock() }).send()).rejects.toMatchObject({ code: "503" });
  expect(seen.length).toBeGreaterThan(3);
});

test("refreshes credentials once, through the same client even with one place", async () => {
  const { baseUrl, seen } = await serve(({ url }, response) =>
    response.writeHead(url === "/login" ? 200 : 401).end(),
  );
  const { send } = open({ baseUrl, maxInFlight: 1 });
  const prepare = async () => ({ cookie: await send({ path: "/login" }) });
  await expect(send({ prepare, refresh: () => true })).rejects.toMatchObject({ kind: "denied" });
  expect(seen.map(({ url }) => url)).toEqual(["/login", "/", "/login", "/"]);
});

test("a truncated reply repeats a read, but never a write", async () => {
  const { baseUrl, seen } = await serve(({ socket }, response, count) => {
    if (count === 3) return response.end("whole");
    response.writeHead(200, { "content-length": 99 }).write("part", () => socket.destroy());
  });
  const { send } = open({ baseUrl });
  await expect(send({ method: "POST", body: "x" })).rejects.toMatchObject({ kind: "outcome-unknown" });
  expect(await send()).toBe("whole");
  expect(seen.map(({ method }) => method)).toEqual(["POST", "GET", "GET"]);
});

test("a refused write is passing, and does not use up the timeout", async () => {
  const { baseUrl, server } = await serve(ok);
  await once(server.close(), "close");
  const clock = instantClock();
  const refused = open({ baseUrl }, { clock }).send({ method: "POST" });
  await expect(refused).rejects.toMatchObject({ kind: "passing", code: "unreachable" });
  expect(clock.now()).toBeLessThan(2000);
});

test("a long queue for a healthy server costs no time, and the cap holds", async () => {
  const clock = instantClock();
  let inside = 0;
  let peak = 0;
  const { baseUrl } = await serve((_, response, count) => {
    peak = Math.max(peak, ++inside);
    setImmediate(() => {
      inside--;
      clock.sleep(5000);
      response.writeHead(count === 30 ? 503 : 200).end("ok");
    });
  });
  const { send } = open({ baseUrl, maxInFlight: 2 }, { clock });
  expect(await Promise.all(Array.from({ length: 30 }, () => send()))).toHaveLength(30);
  expect(peak).toBeLessThanOrEqual(2);
});

test("a hung server fails the whole queue, and only a sent write is in doubt", async () => {
  const { baseUrl, seen } = await serve((_, response, count) => count === 1 && response.end());
  const { send } = open({ baseUrl, maxInFlight: 1 });
  await send();
  const writes = [1500, ...Array(500).fill(1000)].map((timeoutMs) => send({ method: "POST", timeoutMs }));
  const kinds = (await Promise.allSettled(writes)).map(({ reason }) => reason.kind);
  expect(kinds).toEqual(["outcome-unknown", ...Array(500).fill("passing")]);
  expect(seen).toHaveLength(2);
});

test("abort and close end requests in flight and in the queue", async () => {
  const { baseUrl, server } = await serve(() => undefined);
  const { send, client } = open({ baseUrl, maxInFlight: 1 });
  const controller = new AbortController();
  const results = Promise.allSettled([send({ signal: controller.signal }), send(), send()]);
  await once(server, "request");
  controller.abort(new Error("enough"));
  await client.close();
  expect((await results).map(({ reason }) => reason.code ?? reason.message)).toEqual([
    "enough",
    "closed",
    "closed",
  ]);
});

test("refuses an oversized body", async () => {
  const { baseUrl } = await serve((_, response) => response.end("x".repeat(2000)));
  await expect(open({ baseUrl, maxBodyBytes: 1000 }).send()).rejects.toMatchObject({
    code: "reply-too-large",
  });
});

test("follows redirects only when asked, and never leaves the origin", async () => {
  const other = await serve(ok);
  const links = { "/near": "/end", "/far": other.baseUrl, "/loop": "/loop" };
  const { baseUrl } = await serve(({ url }, response) =>
    links[url] ? response.writeHead(302, { location: links[url] }).end() : response.end("end"),
  );
  const { send } = open({ baseUrl });
  await expect(send({ path: "/near" })).rejects.toMatchObject({ code: "302" });
  expect(await send({ path: `${baseUrl}/near`, followRedirects: true })).toBe("end");
  await expect(send({ path: "/loop", followRedirects: true })).rejects.toThrow("more than 5");
  await expect(send({ path: "/far", followRedirects: true })).rejects.toMatchObject({
    code: "foreign-origin",
  });
  await expect(send({ path: other.baseUrl })).rejects.toMatchObject({ code: "foreign-origin" });
  expect(other.seen).toEqual([]);
});

test("traces and parse errors show no secret", async () => {
  const { baseUrl } = await serve(({ url }, response) =>
    response.end(url === "/n" ? '{"n":"x"}' : "hunter2"),
  );
  const { send, lines } = open({ baseUrl });
  const classify = (reply) => parseJson(reply, z.object({ n: z.number() }));
  const headers = { authorization: "hunter2" };
  const error = await send({ query: { password: "hunter2", a: 1 }, headers, classify }).catch(
    (thrown) => thrown,
  );
  expect(error.message).toContain("not JSON");
  expect(lines[0]).toContain("?password=********&a=1: 200");
  expect(lines + error.message).not.toContain("hunter2");
  await expect(send({ path: "/n", classify })).rejects.toThrow(/reply to GET .*\/n: n: .*expected number/);
});

test("a stray line break in a header fails at once", async () => {
  const { send } = open(await serve(ok));
  await expect(send({ headers: { authorization: "a\n" } })).rejects.toMatchObject({ kind: "fatal" });
});

test("keeps one connection, names the host, and gives the length of any body", async () => {
  const { baseUrl, seen } = await serve(ok);
  const { send } = open({ baseUrl });
  // The DELETE comes last: undici closes a connection after a body that the server may not expect.
  for (const request of [{}, { method: "POST" }, {}, { method: "DELETE", body: "é" }]) await send(request);
  expect(seen.map(({ headers }) => headers["content-length"])).toEqual([undefined, "0", undefined, "2"]);
  expect(new Set(seen.map(({ headers }) => `http://${headers.host}`))).toEqual(new Set([baseUrl]));
  expect(new Set(seen.map(({ socket }) => socket)).size).toBe(1);
});

test("reads a status text in UTF-8", async () => {
  const { baseUrl } = await serve(({ socket }) => socket.end("HTTP/1.1 400 no “web”\r\n\r\n"));
  await expect(open({ baseUrl }).send()).rejects.toThrow("400 no “web”");
});
