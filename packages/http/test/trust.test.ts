import { connect } from "node:net";
import { pipeline } from "node:stream";
import { createAuthority } from "@spindrift/lab/certificates";
import { scratch } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { proxyFor } from "../src/proxy.ts";
import { open, serve } from "./support.ts";

const authority = await createAuthority();
const certificate = await authority.issue();
const other = await authority.issue();
const ok = (_, response) => response.end("ok");
const caFile = () => `${scratch({ "ca.pem": authority.ca })}/ca.pem`;

async function serveProxy(target, tls?) {
  const proxy = await serve(ok, tls);
  const tunnels = [];
  proxy.server.on("connect", (request, socket) => {
    tunnels.push(request);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(target.server.address().port, "127.0.0.1"), socket, () => undefined);
  });
  return { ...proxy, tunnels };
}

test("an untrusted server is sent nothing, and the error shows its fingerprint", async () => {
  const { baseUrl, seen } = await serve(ok, certificate);
  await expect(open({ baseUrl }).send()).rejects.toMatchObject({
    kind: "fatal",
    message: expect.stringContaining(certificate.fingerprint),
    hint: expect.stringContaining("ca_file"),
  });
  const pinned = open({ baseUrl, fingerprint: other.fingerprint, caFile: caFile(), verify: false });
  await expect(pinned.send()).rejects.toMatchObject({ code: "tls-fingerprint" });
  expect(seen).toEqual([]);
});

test("each way of trusting works, on every new connection", async () => {
  const { baseUrl } = await serve(
    (_, response) => response.setHeader("connection", "close").end("ok"),
    certificate,
  );
  for (const { send } of [
    open({ baseUrl, caFile: caFile() }),
    open({ baseUrl }, { env: { NODE_EXTRA_CA_CERTS: caFile() } }),
    open({ baseUrl, fingerprint: certificate.fingerprint.toLowerCase().replaceAll(":", "") }),
    open({ baseUrl, verify: false }),
  ]) {
    expect([await send(), await send()]).toEqual(["ok", "ok"]);
  }
});

test("one client's ca_file is not trusted by another", async () => {
  const { baseUrl } = await serve(ok, certificate);
  expect(await open({ baseUrl, caFile: caFile() }).send()).toBe("ok");
  const stranger = `${scratch({ "ca.pem": (await createAuthority()).ca })}/ca.pem`;
  for (const options of [{}, { caFile: stranger }])
    await expect(open({ baseUrl, ...options }).send()).rejects.toMatchObject({ code: "tls-untrusted" });
});

test("names a bad ca_file, and a port that does not speak TLS", async () => {
  const baseUrl = (await serve(ok)).baseUrl.replace("http", "https");
  const empty = `${scratch({ "ca.pem": "nothing" })}/ca.pem`;
  await expect(open({ baseUrl, caFile: empty }).send()).rejects.toThrow(`Cannot read ca_file ${empty}`);
  await expect(open({ baseUrl }).send()).rejects.toMatchObject({ code: "tls-handshake" });
});

test.each([["http"], ["https", other]])("pinning holds through an %s proxy", async (_, tls?) => {
  const target = await serve(ok, certificate);
  const { baseUrl } = target;
  const proxy = await serveProxy(target, tls);
  const env = { HTTPS_PROXY: proxy.baseUrl.replace("//", "//me:p%40ss@"), NODE_EXTRA_CA_CERTS: caFile() };
  expect(await open({ baseUrl, fingerprint: certificate.fingerprint }, { env }).send()).toBe("ok");
  await expect(open({ baseUrl, fingerprint: other.fingerprint }, { env }).send()).rejects.toThrow(
    "fingerprint",
  );
  expect(await open({ baseUrl, proxy: false }, { env }).send()).toBe("ok");
  expect(proxy.tunnels).toHaveLength(2);
  expect(proxy.tunnels[0].headers["proxy-authorization"]).toBe(`Basic ${btoa("me:p@ss")}`);
  expect(target.seen.map(({ headers }) => headers["proxy-authorization"])).toEqual([undefined, undefined]);
});

test.each([
  ["*", "https://a.example", true],
  ["x, .example", "https://a.example", true],
  ["ample", "https://a.example", false],
  ["a.example:8006", "https://a.example", false],
  ["a.example:8006", "https://a.example:8006", true],
  ["10.0.0.0/8", "https://10.1.2.3", true],
  ["10.0.0.0/8", "https://11.1.2.3", false],
  ["::1", "https://[::1]:8006", true],
  ["", "https://a.example", false],
])("NO_PROXY=%s for %s is direct: %s", (NO_PROXY, url, direct) => {
  expect(proxyFor(new URL(url), { https_proxy: "proxy:3128", NO_PROXY })?.host).toBe(
    direct ? undefined : "proxy:3128",
  );
});

test("an authority other than ca_file's costs one more handshake, once", async () => {
  const { baseUrl, server, seen } = await serve(
    (_, response) => response.setHeader("connection", "close").end("ok"),
    certificate,
  );
  let connections = 0;
  server.on("connection", () => connections++);
  const stranger = `${scratch({ "ca.pem": other.cert })}/ca.pem`;
  const { send } = open({ baseUrl, caFile: stranger }, { env: { NODE_EXTRA_CA_CERTS: caFile() } });
  expect([await send({ method: "POST" }), await send()]).toEqual(["ok", "ok"]);
  expect([connections, seen.length]).toEqual([3, 2]);
});
