import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describeWith, program, pythonTool } from "@spindrift/lab/needs";
import { sshClient } from "@spindrift/lab/sshd";
import { expect, test } from "vitest";
import { listingProject } from "./everyday-support.ts";
import { spindrift } from "./support.ts";

const ODD_NAMES = [
  "{{ 7 * 7 }}",
  "{% raise %}",
  "*",
  "!web",
  "a\nHost *\n  User nobody",
  "node[1:3]",
  "db:2222",
  "-v",
  "sdb://env/HOME",
  'café 😀 "q" \\',
  "all",
  "git.example.com",
  "bastion",
  "profile_inner",
];
const NAMES = ["web", "twin", "twin", "007", ...ODD_NAMES];
const ADDRESSES = NAMES.map((_, index) => `192.0.2.${index + 1}`);
const KEY = "keys/it's {100%}";

/** The file that `inventory --format` gives for those names, and a way to run its consumer. */
async function exported(format) {
  const { run, directory } = listingProject(
    NAMES.map((name) => ({ name })),
    {
      provider: { ssh_username: "ops", ssh_password: "guest-password" },
      files: {
        "cloud.profiles": JSON.stringify({
          inner: {
            provider: "here",
            ssh_username: ["debian"],
            ssh_port: 2222,
            key_filename: KEY,
            ssh_gateway: "192.0.2.254:2200",
          },
        }),
        map: "inner: [web]",
      },
    },
  );
  const { code, stdout, stderr } = await run("inventory", "--format", format, "-m", "map");
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).not.toContain("guest-password");
  const file = join(directory, "inventory.yml");
  writeFileSync(file, stdout);
  const env = { ...process.env, HOME: directory, LC_ALL: "C.UTF-8", ANSIBLE_INVENTORY_UNPARSED_FAILED: "1" };
  const tool = (path, ...args) => promisify(execFile)(path, args, { cwd: directory, env });
  return { file, text: stdout, tool, directory, key: join(directory, KEY) };
}

const ansibleInventory = pythonTool("everyday", "ansible-inventory");
describeWith([ansibleInventory], "Ansible", () => {
  test("reads every machine, its login and its groups", async () => {
    const { file, tool } = await exported("ansible");
    const { stdout, stderr } = await tool(ansibleInventory.path, "-i", file, "--list");
    expect(stderr).not.toContain("[WARNING]");
    const { _meta, provider_here, profile_inner } = JSON.parse(stdout);
    expect(
      Object.values(_meta.hostvars)
        .map((host) => host.ansible_host)
        .sort(),
    ).toEqual(ADDRESSES.toSorted());
    expect(_meta.hostvars.web).toMatchObject({ ansible_user: "debian", ansible_port: 2222 });
    expect(_meta.hostvars["007"]).toMatchObject({ ansible_user: "ops", spindrift_name: "007" });
    expect(provider_here.hosts).toHaveLength(NAMES.length);
    expect(profile_inner.hosts).toEqual(["web"]);
  });

  test("lets no machine pass for a group or for a host elsewhere", async () => {
    const { file, tool } = await exported("ansible");
    const ansible = pythonTool("everyday", "ansible").path;
    const { stdout } = await tool(ansible, "profile_inner:git.example.com", "-i", file, "--list-hosts");
    expect(stdout).toMatch(/hosts \(1\):\s+web\n$/);
  });

  test("renders no name when a task uses it", async () => {
    const { file, tool } = await exported("ansible");
    // debug runs on the controller, and logs in nowhere.
    const message =
      "msg={{ hostvars.values() | map(attribute='spindrift_name') | list | to_json | b64encode }}";
    const { stdout } = await tool(
      pythonTool("everyday", "ansible").path,
      "007",
      "-i",
      file,
      "-c",
      "local",
      "-m",
      "debug",
      "-a",
      message,
    );
    const names = JSON.parse(Buffer.from(/"msg": "(.*)"/.exec(stdout)[1], "base64").toString());
    expect(names.sort()).toEqual(NAMES.toSorted());
  });
});

