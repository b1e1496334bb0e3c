import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseYaml } from "@spindrift/config";
import { describeWith } from "@spindrift/lab/needs";
import { SSH_PASSWORD, sshdNeeds } from "@spindrift/lab/sshd";
import { expect, test } from "vitest";
import { bootstrapHost } from "../src/index.ts";
import { INSTALL, machineNamed, newSshd, read, setUp, signal } from "./support.ts";

const web = machineNamed("web");

describeWith(sshdNeeds, "the deploy pipeline", () => {
  test("installs keys, configuration and grains over one connection, and leaves nothing behind", async () => {
    const [lab, sshd] = [await setUp({ "sign.pub": "signature" }), await newSshd()];
    const result = await lab.deploy(sshd, web, {
      minion: { master: ["a", "b"], append_domain: "example.com", grains: { role: "old", on: "yes" } },
      grains: parseYaml("{role: web, php: 7.0, ports: {80: http}}"),
      master_finger: "aa:bb",
      master_sign_pub_file: "sign.pub",
      force_minion_config: true,
      script_args: "-P stable '3006 x'",
    });

    expect(result).toEqual({ deployed: true });
    expect(parseYaml(read(sshd.etc, "salt/minion"))).toEqual({
      master: ["a", "b"],
      log_level: "info",
      hash_type: "sha256",
      master_finger: "aa:bb",
      append_domain: "example.com",
      id: "web",
      grains: { "salt-cloud": { driver: "memory", provider: "lab:memory", profile: "web" } },
    });
    expect(read(sshd.etc, "salt/grains")).toBe("role: web\n'on': 'yes'\nphp: 7.0\nports:\n  80: http\n");
    expect(read(sshd.etc, "salt/master_sign.pub")).toBe("signature");
    expect(read(sshd.etc, "salt/arguments")).toMatch(/^-c\n.*\/work-[\w-]{36}\n-F\n-P\nstable\n3006 x\n$/);
    expect(read(lab.directory, "pki/minions/web.example.com")).toBe(
      read(sshd.etc, "salt/pki/minion/minion.pub"),
    );
    expect(statSync(join(sshd.etc, "salt/pki/minion/minion.pem")).mode & 0o777).toBe(0o600);
    expect(sshd.log().match(/Accepted publickey/g)).toHaveLength(1);
    expect(readdirSync(join(sshd.folder, "tmp"))).toEqual([]);
    expect(lab.stored()).not.toContain("PRIVATE KEY");
    expect(lab.warnings).toEqual([]);
  });

  test.each([
    ["with no password", { ssh_username: "admin" }],
    ["with a password on a terminal", { ssh_username: "careful", sudo_password: SSH_PASSWORD }],
    ["with a password and no terminal", { ssh_username: "careful", sudo_password: SSH_PASSWORD, tty: false }],
    ["with a password that it never asks for", { ssh_username: "admin", sudo_password: SSH_PASSWORD }],
  ])("uses sudo %s", async (_, settings) => {
    const [lab, sshd] = [await setUp(), await newSshd()];
    await lab.deploy(sshd, web, { ...settings, preflight_cmds: "cat > /etc/input" });
    expect(read(sshd.etc, "salt/user")).toBe("root\n");
    expect(read(sshd.etc, "input")).toBe("");
    expect(lab.stored() + lab.shown).not.toMatch(/\$ecret|\[sudo:/);
  });

  test.each([
    [{ ssh_username: "careful", sudo_password: "wrong" }, /sudo refused the sudo_password of careful/],
    [{ ssh_username: "careful" }, /sudo wants a password from careful/],
    [{ ssh_username: "admin", tty: false }, /must have a tty/],
  ])("says why sudo failed with %j", async (settings, message) => {
    const [lab, sshd] = [await setUp(), await newSshd()];
    await expect(lab.deploy(sshd, web, settings)).rejects.toThrow(message);
    expect(lab.accepted()).toEqual([]);
    expect(readdirSync(join(sshd.folder, "tmp"))).toEqual([]);
  });

  test("uploads file_map", async () => {
    const lab = await setUp({ "tree/a b/c": "deep", note: "", secret: "hidden" });
    const sshd = await newSshd();
    const binary = randomBytes(3_000_000);
    writeFileSync(join(lab.directory, "binary"), binary);
    chmodSync(join(lab.directory, "secret"), 0o600);
    const files = {
      binary: "/etc/new/er/binary",
      tree: "/etc/tree",
      note: "~/keys/note",
      secret: "/etc/into/",
    };
    const settings = { ssh_username: "admin", file_map: files };

    await lab.deploy(sshd, web, settings);
    expect(await lab.deploy(sshd, web, settings)).toEqual({
      deployed: true,
      "File Upload Success": files,
      "File Upload Failure": {},
    });
    expect(readFileSync(join(sshd.etc, "new/er/binary")).equals(binary)).toBe(true);
    expect(readdirSync(join(sshd.etc, "tree"), { recursive: true })).toEqual(["a b", "a b/c"]);
    expect(read(sshd.folder, "home/admin/keys/note")).toBe("");
    const owners = ["home/admin", "home/admin/keys", "home/admin/keys/note"].map(
      (path) => statSync(join(sshd.folder, path)).uid,
    );
    expect(new Set(owners).size).toBe(1);
    expect(statSync(join(sshd.etc, "into/secret")).uid).toBe(0);
    expect(statSync(join(sshd.etc, "into/secret")).mode & 0o777).toBe(0o600);
  });

  test("keeps awkward names and values as text", async () => {
    const odd = `a b'"$(touch ran)\`touch ran\`;&|*%s`;
    const script = `${INSTALL}printf %s "$VALUE" > /etc/value\nif [ -e ran ]; then exit 9; fi\n`;
    const lab = await setUp({ "cloud.deploy.d/install.sh": script, [odd]: "content" });
    const sshd = await newSshd();
    await lab.deploy(sshd, machineNamed(odd), {
      ssh_username: "careful",
      sudo_password: SSH_PASSWORD,
      make_master: true,
      tmp_dir: join(sshd.folder, "tmp", odd),
      file_map: { [odd]: `/etc/${odd}/${odd}` },
      script_env: { VALUE: `${odd}\n\\` },
      script_args: ["$(touch", "ran)", ";", "*"],
    });
    expect(read(sshd.etc, "value")).toBe(`${odd}\n\\`);
    expect(read(sshd.etc, odd, odd)).toBe("content");
    expect(read(sshd.etc, "salt/arguments")).toMatch(/\n\$\(touch\nran\)\n;\n\*\n$/);
    expect(readdirSync(join(sshd.etc, "salt/pki/master/minions"))).toEqual([odd]);
    expect(readdirSync(join(sshd.folder, "home/careful"))).toEqual([]);
  });

  test("runs the steps in Salt's order, with a rendered script", async () => {
    const script =
      "echo 'script {{ vm.name }} {{ vm.size }}{{ vm['unset'] }}{{ vm.master_pem }}{% if opts.unset %}!{% endif %} {{ opts.cachedir }}' \"$@\" >> /etc/order";
    const [lab, sshd] = [await setUp({ "cloud.deploy.d/own": script }), await newSshd()];
    writeFileSync(join(sshd.bin, "salt-call"), '#!/bin/sh\necho "$@" >> /etc/order', { mode: 0o755 });
    await lab.deploy(sshd, web, {
      ssh_username: "admin",
      script: "own",
      size: "big",
      deploy_command: `sh ${sshd.folder}/tmp/work/deploy.sh first`,
      keep_tmp: true,
      preflight_cmds: ["true && echo preflight >> /etc/order"],
      sync_after_install: "all",
      start_action: "state.apply web",
      inline_script: ["false", "echo inline >> /etc/order"],
    });
    expect(read(sshd.etc, "order")).toBe(
      "preflight\nscript web big cache first\nsaltutil.sync_all\nstate.apply web\ninline\n",
    );
    expect(lab.warnings).toEqual([expect.stringContaining("line 1 of inline_script")]);
    const [kept = ""] = readdirSync(join(sshd.folder, "tmp"));
    expect(statSync(join(sshd.folder, "tmp", kept)).mode & 0o777).toBe(0o700);
    expect(readdirSync(join(sshd.folder, "tmp", kept))).toEqual([
      "deploy.sh",
      "minion",
      "minion.pem",
      "minion.pub",
    ]);
  });

  test("runs only inline_script when deploy is off", async () => {
    const [lab, sshd] = [await setUp(), await newSshd()];
    expect(await lab.deploy(sshd, web, { deploy: false, inline_script: "touch /etc/inline" })).toEqual({
      deployed: false,
    });
    expect(existsSync(join(sshd.etc, "inline"))).toBe(true);
    expect(existsSync(join(sshd.etc, "salt"))).toBe(false);
    expect(lab.accepted()).toEqual([]);
  });

  test("a failure gives the step, exit code, last lines and log, and no secret", async () => {
    const script =
      'seq 100; sed -n 2p $(dirname $0)/minion.pem; printf "\\033[31mno %s" "$TOKEN" >&2; exit 7';
    const [lab, sshd] = [await setUp({ "cloud.deploy.d/install.sh": script }), await newSshd()];
    const settings = { password: "hunter22", script_env: { TOKEN: "hunter22" } };
    const { message } = await lab.deploy(sshd, web, settings).catch((error) => error);
    expect(message).toMatch(
      /^Deploying web failed while running the deploy script: exit code 7\n {2}\| 83\n/,
    );
    expect(message).toContain("  | 100\n  | ********\n  | no ********\n");
    const log = read(/The log is (.*)$/.exec(message)?.[1]);
    expect(log).toContain("\n1\n2\n");
    expect(log).not.toContain("hunter22");
  });

  test("a failed preflight command stops the deploy", async () => {
    const [lab, sshd] = [await setUp(), await newSshd()];
    await expect(lab.deploy(sshd, web, { preflight_cmds: ["true", "exit 3"] })).rejects.toThrow(
      /preflight command 2: exit code 3/,
    );
    expect(existsSync(join(sshd.etc, "salt"))).toBe(false);
  });

  test("gives up on a command that never ends", async () => {
    const [lab, sshd] = [await setUp(), await newSshd()];
    const settings = { deploy: false, inline_script: "sleep 600", deploy_timeout: 0.2 };
    await expect(lab.deploy(sshd, web, settings)).rejects.toThrow(/did not finish within 0.2 s/);
  });

  test("a script in the manner of Salt's own, saved with CRLF, writes the keys itself", async () => {
    const script = [
      "#!/bin/sh",
      "mkdir -p /etc/salt/pki/minion && cd /etc/salt/pki/minion",
      "echo '{{ vm['priv_key'] }}' > minion.pem",
      "echo '{{ vm['pub_key'] }}' > minion.pub",
      "cat minion.pem",
    ].join("\r\n");
    const [lab, sshd] = [await setUp({ "cloud.deploy.d/own.sh": script }), await newSshd()];
    await lab.deploy(sshd, web, { script: "own" });
    expect(read(sshd.etc, "salt/pki/minion/minion.pub").trim()).toBe(
      read(lab.directory, "pki/minions/web").trim(),
    );
    expect(lab.warnings).toEqual([]);
    expect(lab.stored() + lab.shown).not.toContain(
      read(sshd.etc, "salt/pki/minion/minion.pem").split("\n")[5],
    );
  });

  test("bootstraps a host that already exists, with the main file's settings", async () => {
    const [lab, sshd] = [await setUp({}, { minion: { master: "m" }, script: "install" }), await newSshd()];
    const settings = {
      ssh_port: String(sshd.port),
      password: SSH_PASSWORD,
      keysize: 2048,
      show_deploy_args: true,
      ssh_usernme: "admin",
    };
    const result = await bootstrapHost(lab.context, {
      host: sshd.host,
      name: "old",
      settings,
      signal,
      progress: () => undefined,
    });
    expect(result).toMatchObject({ deployed: true, deploy_kwargs: { name: "old", username: "root" } });
    expect(JSON.stringify(result)).not.toContain("$ecret");
    expect(parseYaml(read(sshd.etc, "salt/minion"))).toMatchObject({ id: "old", master: "m" });
    expect(lab.accepted()).toEqual(["old"]);
    expect(lab.warnings).toEqual([expect.stringContaining('Did you mean "ssh_username"')]);
  });
});
