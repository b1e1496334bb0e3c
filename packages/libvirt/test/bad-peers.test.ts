import { once } from "node:events";
import { createServer } from "node:net";
import { setImmediate } from "node:timers/promises";
import { scratch } from "@spindrift/lab/scratch";
import { expect, onTestFinished, test } from "vitest";
import { ping } from "../src/api/client.ts";
import { openSession } from "../src/api/session.ts";
import { connectTo, operation } from "./support.ts";

function words(...values: number[]): Buffer {
  return Buffer.from(values.map((value) => value.toString(16).padStart(8, "0")).join(""), "hex");
}

const PROGRAM = 0x20008086;

/** Pings a server that answers the first call with these bytes. */
async function pingPeer(answer: Buffer | string, timeoutMs = 60_000) {
  const path = `${scratch()}/sock`;
  const server = createServer((socket) =>
    socket.once("data", () => socket.write(answer)).on("error", socket.destroy),
  );
  await once(server.listen(path), "listening");
  const client = connectTo(`qemu:///system?socket=${path}`, { timeoutMs });
  onTestFinished(() => {
    client.close();
    server.close();
  });
  return ping(client, operation);
}

test.each([
  ["an oversized frame", words(0x04000000), "a frame of 67108864 bytes, which is over the limit of 32 MiB"],
  ["a short frame", words(8, 0), "shorter than its header"],
  ["a greeting", "Welcome to kvm1\n", 'the text "Welcome to kvm1"'],
  ["another version", words(28, PROGRAM, 2, 66, 1, 1, 0), "protocol version 2"],
  ["an unknown status", words(28, PROGRAM, 1, 66, 1, 1, 9), "unknown status 9"],
  ["an answer to nothing", words(28, PROGRAM, 1, 66, 1, 77, 0), "answers none of our calls"],
  ["a truncated reply", words(32, PROGRAM, 1, 66, 1, 1, 0, 5), "its reply is malformed"],
  ["a truncated error", words(32, PROGRAM, 1, 66, 1, 1, 1, 5), "its reply is malformed"],
  ["a truncated event", words(32, PROGRAM, 1, 318, 2, 0, 0, 5), "a malformed event"],
])("%s is a clear error", async (_, answer, message) => {
  await expect(pingPeer(answer)).rejects.toMatchObject({
    kind: "fatal",
    code: "protocol",
    message: expect.stringContaining(message),
  });
});

test("a daemon that wants SASL is unsupported", async () => {
  await expect(pingPeer(words(36, PROGRAM, 1, 66, 1, 1, 0, 1, 1))).rejects.toMatchObject({
    kind: "unsupported",
    message: expect.stringContaining("SASL"),
  });
});

test("a peer that says nothing is given up on", async () => {
  await expect(pingPeer("", 100)).rejects.toThrow("Cannot connect to qemu:///system: no answer within 0.1 s");
});

test("the daemon's ping is answered", async () => {
  const keepalive = (procedure) => words(28, 0x6b656570, 1, procedure, 2, 0, 0);
  const path = `${scratch()}/sock`;
  const server = createServer();
  await once(server.listen(path), "listening");
  const client = connectTo(`qemu:///system?socket=${path}`);
  const pinged = ping(client, operation);
  const [socket] = await once(server, "connection");
  await once(socket, "data");
  socket.write(keepalive(1));
  expect(await once(socket, "data")).toEqual([keepalive(2)]);
  client.close();
  server.close();
  await expect(pinged).rejects.toThrow("was closed");
});

test("a missing socket is named", async () => {
  const path = `${scratch()}/absent`;
  await expect(ping(connectTo(`qemu:///system?socket=${path}`), operation)).rejects.toMatchObject({
    kind: "passing",
    message: expect.stringContaining(path),
    hint: "Check that libvirtd is running.",
  });
});

test("shared work is done once, forgets a failure and survives its first caller's abort", async () => {
  const client = connectTo(`qemu:///system?socket=${scratch()}/unused`);
  const share = openSession(client, operation).once;
  await expect(share("key", () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  const first = new AbortController();
  const abandoned = openSession(client, { ...operation, signal: first.signal }).once(
    "key",
    async (shared) => {
      await once(first.signal, "abort");
      shared.signal.throwIfAborted();
      return 2;
    },
  );
  const second = share("key", async () => 3);
  first.abort(new Error("stop"));
  await expect(abandoned).rejects.toThrow("stop");
  expect([await second, await share("key", async () => 4)]).toEqual([2, 2]);
});

test("a lock is still held after more answers have been shared than a cache keeps", async () => {
  const session = openSession(connectTo(`qemu:///system?socket=${scratch()}/unused`), operation);
  const steps = [];
  const release = new AbortController();
  const first = session.exclusive("edit", async () => {
    await once(release.signal, "abort");
    steps.push("first");
  });
  for (let key = 0; key < 11_000; key++) await session.once(String(key), async () => key);
  const second = session.exclusive("edit", async () => steps.push("second"));
  await setImmediate();
  release.abort();
  await Promise.all([first, second]);
  expect(steps).toEqual(["first", "second"]);
});
