import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, program } from "@spindrift/lab/needs";
import { writeFiles } from "@spindrift/lab/scratch";
import { SSH_PASSWORD, sshdNeeds } from "@spindrift/lab/sshd";
import { describe, expect, test } from "vitest";
import { machineNamed, newSshd, read, setUp } from "./support.ts";

const web = machineNamed("web");
/** Records who ran it, its input and its arguments. */
const RECORD = `#!/bin/sh\nprintf '%s|' "$(id -un)" "$(cat)" "$@" >> /etc/record; echo >> /etc/record\n`;

async function start(login) {
  const [lab, sshd] = [
    await setUp({ "cloud.deploy.d/record": RECORD }),
    await newSshd({ shell: "/bin/bash" }),
  ];
  for (const name of ["record", "salt-call"]) writeFileSync(join(sshd.bin, name), RECORD, { mode: 0o755 });
  return {
    sshd,
    deploy: (settings) => lab.deploy(sshd, web, { script: "record", ...login, ...settings }),
    recorded: () => read(sshd.etc, "record").trimEnd().split("\n"),
  };
}

describeWith(sshdNeeds, "the user's command lines", () => {
  describe.each([
    { ssh_username: "root" },
    { ssh_username: "root", tty: false },
    { ssh_username: "admin" },
    { ssh_username: "careful", sudo_password: SSH_PASSWORD },
    { ssh_username: "careful", sudo_password: SSH_PASSWORD, tty: false },
  ])("as $ssh_username, with tty $tty", (login) => {
    const user = login.ssh_username;

    test("each runs in the shell that Salt gives it", async () => {
      const { sshd, deploy, recorded } = await start(login);
      await deploy({
        preflight_cmds: [
          "source /etc/os-release && [[ $ID ]] && record {1..2}",
          'record $USER; cat > /etc/own # a "comment',
        ],
        deploy_command: `sh '${sshd.folder}/tmp/work/deploy.sh' $((1 + 1))\n`,
        script_args: `-i $(id -un) {a,b} '$kept' "$(echo "it's")"`,
        start_action: "state.apply $LOGNAME",
        inline_script: ['for n in 3; do record "$n  $0"; done', 'record \\"a b\\"', "record $USER"],
      });
      expect(recorded()).toEqual([
        "root||1|2|",
        "root||root|",
        `root||2|-i|${user}|a|b|$kept|it's|`,
        `root||state.apply|${user}|`,
        "root||3  sh|",
        "root||a b|",
        "root||root|",
      ]);
      expect(read(sshd.etc, "own")).toBe("");
    });

    test("a guard written for bash stops the deploy", async () => {
      const { deploy } = await start(login);
      await expect(deploy({ script: "None", preflight_cmds: "false &> /dev/null" })).rejects.toThrow(
        /preflight command 1: exit code 1/,
      );
    });
  });

  test("with script_env, script_args is read by sh as root, and sees the variables", async () => {
    const { deploy, recorded } = await start({ ssh_username: "admin" });
    await deploy({ script_env: { VER: "3006" }, script_args: "$VER $(id -un) && record next" });
    expect(recorded()).toEqual(["root||3006|root|", "root||next|"]);
  });
});

const fish = program("fish", "fish");

describeWith(
  [...sshdNeeds, fish],
  "a login shell that is not a POSIX one, and prints without a line end",
  () => {
    test("passes every word on, in no command line of our ssh", async () => {
      const [lab, sshd] = [
        await setUp({ "cloud.deploy.d/record": RECORD }),
        await newSshd({ shell: fish.path }),
      ];
      writeFiles(sshd.folder, { "home/careful/.config/fish/config.fish": "printf noise" });
      const word = "it's 100% a\\\\b!";
      await lab.deploy(sshd, web, {
        ssh_username: "careful",
        sudo_password: SSH_PASSWORD,
        script: "record",
        script_args: [word],
        inline_script: "echo first\nps -eww -o args >/etc/processes",
      });
      expect(read(sshd.etc, "record")).toBe(`root||${word}|\n`);
      expect(lab.shown).toContain("first");
      const clients = read(sshd.etc, "processes").match(/^\S*ssh .*spindrift\.invalid.*/gm);
      expect(clients.join()).not.toContain("/etc/processes");
    });
  },
);
