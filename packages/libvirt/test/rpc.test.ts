import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { createAuthority } from "@spindrift/lab/certificates";
import { libvirtNeeds } from "@spindrift/lab/libvirt/daemon";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch, writeFiles } from "@spindrift/lab/scratch";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { DomainState, Lifecycle } from "../src/api/rpc/constants.ts";
import { createHost } from "../src/api/rpc/host.ts";
import { openSession } from "../src/api/session.ts";
import { waitForState } from "../src/model/domain/power.ts";
import {
  bareDomain,
  connectTo,
  type Lab,
  operation,
  procedureName,
  startLab,
  testContext,
} from "./support.ts";

const sshd = program("sshd", "openssh-server");
const patiently = { timeout: 60_000 };

describeWith([...libvirtNeeds, sshd, program("nc", "netcat-openbsd")], "the RPC client", () => {
  let lab: Lab;
  let authority: Awaited<ReturnType<typeof createAuthority>>;
  let pools: string;

  beforeAll(async () => {
    authority = await createAuthority();
    lab = await startLab({ authority });
    pools = await lab.daemon.addPool("p");
  });
  afterEach(() => lab.recorder.intercept(undefined));
  afterAll(() => lab?.stop());

  function hostAt(uri, keepaliveMs?) {
    const host = createHost(uri, testContext(), keepaliveMs);
    onTestFinished(host.close);
    return host;
  }
  const version = (host) => host.call("connectGetLibVersion", {}, operation);
  const define = (host, name, options = operation) =>
    host.call("domainDefineXml", { xml: bareDomain(name) }, options);

  async function newVolume(host) {
    const pool = await host.call("poolLookupByName", { name: "p" }, operation);
    const xml = `<volume><name>${randomBytes(4).toString("hex")}</name><capacity>1</capacity></volume>`;
    return host.call("volumeCreateXml", { pool, xml }, operation);
  }

  /** Calls, an error, and a stream of many chunks. */
  async function expectToWork(uri) {
    const host = hostAt(uri);
    await expect(host.call("domainLookupByName", { name: "nope" }, operation)).rejects.toMatchObject({
      kind: "not-found",
      code: "42",
    });
    const volume = await newVolume(host);
    const data = randomBytes(1_500_001);
    await host.upload(volume, [data.subarray(0, 5), data.subarray(5)], operation);
    expect(readFileSync(`${pools}/${volume.name}`).equals(data)).toBe(true);
  }

  test("works over a unix socket", () => expectToWork(lab.daemon.uri));

  test("works over TCP", async () => {
    await expectToWork(`qemu+tcp://127.0.0.1:${await lab.daemon.forward("127.0.0.1", 16509)}/system`);
  });

  describe("over TLS", () => {
    async function uriWith(trusted, issuer) {
      const { cert, key } = await issuer.issue("client");
      const pki = scratch({ "cacert.pem": trusted.ca, "clientcert.pem": cert, "clientkey.pem": key });
      return `qemu://127.0.0.1:${await lab.daemon.forward("127.0.0.1", 16514)}/system?pkipath=${pki}`;
    }

    test("works", async () => expectToWork(await uriWith(authority, authority)));

    test("refuses a daemon that it does not trust, unless told not to check", async () => {
      const uri = await uriWith(await createAuthority(), authority);
      await expect(version(hostAt(uri))).rejects.toMatchObject({
        kind: "denied",
        message: expect.stringContaining("certificate"),
      });
      expect(await version(hostAt(`${uri}&no_verify=1`))).toBeGreaterThan(1e6);
    });

    test("says when its own certificate is refused or missing", async () => {
      const uri = await uriWith(authority, await createAuthority());
      await expect(version(hostAt(uri))).rejects.toMatchObject({
        kind: "denied",
        message: expect.stringContaining("client certificate"),
      });
      await expect(version(hostAt(`${uri}/nope`))).rejects.toThrow("cannot read cacert.pem");
    });
  });

  describe("over ssh", () => {
    let server: ReturnType<typeof createServer>;
    let uriWith: (options?: Record<string, string>) => string;
    let home: string;

    beforeAll(async () => {
      home = `${lab.daemon.folder}/ssh`;
      mkdirSync(home);
      for (const key of ["host", "user", "other"])
        execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", `${home}/${key}`]);
      const settings = [
        `HostKey ${home}/host`,
        `AuthorizedKeysFile ${home}/user.pub`,
        "StrictModes no",
        "UsePAM yes",
        "PasswordAuthentication no",
        "KbdInteractiveAuthentication no",
      ];
      // In the daemon's mount namespace, where its socket is at the usual path.
      const start = [
        "--target",
        String(lab.daemon.pid),
        "--mount",
        "sh",
        "-c",
        `mkdir -p /run/sshd; exec ${sshd.path} -i -f ${home}/config`,
      ];
      server = createServer({ pauseOnConnect: true }, (socket) => {
        spawn("nsenter", start, { stdio: [socket, socket, "ignore"] });
        socket.destroy();
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      const { port } = server.address();
      const knownAs = (key) => `[127.0.0.1]:${port} ${readFileSync(`${home}/${key}.pub`, "utf8")}`;
      writeFiles(home, {
        config: `${settings.join("\n")}\n`,
        "known hosts": knownAs("host"),
        changed: knownAs("other"),
      });
      uriWith = (options = {}) => {
        const pairs = Object.entries({
          keyfile: `${home}/user`,
          known_hosts: `${home}/known hosts`,
          ...options,
        });
        return `qemu+ssh://root@127.0.0.1:${port}/system?${pairs.map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&")}`;
      };
    });
    afterAll(() => void server?.close());

    test("works through virt-ssh-helper", () => expectToWork(uriWith({ proxy: "native" })));

    test("works through nc, to a socket whose path needs quoting", async () => {
      const socket = `${home}/it's a $socket`;
      execFileSync("ln", ["-s", lab.daemon.socket, socket]);
      await expectToWork(uriWith({ socket }));
    });

    test("finds a relay for itself", async () => {
      expect(await version(hostAt(uriWith()))).toBeGreaterThan(1e6);
    });

    test.each([
      [() => ({ keyfile: `${home}/other` }), "denied", "Permission denied"],
      [() => ({ known_hosts: `${home}/changed` }), "denied", "Host key verification failed"],
      [() => ({ netcat: `${home}/absent` }), "fatal", "not found"],
      [() => ({ command: `${home}/absent` }), "fatal", "cannot run"],
    ])("passes on why it failed (%#)", async (options, kind, message) => {
      await expect(version(hostAt(uriWith(options())))).rejects.toMatchObject({
        kind,
        message: expect.stringContaining(message),
      });
    });
  });

  test("a client opens one connection for each URI, when first used, and logs no arguments", async () => {
    const before = lab.recorder.connections;
    const lines = [];
    const closing = new AbortController();
    const client = connectTo(lab.recorder.uri, {
      signal: closing.signal,
      log: { debug: (line) => lines.push(line) },
    });
    const host = client.host();
    expect(client.host(lab.recorder.uri)).toBe(host);
    await version(client.host(lab.daemon.uri));
    expect(lab.recorder.connections).toBe(before);
    await Promise.all([
      define(host, "confidential"),
      ...Array.from({ length: 100 }, () => version(client.host())),
    ]);
    expect(lab.recorder.connections).toBe(before + 1);
    expect(lines.join()).toContain("domainDefineXml");
    expect(lines.join()).not.toContain("confidential");
    closing.abort();
    await expect(version(host)).rejects.toThrow("was closed");
  });

  test("a read that is cut off is repeated on a new connection", async () => {
    const host = hostAt(lab.recorder.uri);
    const expected = await version(host);
    const first = lab.recorder.connections;
    lab.recorder.intercept(({ connection }) => (connection === first ? "cut" : "pass"));
    expect(await version(host)).toBe(expected);
    expect(lab.recorder.connections).toBe(first + 1);
  });

  test("a write that is cut off has an unknown outcome and is not repeated", async () => {
    const host = hostAt(lab.recorder.uri);
    lab.recorder.clear();
    lab.recorder.intercept((call) => (procedureName(call) === "domainDefineXml" ? "cut-after" : "pass"));
    await expect(define(host, "cut")).rejects.toMatchObject({ kind: "outcome-unknown" });
    expect((await host.call("domainLookupByName", { name: "cut" }, operation)).name).toBe("cut");
    expect(lab.writes()).toEqual(["domainDefineXml"]);
  });

  test("an unanswered call ends at its deadline or its abort, and the connection goes on", async () => {
    const host = hostAt(lab.recorder.uri);
    await version(host);
    const connections = lab.recorder.connections;
    const hasty = { ...operation, timeoutMs: 20 };
    lab.recorder.intercept((call) => (procedureName(call) === "connectGetLibVersion" ? "pass" : "swallow"));
    await expect(host.call("connectGetType", {}, hasty)).rejects.toMatchObject({
      kind: "passing",
      code: "timeout",
    });
    await expect(define(host, "late", hasty)).rejects.toMatchObject({
      kind: "outcome-unknown",
      code: "timeout",
    });

    // Three more fill the connection's share of the daemon, so the rest wait here and are never sent.
    const stop = new AbortController();
    await version(host);
    lab.recorder.clear();
    const writes = Array.from({ length: 8 }, () =>
      define(host, "never", { signal: stop.signal }).catch((error) => error),
    );
    await expect.poll(lab.writes, patiently).toHaveLength(3);
    stop.abort("stop");
    expect(new Set(await Promise.all(writes))).toEqual(new Set(["stop"]));
    await version(host);
    expect(lab.writes()).toHaveLength(3);
    expect(lab.recorder.connections).toBe(connections);
  });

  test("pings keep an idle link open, and show when it is dead", async () => {
    const host = hostAt(lab.recorder.uri, 500);
    await version(host);
    const { connections, keepalives } = lab.recorder;
    await expect.poll(() => lab.recorder.keepalives, patiently).toBeGreaterThan(keepalives + 5);
    await version(host);
    expect(lab.recorder.connections).toBe(connections);
    lab.recorder.freeze();
    await expect(define(host, "frozen")).rejects.toMatchObject({
      kind: "outcome-unknown",
      message: expect.stringContaining("none of 5 pings"),
    });
    lab.recorder.drop();
  });

  test("events arrive, also after a reconnect, and end a wait", async () => {
    // A clock that never ticks, so that only an event can end the wait.
    const clock = {
      now: () => 0,
      sleep: (_, signal) =>
        signal.aborted
          ? Promise.reject(signal.reason)
          : once(signal, "abort").then(() => Promise.reject(signal.reason)),
    };
    const still = createHost(lab.daemon.uri, testContext({ clock }));
    onTestFinished(still.close);
    const host = hostAt(lab.recorder.uri);
    const seen = [];
    await host.subscribe(({ domain, event }) => seen.push([domain.name, event]), operation);
    lab.recorder.drop();
    await version(host);
    const domain = await define(host, "watched");
    const started = waitForState(
      openSession(lab.client, operation, still),
      domain,
      [DomainState.running],
      "it",
    );
    await lab.daemon.virsh("start", "watched");
    expect(await started).toBe(DomainState.running);
    await expect
      .poll(() => seen, patiently)
      .toEqual(
        expect.arrayContaining([
          ["watched", Lifecycle.defined],
          ["watched", Lifecycle.started],
        ]),
      );
  });

  test("an upload that the daemon cannot store fails with its reason", async () => {
    const host = hostAt(lab.daemon.uri);
    const small = await lab.daemon.addPool("small");
    execFileSync("nsenter", [
      "--target",
      String(lab.daemon.pid),
      "--mount",
      "mount",
      "-n",
      "-t",
      "tmpfs",
      "-o",
      "size=64k",
      "tmpfs",
      small,
    ]);
    const pool = await host.call("poolLookupByName", { name: "small" }, operation);
    const volume = await host.call(
      "volumeCreateXml",
      { pool, xml: "<volume><name>v</name><capacity>1</capacity></volume>" },
      operation,
    );
    await expect(host.upload(volume, [Buffer.alloc(2 ** 23, 1)], operation)).rejects.toThrow(
      /No space left|stream/,
    );
  });
});
