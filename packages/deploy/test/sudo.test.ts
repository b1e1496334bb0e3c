import { appendFileSync, existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith } from "@spindrift/lab/needs";
import { SSH_PASSWORD, sshdNeeds } from "@spindrift/lab/sshd";
import { expect, test } from "vitest";
import { machineNamed, newSshd, read, setUp } from "./support.ts";

const web = machineNamed("web");

describeWith(sshdNeeds, "sudo as Salt runs it", () => {
  test.each([
    ["NOPASSWD:", { script_env: { A: "b" } }],
    ["PASSWD:", { sudo_password: SSH_PASSWORD, make_master: true }],
  ])("a sudoers file that allows only Salt's commands, with %s and requiretty", async (tag, more) => {
    const [lab, sshd] = [await setUp({ note: "text" }), await newSshd()];
    const allowed = [
      "/usr/bin/sh -c ( mkdir -p -m 700 *",
      "/usr/bin/sh -c ( chmod +x *",
      "/usr/bin/sh -c ( touch /etc/inline )",
      ...["test", "mkdir", "chown", "chmod", "rm", "touch"].map((name) => `/usr/bin/${name}`),
      "/etc/work-*/deploy.sh",
      "/etc/work-*/environ-deploy-wrapper.sh",
      "/usr/local/bin/salt-call",
    ];
    appendFileSync(
      join(sshd.etc, "sudoers"),
      `Defaults:guest requiretty\nguest ALL=(root) ${tag} ${allowed.join(", ")}\n`,
    );
    writeFileSync(join(sshd.bin, "salt-call"), '#!/bin/sh\necho "$@" >> /etc/calls', { mode: 0o755 });
    await lab.deploy(sshd, web, {
      ...more,
      ssh_username: "guest",
      tmp_dir: "/etc/work",
      file_map: { note: "/etc/notes/note" },
      preflight_cmds: "touch /etc/preflight",
      sync_after_install: "all",
      start_action: "state.apply",
      inline_script: "touch /etc/inline",
    });
    expect(read(sshd.etc, "salt/user")).toBe("root\n");
    expect(read(sshd.etc, "calls")).toBe("saltutil.sync_all\nstate.apply\n");
    expect(read(sshd.etc, "notes/note")).toBe("text");
    expect(statSync(join(sshd.etc, "notes")).uid).toBe(0);
    expect(readdirSync(sshd.etc).filter((name) => /^(work|preflight|inline)/.test(name))).toEqual([
      "inline",
      "preflight",
    ]);
    expect(
      existsSync(join(lab.directory, "pki/minions/web")) ||
        existsSync(join(sshd.etc, "salt/pki/master/minions/web")),
    ).toBe(true);
    expect(lab.warnings).toEqual([]);
  });

  test("the login's password serves sudo too, and a line may begin with sudo's options", async () => {
    const [lab, sshd] = [await setUp(), await newSshd()];
    const login = { ssh_username: "careful", key_filename: null, password: SSH_PASSWORD };
    await lab.deploy(sshd, web, { ...login, script: "None", preflight_cmds: ["-u guest id -un", "id -un"] });
    expect(lab.shown.filter((line) => /^\w+$/.test(line))).toEqual(["guest", "root"]);
  });
});
