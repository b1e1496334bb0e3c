import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { freePort } from "@spindrift/lab/daemon";
import { describeWith, program } from "@spindrift/lab/needs";
import { makeSshKey, SSH_PASSWORD, sshdNeeds } from "@spindrift/lab/sshd";
import { expect, onTestFinished, test, vi } from "vitest";
import { openShell } from "../src/index.ts";
import { machineNamed, newSshd, read, setUp, signal } from "./support.ts";

const web = machineNamed("web");
const whoami = { deploy: false, sudo: false, inline_script: "id -un" };
const eventually = (look) => vi.waitFor(look, { timeout: 60_000 });

function terminal() {
  const streams = { stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    streams[name].on("data", (data) => {
      seen[name] += data;
    });
  }
  return { ...streams, seen };
}

describeWith([...sshdNeeds, program("ssh-agent", "openssh-client")], "logging in", () => {
  test("waits for an address, then the port, then a user who is let in", async () => {
    const lab = await setUp();
    const port = await freePort();
    const looks = [{ publicIps: ["127.0.0.8"], privateIps: [] }];
    const addresses = async () => looks.pop() ?? { publicIps: ["127.0.0.8"], privateIps: ["127.0.0.1"] };
    const settings = {
      ...whoami,
      key_filename: null,
      ssh_password: SSH_PASSWORD,
      ssh_username: ["nobody", "root"],
    };
    const login = { usernames: ["guest"], interface: "private" };
    const deployed = lab.deploy({ port, folder: "/" }, web, settings, { addresses, login });
    await eventually(() => expect(lab.shown).toContain("waiting for SSH on 127.0.0.1"));
    await newSshd({ port, config: ["DenyUsers root"] });
    await deployed;
    expect(lab.shown).toContain("guest");
  });

  test("answers a keyboard-interactive login with the password", async () => {
    const config = ["UsePAM yes", "PasswordAuthentication no", "KbdInteractiveAuthentication yes"];
    const [lab, sshd] = [await setUp(), await newSshd({ config })];
    await lab.deploy(sshd, web, { ...whoami, key_filename: null, password: SSH_PASSWORD });
    expect(sshd.log()).toContain("Accepted keyboard-interactive");
  });

  test("takes a forced command for a refusal", async () => {
    const [lab, sshd] = [
      await setUp(),
      await newSshd({ config: ["ForceCommand echo Please login as ubuntu"] }),
    ];
    await expect(lab.deploy(sshd, web, { ...whoami, wait_for_passwd_maxtries: 2 })).rejects.toMatchObject({
      kind: "denied",
      message: expect.stringContaining('runs no commands for root, and says "Please login as ubuntu"'),
    });
    expect(sshd.log().match(/Accepted/g)).toHaveLength(2);
  });

  test("gives up on a closed port", async () => {
    const lab = await setUp();
    const settings = { ...whoami, key_filename: null, password: "x", ssh_connect_timeout: 0.2 };
    await expect(lab.deploy({ port: await freePort(), folder: "/" }, web, settings)).rejects.toMatchObject({
      code: "timeout",
    });
  });

  test("uses the agent, also when the key file has a passphrase", async () => {
    const sshd = await newSshd();
    const env = { SSH_AUTH_SOCK: join(sshd.folder, "agent") };
    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK], { stdio: "ignore" });
    onTestFinished(() => void agent.kill());
    await eventually(() =>
      execFileSync("ssh-add", [sshd.keyFile], { env: { ...process.env, ...env }, stdio: "ignore" }),
    );
    const lab = await setUp({}, {}, env);
    const locked = makeSshKey(join(lab.directory, "locked"), "-N", "phrase", "-a", "1");
    await lab.deploy(sshd, web, { ...whoami, key_filename: locked, ssh_agent: true });
    expect(lab.shown).toContain("root");
    await expect(
      lab.deploy(sshd, web, { ...whoami, key_filename: locked, ssh_agent: false }),
    ).rejects.toThrow("has a passphrase");
    await expect(
      lab.deploy(sshd, web, { ...whoami, key_filename: locked, wait_for_passwd_maxtries: 1 }),
    ).rejects.toThrow(/refused the login of root.*has a passphrase/);
    await lab.deploy(sshd, web, { ...whoami, key_filename: null });
  });

  test.each([true, false])("goes through a gateway (forwarding: %s)", async (forwards) => {
    const [lab, sshd] = [await setUp(), await newSshd()];
    const gateway = await newSshd({ config: [`AllowTcpForwarding ${forwards ? "yes" : "no"}`] });
    const relay = '#!/bin/bash\nexec 3<>"/dev/tcp/$2/$3"\ncat <&3 &\ncat >&3\nkill $!\n';
    if (!forwards) writeFileSync(join(gateway.bin, "nc"), relay, { mode: 0o755 });
    await lab.deploy(sshd, web, {
      ssh_gateway: `127.0.0.1:${gateway.port}`,
      ssh_gateway_username: "guest",
      ...(forwards ? { ssh_gateway_private_key: gateway.keyFile } : { ssh_gateway_password: SSH_PASSWORD }),
    });
    expect(gateway.log().match(/Accepted \w+ for guest/g)).toHaveLength(1);
    expect(existsSync(join(sshd.etc, "salt/minion"))).toBe(true);
  });

  test("a changed host key is an alarm, and a reused address is not", async () => {
    const [lab, before] = [await setUp(), await newSshd()];
    await lab.deploy(before, web, whoami);
    await before.stop();
    const after = await newSshd({ port: before.port });
    await expect(lab.deploy(after, web, whoami)).rejects.toThrow(/host key of web at 127.0.0.1 has changed/);
    expect(after.log()).not.toContain("Accepted");

    await lab.deploy(after, machineNamed("db"), whoami);
    await lab.deploy(after, { ...web, incarnation: "2" }, whoami);
    expect(lab.shown.filter((line) => line === "root")).toHaveLength(3);
  });

  test("known_hosts_file is strict, and may be hashed", async () => {
    const sshd = await newSshd();
    const lab = await setUp({
      known: `[127.0.0.1]:${sshd.port} ${sshd.hostKey}\n`,
      other: `127.0.0.2 ${sshd.hostKey}\n`,
    });
    await lab.deploy(sshd, web, { ...whoami, known_hosts_file: "known" });
    execFileSync("ssh-keygen", ["-H", "-f", join(lab.directory, "known")], { stdio: "ignore" });
    expect(read(lab.directory, "known")).toMatch(/^\|1\|/);
    await lab.deploy(sshd, web, { ...whoami, known_hosts_file: "known" });
    await expect(lab.deploy(sshd, web, { ...whoami, known_hosts_file: "other" })).rejects.toMatchObject({
      code: "host-key",
    });
  });

  test("a lost connection fails the step and leaves no key", async () => {
    const [lab, sshd] = [
      await setUp({ "cloud.deploy.d/install.sh": "echo started; sleep 600" }),
      await newSshd(),
    ];
    const sockets = [];
    const relay = createServer((near) => {
      const far = connect(sshd.port, sshd.host);
      sockets.push(near, far);
      near.pipe(far).pipe(near);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void relay.close());
    await once(relay, "listening");
    const progress = (line) => line === "started" && sockets.map((socket) => socket.destroy());
    await expect(lab.deploy(sshd, web, { ssh_port: relay.address().port }, { progress })).rejects.toThrow(
      /deploy script: The SSH connection was lost/,
    );
    expect(lab.accepted()).toEqual([]);
  });

  test("openShell passes input, output and the exit code", async () => {
    const [lab, sshd, io] = [await setUp(), await newSshd(), terminal()];
    io.stdin.end("hello");
    const command = "tr a-z A-Z; echo oops >&2; exit 4";
    expect(await openShell(lab.context, lab.reach(sshd, web), { ...io, command, signal })).toBe(4);
    expect(io.seen).toEqual({ stdout: "HELLO", stderr: "oops\n" });
  });

  test("openShell makes a terminal raw, follows its size, and restores it after an abort", async () => {
    const [lab, sshd, io] = [await setUp(), await newSshd(), terminal()];
    const modes = [];
    Object.assign(io.stdin, { isTTY: true, setRawMode: (raw) => modes.push(raw) });
    Object.assign(io.stdout, { rows: 30, columns: 100 });
    const controller = new AbortController();
    const shell = openShell(lab.context, lab.reach(sshd, web), { ...io, signal: controller.signal });
    io.stdin.write("stty size\n");
    await eventually(() => expect(io.seen.stdout).toContain("30 100"));
    Object.assign(io.stdout, { rows: 40, columns: 120 }).emit("resize");
    io.stdin.write("stty size\n");
    await eventually(() => expect(io.seen.stdout).toContain("40 120"));
    controller.abort(new Error("stopped"));
    await expect(shell).rejects.toThrow("stopped");
    expect(modes).toEqual([true, false]);
  });
});
