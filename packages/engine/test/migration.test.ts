import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@spindrift/lab/scratch";
import { expect, onTestFinished, test } from "vitest";
import { createEngine } from "../src/index.ts";

const ROOTS = "file_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\npki_dir: pki\n";

async function check(files, env = {}) {
  const directory = scratch({ master: ROOTS, "salt/top.sls": "", "pillar/top.sls": "", ...files });
  const engine = await createEngine({ directory, env });
  onTestFinished(engine.close);
  const { findings, migration } = await engine.check();
  return { ...migration, findings, todo: migration.steps.map(({ id }) => id) };
}

const command = (line) => ({ "salt/a.sls": `a:\n  cmd.run:\n    - name: ${line}\n` });
const reactor = (tag, more = "") => ({ "master.d/a.conf": `reactor:\n  - '${tag}': []\n${more}` });
const CACHING = { cloud: "update_cachedir: True\ndiff_cache_events: True\n" };
const LISTING = "schedule: {a: {function: cloud.full_query}}\n";

test.each([
  [{ "salt/a.sls": "a: cloud.profile" }, "setup", "Install saltext-spindrift", ["extension"]],
  [{ "salt/a.sls": "a: cloud.presnt" }, "change", 'Did you mean "cloud.present"?', ["change"]],
  [{ "salt/a.sls": "a: cloud.volume_present" }, "change", "OpenStack", ["change"]],
  [command("salt-run cloud.get_instance a"), "change", "salt.cmd cloud.get_instance", ["change"]],
  [command("salt-run cloud.map_run a.map hard=True"), "change", "--prune", ["extension", "change"]],
  [
    { "salt/a.sls": "{{ salt.cloud.map_run('a', destroy=True) }}" },
    "change",
    "cloud.destroy",
    ["extension", "change"],
  ],
  [
    {
      cloud: "ignore_providers: [far]",
      "cloud.providers": "far: {driver: gce}",
      "salt/a.sls": "a: cloud.absent",
    },
    "change",
    "cloud_provider",
    ["extension", "change"],
  ],
  [command("salt-cloud -m a"), "setup", "Link salt-cloud", ["link"]],
  [command("salt-cloud -yHm a"), "change", "--prune", ["change"]],
  [command("/nowhere/salt-cloud -Q"), "change", "spindrift-cloud", ["change"]],
  [{ "salt/_modules/a.py": "import salt.cloud" }, "change", "__salt__", ["change"]],
  [{ "salt/a.sls": "/etc/salt/cloud: file.managed" }, "works", "reads what", []],
  [reactor("salt/cloud/web*/destroy*"), "works", "sends these", []],
  [reactor("salt/cloud/*"), "works", "sends these", []],
  [reactor("salt/cloud/*/created", "ipc_mode: tcp"), "change", "ipc_mode", ["change"]],
  [reactor("salt/cloud/*/tagging"), "change", "Nothing sends", ["change"]],
  [reactor("salt/cloud/disk/created"), "change", "Nothing sends", ["change"]],
  [reactor("salt/cloud/*/cache_node_*"), "setup", "update_cachedir", ["extension", "cache", "listing"]],
  [
    { ...reactor("salt/cloud/*/cache_node_new", LISTING), ...CACHING },
    "setup",
    "saltext-spindrift",
    ["extension"],
  ],
  [
    {
      "cloud.providers": "far: {driver: gce}",
      "cloud.profiles": "small: {provider: far}",
      "salt/a.sls": "a:\n  cloud.profile:\n    - profile: small\n",
    },
    "change",
    "the gce driver",
    ["change"],
  ],
  [
    {
      cloud: "ignore_providers: [far]",
      "cloud.providers": "far: {driver: gce}",
      "salt/a.sls": "a:\n  cloud.present:\n    - cloud_provider: far\n",
    },
    "change",
    "ignore_providers",
    ["change"],
  ],
])("%j: %s", async (files, status, advice, todo) => {
  const report = await check(files);
  expect(report.uses[0]).toMatchObject({ status, advice: expect.stringContaining(advice) });
  expect(report.todo).toEqual(todo);
});

test("a profile or provider counts by its position too", async () => {
  const { uses } = await check({
    cloud: "ignore_providers: [far]",
    "cloud.providers": "far: {driver: gce}\nnear: {driver: proxmox}",
    "cloud.profiles": "small: {provider: far}",
    "salt/a.sls": `{{ salt.cloud.profile('small', 'a') }}
{{ salt.saltutil.runner('cloud.create', 'far', 'a') }}
{{ salt.cloud.get_instance('a') }}
a: {salt.runner: [name: cloud.profile, arg: [small, a]]}
b: {cmd.run: [name: salt-run cloud.profile small a]}
{{ salt.cloud.get_instance('a', 'near') }}
{{ salt.cloud.create('near', 'far') }}
`,
  });
  expect(uses.map(({ status }) => status)).toEqual([...Array(5).fill("change"), "setup", "setup"]);
});

test.each([
  ["bin", "lib/python3.11/site-packages", "lib/python3.11/site-packages", /bin\/python3 -m pip install/],
  ["", "lib/python3.10/site-packages", "extras-3.10", /^salt-pip install/],
])("cloud.absent is a warning until the Salt in %j has the extension", async (bin, packages, extras, pip) => {
  const salt = { [join(bin, "salt-call")]: "", [`${packages}/salt-3008.4.dist-info/METADATA`]: "" };
  const files = { "salt/a.sls": "a: cloud.absent\nb: cloud.absent\n" };
  const without = await check(files, { PATH: join(scratch(salt), bin) });
  expect(without.findings).toMatchObject([
    { severity: "warning", hint: expect.stringContaining("reports success"), at: { line: 1 } },
  ]);
  expect(without.steps).toMatchObject([
    { text: expect.stringContaining("3008.4"), lines: [expect.stringMatching(pip)] },
  ]);

  const home = scratch({
    ...salt,
    [`${extras}/saltext_spindrift-0.1.0.dist-info/METADATA`]: "",
    "spindrift-cloud.js": "",
  });
  const links = scratch();
  symlinkSync(join(home, bin, "salt-call"), join(links, "salt-call"));
  symlinkSync(join(home, "spindrift-cloud.js"), join(links, "salt-cloud"));
  const ready = await check({ ...files, "salt/b.sh": "salt-cloud -Q" }, { PATH: links });
  expect(ready).toMatchObject({ findings: [], todo: [], salt: { version: "3008.4", extension: "0.1.0" } });
  expect(ready.uses.map(({ status }) => status)).toEqual(["works", "works", "works"]);
});

test("the states and pillar of a master's minions are neither rendered nor judged", async () => {
  const env = Object.defineProperty({}, "SEEN", {
    get: () => expect.unreachable("a minion's file was rendered"),
  });
  const seen = "{{ salt['environ.get']('SEEN') }}";
  const report = await check(
    {
      "pki/minions/web1": "",
      "pillar/top.sls": "base:\n  '*': [all]\n  db1: [all]\n",
      "pillar/all.sls": `a: ${seen}\nb: {{ salt['mine.get']('*', 'ip') }}\n`,
      "salt/top.sls": `base:\n  '*': [web]\n# ${seen}`,
      "salt/web.sls": `${seen}:\n  pkg.installed:\n    - version: {{ salt['pkg.version']('a') }}\n`,
    },
    env,
  );
  expect(report).toMatchObject({ findings: [], uses: [], unread: [], steps: [] });
});
