import { basename } from "node:path";
import { expect, test } from "vitest";
import { cluster, project, proxmoxProject, SMALL } from "./support.ts";

const block = (alias, settings) =>
  `${alias}:\n${Object.entries(settings)
    .map(([key, value]) => `  ${key}: ${JSON.stringify(value)}\n`)
    .join("")}`;

test("an old Salt directory gets each fault with its line and what to write instead", async () => {
  const { provider, sim } = await cluster();
  const { run } = project({
    cloud: [
      "enable_hard_maps: True",
      "cache: localfs",
      "paralel: True",
      "output: xml",
      "delete_sshkeys: True",
      "deploy: False",
      "pool_size: 4",
      "osenv: {driver: env}",
    ].join("\n"),
    "cloud.providers": block("lab", provider),
    "cloud.providers.d/old.conf": [
      "vcenter: {driver: vmware, url: vcenter.invalid}",
      "older: {provider: ec2}",
      "classic: {driver: azure, subscription_id: abc, certificate_path: manage.pem}",
    ].join("\n"),
    "cloud.profiles": `${SMALL}  memroy: 2048\nwindows:\n  extends: small\n  deploy: True\n  win_installer: setup.exe\n`,
    map: "small:\n  - web: {power: sideways}\n",
  });

  const checked = await run("check", "map", "--out", "json");
  const { findings, logins } = checked.json();
  const lines = findings.map(
    ({ at, severity, message, hint = "" }) =>
      `${basename(at.file)}:${at.line} ${severity} ${message} ${hint}`,
  );
  for (const expected of [
    /^cloud:1 warning "enable_hard_maps" has no effect.*--stack NAME --prune/,
    /^cloud:2 warning "cache" has no effect.*spindrift ls/,
    /^cloud:3 warning .*Did you mean "parallel"/,
    /^cloud:4 error "output".*nested/,
    /^cloud:5 warning "delete_sshkeys" has no effect/,
    /^old.conf:1 error Salt's vmware driver is not supported/,
    /^old.conf:2 error .*Rename `provider` to `driver`/,
    /^old.conf:3 error .*classic API.*client_id/,
    /^cloud.profiles:7 warning .*Did you mean "memory"/,
    /^cloud.profiles:11 error Windows machines cannot be deployed.*user data/,
    /^map:2 error "power"/,
  ]) {
    expect
      .soft(
        lines.filter((line) => expected.test(line)),
        `${expected}\n${lines.join("\n")}`,
      )
      .toHaveLength(1);
  }
  expect(lines.filter((line) => /^cloud:[678] |^cloud.providers:/.test(line))).toEqual([]);
  expect(logins.map(({ provider, status }) => [provider, status])).toEqual([
    ["lab", "ok"],
    ["vcenter", "untried"],
    ["classic", "untried"],
  ]);
  expect([checked.code, checked.stderr, sim.writes()]).toEqual([2, "", []]);
});

test("warnings alone give exit 0", async () => {
  const { run } = await proxmoxProject({ cloud: "deploy: False\nenable_hard_maps: True\n" });
  const { code, stdout } = await run("check");
  expect(stdout).toMatch(/^cloud:2:\d+: warning: "enable_hard_maps"/);
  expect(stdout).toMatch(/lab +proxmox +ok\n\n.*: 0 errors, 1 warning, 1 of 1 login accepted\.\n$/);
  expect(code).toBe(0);
});

test("a refused login gives exit 1, and does not show the secret", async () => {
  const { provider } = await cluster();
  const token = provider.token.replace(/.$/, "X");
  const { run } = project({
    "cloud.providers": block("lab", provider) + block("locked", { ...provider, token }),
  });
  const { code, stdout, stderr } = await run("check", "-l", "debug");
  expect(stdout).toMatch(/lab +proxmox +ok\nlocked +proxmox +failed +\S/);
  expect(stdout + stderr).not.toContain(token);
  expect(code).toBe(1);
});

test("a master's uses of the cloud are grouped, end with what to do, and leave the exit at 0", async () => {
  const many = Array.from({ length: 30 }, (_, index) => [
    `salt/vm${index + 10}.sls`,
    "a: cloud.profile\nb: cloud.profile\n",
  ]);
  const { run } = project({
    master: "file_roots: {base: [salt, gone]}\npillar_roots: {}\n",
    ...Object.fromEntries(many),
    "salt/disk.sls": "a: cloud.volume_present\n",
  });
  const { code, stdout } = await run("check");
  expect(code).toBe(0);
  for (const part of [
    /^Works after setup: 60 uses of the cloud\n {2}Install .*\n {4}salt\/vm10.sls:1, 2 {2}state cloud.profile$/m,
    /^ {4}and 10 more rows, which --out json lists$/m,
    /^Must change: 1 use of the cloud\n[^/]*salt\/disk.sls:1 {2}state cloud.volume_present$/m,
    /^ {4}master:1: the root .*gone does not exist$/m,
    /\nTo do\n {2}1\. Install saltext-spindrift.*\n {2}2\. Edit the use that must change\.\n {2}3\. [^\n]*\n$/s,
  ])
    expect(stdout).toMatch(part);
});