const ssh = program("ssh", "openssh-client");
describeWith([ssh], "OpenSSH", () => {
  test("gives each machine its own block, and no block matches another host", async () => {
    const { file, text, tool, key } = await exported("ssh-config");
    const resolve = async (host) => (await tool(ssh.path, "-F", file, "-G", host)).stdout;
    const addresses = [];
    for (const [, alias] of text.matchAll(/^Host (.*)$/gm))
      addresses.push(/^hostname (.*)$/m.exec(await resolve(alias))[1]);
    expect(addresses.sort()).toEqual(ADDRESSES.toSorted());

    const web = await resolve("web");
    expect(web).toMatch(/^user debian\nhostname 192.0.2.1\nport 2222$/m);
    expect(web).toContain(`identityfile ${key.replace("%", "%%")}\n`);
    expect(web).toMatch(
      /^proxycommand ssh -i '.*it'\\''s \{100%%\}' -p 2200 -l root 192.0.2.254 -W '\[%h\]:%p'$/m,
    );
    for (const host of ["other", "git.example.com", "bastion"]) {
      const other = await resolve(host);
      expect(other).toContain(`hostname ${host}\n`);
      expect(other).not.toMatch(/^user (ops|nobody)$/m);
    }
    expect(text).not.toMatch(/^Host .*\./m);
  });

  test("agrees with the deploy on what ssh's configuration gives an address, and on the gateway's command", async () => {
    const gateway = { ssh_gateway: "bastion", ssh_gateway_command: "nc %h %p" };
    const { directory } = listingProject([{ name: "a" }, { name: "b" }], {
      files: {
        "cloud.profiles": JSON.stringify({ p: { provider: "here" } }),
        map: JSON.stringify({ p: ["a", { b: { gateway } }] }),
      },
    });
    const env = sshClient(
      `Host 192.0.2.1\n User ops\n Port 2222\n ProxyJump far\n IdentityFile "/my key"\nHost bastion\n User hop`,
    );
    const args = ["inventory", "--format", "ssh-config", "-m", "map", "-c", directory];
    const { stdout } = await spindrift(args, { cwd: directory, env });
    expect(stdout).toContain(
      'Host a\n  HostName 192.0.2.1\n  Port 2222\n  User ops\n  IdentityFile "/my key"\n  ProxyJump far\n',
    );
    expect(stdout).toContain("  User root\n  ProxyCommand ssh -p 22 -l hop bastion 'nc %h %p'\n");
  });
});

const salt = pythonTool("salt3008");
describeWith([salt], "Salt", () => {
  test("loads every machine from the roster", async () => {
    const { file, tool, directory, key } = await exported("salt-roster");
    const script = `
import json, shlex, sys, salt.config, salt.roster
opts = salt.config.master_config(None)
opts.update(roster_file=sys.argv[1], cachedir=sys.argv[2], extension_modules=sys.argv[2], enable_fqdns_grains=False)
targets = salt.roster.Roster(opts, "flat").targets("*", "glob")
command = shlex.split(targets["web"]["ssh_options"][0])[0]
print(json.dumps([targets, shlex.split(command)]))`;
    const [targets, proxy] = JSON.parse((await tool(salt.path, "-c", script, file, directory)).stdout);
    expect(
      Object.values(targets)
        .map(({ host }) => host)
        .sort(),
    ).toEqual(ADDRESSES.toSorted());
    expect(targets.web).toMatchObject({
      host: "192.0.2.1",
      port: 2222,
      user: "debian",
      sudo: true,
      priv: key,
    });
    expect(targets["007"].user).toBe("ops");
    expect(Object.keys(targets)).not.toContain("git.example.com");
    expect(proxy.slice(0, 3)).toEqual(["ProxyCommand=ssh", "-i", key.replace("%", "%%")]);
  });
});

test("a gap exits 1 with the rest written, and a machine with no usable address is named", async () => {
  const { run } = listingProject(
    [
      { name: "web" },
      { name: "off", state: "stopped", privateIps: [] },
      { name: "odd", privateIps: ["x\n  Port 1", "git.example.com"] },
    ],
    { gaps: [{ reason: "node pve2 is down" }] },
  );
  const { code, stdout, stderr } = await run("inventory", "--format", "ssh-config");
  expect(code).toBe(1);
  expect(stdout.match(/^Host .*/gm)).toEqual(["Host web-here-1"]);
  expect(stderr).toContain("here: node pve2 is down");
  expect(stderr).toContain("for want of an address: odd, off");
});
