import { execFile } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import { Command } from "commander";
import { expect, test } from "vitest";
import { complete } from "../src/commands/completion.ts";
import { BIN, importsOf } from "./support.ts";

function workplace() {
  const cwd = scratch({
    "bin/spindrift": `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`,
    "conf/cloud.providers": "lab: {driver: proxmox}",
    "conf/cloud.profiles": "small: {provider: lab}\nbig $(one): {provider: lab}",
    "web.map": "",
  });
  chmodSync(join(cwd, "bin/spindrift"), 0o755);
  const env = {
    ...process.env,
    HOME: cwd,
    XDG_CONFIG_HOME: cwd,
    XDG_DATA_HOME: cwd,
    TERM: "dumb",
    PATH: `${cwd}/bin:${process.env.PATH}`,
  };
  return { cwd, env };
}

/** What is typed before Tab, and the last word afterwards. */
const CASES = [
  ["inv", "inventory"],
  ["inventory --format=ssh", "--format=ssh-config"],
  ["-c conf create b", "big $(one)"],
  ["call -c conf la", "lab"],
  ["plan we", "web.map"],
  ["ls -c conf --filter state=running --sort na", "name"],
  ["ls -c conf --filter state=running la", "lab:"],
];

/** Types each line and a Tab into a shell on a terminal, and reports the last word that the command then gets. */
const TYPIST = String.raw`
import json, os, pty, re, sys
shell, setup, lines = json.loads(sys.argv[1])
pid, terminal = pty.fork()
if pid == 0:
    os.execv(shell[0], shell)
def enter(text):
    os.write(terminal, text.encode() + b"\n")
    seen = b""
    while not (found := re.search(rb"\x02(.*)\x03.*ready>", seen, re.S)):
        seen += os.read(terminal, 4096)
    return found[1].decode().split("\x03\x02")[-1]
enter("PS1=rea''dy'>'; " + setup + r"; printf '\2\3'")
print(json.dumps([enter("spindrift " + line + "\t\x01" + r"printf '\2%s\3' ") for line in lines]))
os.kill(pid, 9)`;

const python = program("python3", "python3");
const TYPED_INTO = {
  bash: [["--norc", "--noprofile"], 'eval "$(spindrift completion bash)"'],
  zsh: [["-f"], 'bindkey -e; autoload -U compinit; compinit -u -D; eval "$(spindrift completion zsh)"'],
};
for (const [name, [flags, setup]] of Object.entries(TYPED_INTO)) {
  const shell = program(name, name);
  describeWith([shell, python], name, () => {
    test("Tab completes commands, choices, profiles, providers and files", async () => {
      const job = JSON.stringify([[shell.path, ...flags], setup, CASES.map(([line]) => line)]);
      const { stdout } = await promisify(execFile)(python.path, ["-c", TYPIST, job], {
        ...workplace(),
        timeout: 100_000,
      });
      expect(JSON.parse(stdout)).toEqual(CASES.map(([, word]) => word));
    });
  });
}

const fish = program("fish", "fish");
describeWith([fish], "fish", () => {
  test("completes commands, choices, profiles, providers and files", async () => {
    const script = [
      "spindrift completion fish | source",
      ...CASES.map(([line]) => `complete -C 'spindrift ${line}'`),
    ];
    const { stdout } = await promisify(execFile)(
      fish.path,
      ["--no-config", "-c", script.join("\n")],
      workplace(),
    );
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => line.split("\t")[0]),
    ).toEqual(CASES.map(([, word]) => word));
  });
});

test("whatever a program has is completed, apart from what it hides", async () => {
  const root = new Command("x").option("--global");
  root.command("secret", { hidden: true });
  root.command("sail").command("hoist <map>").description("up").option("--gently", "with care");
  expect(await complete(root, ["s"])).toBe("words\nsail\t\n");
  expect(await complete(root, ["sail", "ho"])).toBe("words\nhoist\tup\n");
  expect(await complete(root, ["sail", "hoist", "--g"])).toBe("words\n--gently\twith care\n--global\t\n");
  expect(await complete(root, ["sail", "hoist", "--gently", ""])).toBe("files\n");
});

test("completing a profile loads no driver", async () => {
  const urls = await importsOf(["__complete", "--", "-c", "conf", "create", ""], { cwd: workplace().cwd });
  expect(urls.filter((url) => url.includes("/proxmox/"))).toEqual([]);
});
