import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch, writeFiles } from "@spindrift/lab/scratch";
import { makeSshKey, SSH_PASSWORD, sshClient, sshdNeeds } from "@spindrift/lab/sshd";
import { expect, onTestFinished, test, vi } from "vitest";
import { settingsSchema } from "../src/settings.ts";
import { connect } from "../src/ssh/connect.ts";
import { createRemote } from "../src/ssh/remote.ts";
import { machineNamed, read, setUp, sharedSshd } from "./support.ts";

const nc = program("nc", "netcat-openbsd");
const web = machineNamed("web");
const whoami = { deploy: false, sudo: false, inline_script: "id -un", wait_for_passwd_maxtries: 1 };
const keygen = (...args) => execFileSync("ssh-keygen", ["-q", ...args], { stdio: "pipe" });
const eventually = (look) => vi.waitFor(look, { timeout: 60_000 });
const withConfig = (config, files = {}, env = {}) => setUp(files, {}, { ...sshClient(config), ...env });

/** The command line and environment of each process that has `text` in either. */
function processesWith(text) {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        return [read("/proc", pid, "cmdline") + read("/proc", pid, "environ")];
      } catch {
        return [];
      }
    })
    .filter((shown) => shown.includes(text));
}

describeWith([...sshdNeeds, program("ssh-agent", "openssh-client"), nc], "through OpenSSH", () => {
  /** It has an authority's certificate for its second host key, and trusts that authority's users. */
  const machine = sharedSshd((folder) => {
    const [authority, hostKey] = [
      makeSshKey(join(folder, "ca")),
      makeSshKey(join(folder, "host"), "-t", "ecdsa"),
    ];
    keygen("-s", authority, "-I", "web", "-h", "-n", "127.0.0.1", `${hostKey}.pub`);
    const keys = [`HostKey ${hostKey}`, `HostCertificate ${hostKey}-cert.pub`];
    return { config: [...keys, `TrustedUserCAKeys ${authority}.pub`, "MaxSessions 1", "MaxAuthTries 4"] };
  });
  const jump = sharedSshd();
  const jumpConfig = (more) =>
    `Host jump\n HostName 127.0.0.1\n Port ${jump().port}\n User guest\n ${more}\nHost 127.0.0.1\n ProxyJump jump`;

  async function userFor(lab, settings = {}, more = {}) {
    await lab.deploy(machine(), web, { ...whoami, ...settings }, more);
    return lab.shown.at(-1);
  }

  test("ssh's configuration supplies what Salt's files leave out, and yields to what they say", async () => {
    const { port, keyFile } = machine();
    const included = scratch({
      more: `Match originalhost box\n HostName 127.0.0.1\n Port ${port}\n User careful\n IdentityFile ${keyFile}`,
    });
    const lab = await withConfig(
      `Include ${included}/more\nHost 127.0.0.1\n Port 1\n PubkeyAuthentication no`,
    );
    const bare = { ssh_host: "box", ssh_port: null, key_filename: null };
    expect(await userFor(lab, bare, { login: { usernames: ["guest"] } })).toBe("careful");
    expect(await userFor(lab, { ...bare, ssh_username: "admin" })).toBe("admin");
    expect(await userFor(lab)).toBe("root");
  });

  test.each([
    ["127.0.0.1", "root"],
    ["other", "guest"],
  ])("the local user's name under Host %s gives the user %s", async (host, user) => {
    const lab = await withConfig(`Host ${host}\n User root`);
    expect(await userFor(lab, {}, { login: { usernames: ["guest"] } })).toBe(user);
  });

  test("what is meant for interactive logins does not get in the way", async () => {
    const folder = scratch();
    const lab = await withConfig(
      `ControlMaster auto\nControlPath ${folder}/socket\nControlPersist yes\nRemoteCommand tmux\nRequestTTY force
      LocalForward 127.0.0.1:${jump().port} 127.0.0.1:1\nExitOnForwardFailure yes\nLogLevel QUIET\nBatchMode yes
      PermitLocalCommand yes\nLocalCommand touch ${folder}/ran\nPreferredAuthentications publickey
      ForkAfterAuthentication yes\nStdinNull yes\nSessionType none\nUserKnownHostsFile ${folder}/known`,
      {},
      { SHELL: "/usr/sbin/nologin", TMPDIR: join(folder, "a b%".repeat(30)) },
    );
    expect(await userFor(lab, { key_filename: null, password: SSH_PASSWORD })).toBe("root");
    await expect(userFor(lab, { key_filename: null, password: "wrong" })).rejects.toThrow(
      "refused the login of root",
    );
    expect(readdirSync(folder)).toEqual([]);
  });

  test("a key logs in by its certificate, in PKCS #8, with a passphrase, at an odd path and saved on Windows", async () => {
    const lab = await setUp();
    const key = makeSshKey(join(lab.directory, `-a b%h"\${X}`), "-t", "ecdsa", "-m", "PKCS8");
    await expect(userFor(lab, { key_filename: key })).rejects.toMatchObject({ kind: "denied" });
    keygen("-s", join(machine().own, "ca"), "-I", "me", "-n", "root", `${key}.pub`);
    expect(await userFor(lab, { key_filename: key })).toBe("root");

    keygen("-p", "-N", "a phrase", "-m", "PKCS8", "-f", key);
    writeFileSync(key, `\ufeff${read(key).trim().replaceAll("\n", " \r\n")}`);
    chmodSync(key, 0o644);
    expect(await userFor(lab, { key_filename: key, password: "a phrase" })).toBe("root");
  });

  test("an agent that is full of other keys does not crowd out the key file or the password", async () => {
    const env = { SSH_AUTH_SOCK: join(scratch(), "agent") };
    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK], { stdio: "ignore" });
    onTestFinished(() => void agent.kill());
    const lab = await setUp({}, {}, env);
    const keys = [1, 2, 3, 4].map((n) => makeSshKey(join(lab.directory, `other${n}`)));
    await eventually(() =>
      execFileSync("ssh-add", keys, { env: { ...process.env, ...env }, stdio: "ignore" }),
    );
    expect(await userFor(lab, { ssh_agent: true })).toBe("root");
    expect(await userFor(lab, { key_filename: null, password: SSH_PASSWORD })).toBe("root");
  });

  test("a ProxyJump works, must be known, and never gets the machine's password", async () => {
    const known = join(scratch({ known: `[127.0.0.1]:${jump().port} ${jump().hostKey}\n` }), "known");
    const key = `IdentityFile ${jump().keyFile}`;
    const login = { key_filename: null, password: SSH_PASSWORD };
    const through = async (lines) => userFor(await withConfig(jumpConfig(lines)), login);
    expect(await through(`${key}\n UserKnownHostsFile ${known}`)).toBe("root");
    const sockets = scratch();
    const sharing = `ControlMaster auto\n ControlPath ${sockets}/jump\n ControlPersist 60`;
    await userFor(await withConfig(jumpConfig(`${key}\n UserKnownHostsFile ${known}\n ${sharing}`)));
    expect(readdirSync(sockets)).toEqual([]);
    await expect(through(key)).rejects.toThrow(/jump host or proxy: Host key verification failed/);
    // The jump host would take that very password.
    await expect(through(`IdentityFile /nonexistent\n UserKnownHostsFile ${known}`)).rejects.toThrow(
      /jump host or proxy: .*guest@127.0.0.1: Permission denied/,
    );
    expect(jump().log()).not.toContain("Accepted password");
  });

  test("a ProxyCommand works, sees no password, and is named if it is missing", async () => {
    const seen = join(scratch(), "seen");
    const lab = await withConfig(
      `ProxyCommand sh -c 'cat /proc/[0-9]*/cmdline >${seen} 2>&1; env >>${seen}; grep -r . /tmp/spindrift-ssh-* >>${seen} 2>&1; exec nc %h %p'`,
    );
    expect(await userFor(lab, { key_filename: null, password: SSH_PASSWORD })).toBe("root");
    expect(read(seen)).toContain("ControlMaster=yes");
    expect(read(seen)).not.toMatch(/\$ecret|^SSH_ASKPASS/m);
    await expect(userFor(await withConfig("ProxyCommand absent-relay %h"))).rejects.toThrow(
      /absent-relay: not found/,
    );
  });

  test.each(["-W %h:%p", "-q -o ConnectTimeout=9 -W[%h]:%p", "'nc %h %p'", "-T exec nc -w 60 %h %p # 100%"])(
    "ssh_gateway_command: %s",
    async (ssh_gateway_command) => {
      // The jump host has no /etc/alternatives.
      if (!existsSync(join(jump().bin, "nc"))) copyFileSync(nc.path, join(jump().bin, "nc"));
      const lab = await withConfig(
        jumpConfig(`IdentityFile ${jump().keyFile}`).replace("ProxyJump jump", "ProxyCommand false"),
      );
      expect(await userFor(lab, { ssh_gateway: "jump", ssh_gateway_command })).toBe("root");
    },
  );

  test("a gateway may be a mapping, and its failures are told from the machine's", async () => {
    const lab = await setUp();
    const { port, keyFile } = jump();
    const gateway = {
      ssh_gateway: `127.0.0.1:${port}`,
      ssh_gateway_user: "careful",
      ssh_gateway_key: keyFile,
    };
    expect(await userFor(lab, { gateway })).toBe("root");
    expect(jump().log()).toContain("Accepted publickey for careful");
    await expect(userFor(lab, { ssh_gateway: gateway.ssh_gateway, password: SSH_PASSWORD })).rejects.toThrow(
      `The gateway 127.0.0.1:${port} refused the login of root`,
    );
    await expect(userFor(lab, { gateway, ssh_gateway_command: "absent-relay %h" })).rejects.toThrow(
      /absent-relay: not found/,
    );
  });

  test("a key that the first release stored stays in force, whatever ssh's configuration says", async () => {
    const name = createHash("sha256").update('["lab","id-web"]').digest("hex").slice(0, 32);
    const stored = ({ hostKey }) => ({
      [`cache/spindrift/hosts/${name}.json`]: JSON.stringify({
        version: 1,
        machine: { scope: "lab", id: "id-web", incarnation: "1" },
        data: { key: hostKey.split(" ")[1] },
      }),
    });
    const known = join(
      scratch({ known: `@cert-authority * ${read(machine().own, "ca.pub")}* ${machine().hostKey}\n` }),
      "known",
    );
    const lax = `StrictHostKeyChecking no\nNoHostAuthenticationForLocalhost yes\nUserKnownHostsFile ${known}
      HostKeyAlgorithms ecdsa-sha2-nistp256-cert-v01@openssh.com,ecdsa-sha2-nistp256,ssh-ed25519`;
    expect(await userFor(await withConfig(lax, stored(machine())))).toBe("root");
    const before = machine()
      .log()
      .match(/password/g)?.length;
    await expect(
      userFor(await withConfig(lax, stored(jump())), { key_filename: null, password: SSH_PASSWORD }),
    ).rejects.toThrow(/host key of web at 127.0.0.1 has changed from SHA256:\S+ to SHA256:/);
    expect(
      machine()
        .log()
        .match(/password/g)?.length,
    ).toBe(before);
  });

  test("an authority vouches for a host until it is revoked, and a plain key cannot then take its place", async () => {
    const authority = `* ${read(machine().own, "ca.pub")}`;
    const folder = scratch({ "known hosts": `@cert-authority ${authority}` });
    const known = join(folder, "known hosts");
    const lab = await withConfig(`UserKnownHostsFile "${known}"`);
    expect(await userFor(lab, { known_hosts_file: known })).toBe("root");
    expect(await userFor(lab)).toBe("root");
    await expect(lab.deploy(jump(), web, whoami)).rejects.toThrow(/no known authority vouches/);

    writeFiles(folder, {
      "known hosts": `@cert-authority ${authority}@revoked ${authority}@revoked * ${jump().hostKey}\n`,
    });
    await expect(userFor(lab, { known_hosts_file: known })).rejects.toThrow(/is revoked/);
    await expect(lab.deploy(jump(), machineNamed("new"), whoami)).rejects.toThrow(/is revoked/);
  });

  test("StrictHostKeyChecking yes beats our trust on first use, unless Salt's files ask for that", async () => {
    const known = join(scratch({ known: `[127.0.0.1]:${jump().port} ${jump().hostKey}\n` }), "known");
    const lab = await withConfig(`StrictHostKeyChecking yes\nUserKnownHostsFile ${known}`);
    await lab.deploy(jump(), machineNamed("known"), whoami);
    expect(lab.stored()).toContain(jump().hostKey.split(" ")[1]);
    await expect(userFor(lab)).rejects.toThrow(/StrictHostKeyChecking yes/);
    expect(await userFor(lab, { known_hosts_file: "/dev/null" })).toBe("root");
  });

  test("known_hosts_file gains the keys that the provider reports, and no others", async () => {
    const lab = await setUp({ known: "# mine" });
    const settings = { known_hosts_file: "known" };
    const line = ({ hostKey }) => `[127.0.0.1]:${machine().port} ${hostKey}\n`;
    await expect(userFor(lab, settings, { hostKeys: async () => [jump().hostKey] })).rejects.toMatchObject({
      code: "host-key",
    });
    const looks = [[machine().hostKey], []];
    expect(await userFor(lab, settings, { hostKeys: async () => looks.pop() })).toBe("root");
    expect(read(lab.directory, "known")).toBe(`# mine\n${line(jump())}${line(machine())}`);
  });

  test("a command waits for a server that has no session to spare, and runs once", async () => {
    const lab = await withConfig("");
    const { port, keyFile } = machine();
    const written = { ssh_host: "127.0.0.1", ssh_port: port, key_filename: keyFile, ssh_username: "root" };
    const target = { machine: web, settings: written, login: {} };
    const settings = settingsSchema.parse(written);
    const { signal } = new AbortController();
    const connection = await connect(lab.context, {
      target,
      settings,
      patient: false,
      signal,
      progress: () => undefined,
    });
    onTestFinished(connection.close);
    const remote = createRemote(connection, settings);
    const both = [
      remote.run("sleep 0.3; echo one", { signal }),
      remote.run("sleep 0.3; echo two", { signal }),
    ];
    expect(await Promise.all(both)).toEqual(["one", "two"]);
  });

  test("exit code 255 is the command's own, not a lost connection", async () => {
    await expect(
      userFor(await setUp(), {
        deploy: true,
        script: "None",
        tmp_dir: `${machine().folder}/tmp/w`,
        preflight_cmds: "exit 255",
      }),
    ).rejects.toThrow(/exit code 255/);
  });

  test("no process and no file outlasts a run", async () => {
    const TMPDIR = scratch();
    const lab = await withConfig("ProxyCommand sh -c 'sleep 600 & exec nc %h %p'", {}, { TMPDIR });
    await userFor(lab);
    expect(readdirSync(TMPDIR)).toEqual([]);
    await eventually(() => expect(processesWith(TMPDIR)).toEqual([]));
  });
});
