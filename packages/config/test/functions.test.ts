import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { scratch } from "@spindrift/lab/scratch";
import { expect, test, vi } from "vitest";
import { confine, loadMap, renderTemplate, TEMPLATE_FUNCTIONS, whyUnavailable } from "../src/index.ts";
import { load } from "./support.ts";

const printing = (expression) => `web: [a: {note: {{ ${expression} | json }} }]`;
const COUNT = "salt['cmd.shell']('echo x >> runs; wc -l < runs', cwd=opts.config_dir)";

test.each([
  ["salt['cmd.run']('no-such-program')", /"no-such-program" was not found/],
  ["salt['cmd.shell']('echo broken >&2; exit 3')", /exited with 3: broken.*ignore_retcode=True/],
  ["salt['cmd.run_stdout']('false')", /exited with 1/],
  ["salt['cmd.run']('yes')", /more than the limit of 16 MiB/],
  ["salt['cmd.run']('echo \"a')", /quote that is not closed/],
  ["salt['cmd.run']('')", /not empty/],
  ["salt['cmd.run']('id', runas='someone-else')", /cannot run as the user someone-else/],
  ["salt['cmd.run']('id', bg=True)", /"bg" is not supported/],
  ["salt['cmd.run']('id', cwd='here')", /not the absolute path of a folder/],
  ["salt['file.read']('/no/such/file')", /\/no\/such\/file: there is no such file/],
  ["salt['file.find']('/', delete='f')", /no argument "delete"/],
  ["salt['match.compound']('a and')", /a and/],
  ["salt['hashutil.base64_b64decode']('abcde')", /not base64/],
  ["salt['slsutil.renderer']('salt://absent.sls')", /salt:\/\/absent.sls does not exist/],
  ["salt['slsutil.renderer'](opts.config_dir ~ '/map')", /more than 20 deep/],
  ["salt['slsutil.serialize']('toml', {})", /There are yaml and json/],
  ["salt['mine.get']('*', 'ip')", /mine.get reads what minions have sent.*salt-run/],
  ["salt.pkg.version('vim')", /pkg.version works on a minion's own operating system/],
  ["salt['file.list_backups']('/')", /Its module has access, /],
])("a map that prints %s is refused, with the cause and the line", async (expression, cause) => {
  const { said, names } = await load({ map: `\n${printing(expression)}` });
  expect(said).toEqual([expect.stringMatching(/^map:2 error: /)]);
  expect(said[0]).toMatch(cause);
  expect(names).toEqual([]);
});

test.each([
  ["salt['cmd.run']('cat')", ""],
  ["salt['cmd.run_all']('sh -c \"echo a; echo b >&2; exit 2\"') | traverse('retcode')", 2],
  ["['cmd.run' in salt, 'mine.get' in salt, salt.mine.get is defined]", [true, false, false]],
  [
    "salt['cmd.run']('env', clean_env=True, reset_system_locale=False) | regex_search('(hunter2)') is none",
    true,
  ],
  ["[opts.id, opts.test, opts.__cli, sls, proxy]", [`${hostname()}_master`, false, "salt-cloud", "", {}]],
  ["[opts.profiles.web.provider, opts.providers.pve | list]", ["pve:proxmox", ["proxmox"]]],
  ["[ifelse('x*', 1, '*_master', 2, 3), 'sh' | which is string]", [2, true]],
  ["salt.dnsutil.A('127.0.0.1')", ["127.0.0.1"]],
  ["salt.network.ip_addrs('lo', cidr='127.0.0.1/32')", ["127.0.0.1"]],
])("a map sees %s", async (expression, note) => {
  const { values, said } = await load({ map: printing(`(${expression})`) }, { TOKEN: "hunter2" });
  expect([values?.note, said]).toEqual([note, []]);
});

test.each([
  [
    "an import needs the pillar",
    `{% set n = ${COUNT} %}{% import 'late' as late %}web: [a: {note: {{ n }} }]`,
  ],
  [
    "an import that may be missing needs it",
    `{% include 'late' ignore missing %}{% set n = ${COUNT} %}web: [a: {note: {{ n }} }]`,
  ],
  [
    "a credential comes out empty",
    `{% set w = salt['environ.get']('WORD') %}
web: [a: {note: {{ ${COUNT.replace("runs',", "runs #' ~ w,")} }} }]
{% if w is none %}{{ ${COUNT} }}{% endif %}
# {{ w or '' }}
{% set block %}
password: {{ w or '' }}
{% endset %}`,
  ],
])("a command runs once, although the template is rendered again because %s", async (_why, map) => {
  const { values, directory } = await load({ map, late: "{% set a = pillar.get('a') %}" });
  expect([values.note, readFileSync(join(directory, "runs"), "utf8")]).toEqual([1, "x\n"]);
});

test("a command that outlasts its deadline is ended, with what it started", async () => {
  const command = "salt['cmd.shell']('sleep 600 & echo $! > pid; wait', cwd=opts.config_dir, timeout=0.5)";
  const { said, directory } = await load({ map: printing(command) });
  expect(said).toEqual([expect.stringContaining("did not finish within 0.5 s")]);
  const status = `/proc/${readFileSync(join(directory, "pid"), "utf8").trim()}/status`;
  await vi.waitFor(() =>
    expect(!existsSync(status) || /zombie/.test(readFileSync(status, "utf8"))).toBe(true),
  );
});

test("a command is not run with a value that is missing, and its failure shows no secret", async () => {
  const cloud = "osenv: {driver: env}";
  const using = (key) =>
    printing(
      `salt.cmd.shell('touch ran; echo ' ~ salt.sdb.get('sdb://osenv/${key}') ~ '; false', cwd=opts.config_dir)`,
    );
  const missing = await load({ cloud, map: using("UNSET") });
  expect(missing.said.join()).toContain("sdb://osenv/UNSET is not set");
  expect(existsSync(join(missing.directory, "ran"))).toBe(false);
  const failed = await load({ cloud, map: using("TOKEN") }, { TOKEN: "hunter2" });
  expect(failed.said.join()).toContain("exited with 1: ********");
});

test("a pipe is not waited for, and a sealed template reads only its environment", async () => {
  const { config, directory } = await load({}, { A: "1" });
  execFileSync("mkfifo", [join(directory, "pipe")]);
  const render = (source, sealed?) => renderTemplate(config, { source, name: "t", sealed });
  await expect(render("{{ salt.file.read('pipe') }}")).rejects.toThrow("is not a regular file");
  expect(await render("{{ salt.environ.get('A') }}", "no")).toBe("1");
  for (const call of [
    "salt.cmd.run('id')",
    "'sh' | which",
    "salt.cp.get_file_str('map')",
    "salt.slsutil.renderer(string='{{ salt.cmd.run(\"id\") }}')",
  ])
    await expect(render(`{{ ${call} }}`, "not from here")).rejects.toThrow("not from here");
});

test.each([
  "salt.slsutil.renderer('salt://hosts.yaml')",
  "salt.jinja.import_yaml('hosts.yaml')",
  "salt.file.read('salt/hosts.yaml') | load_yaml",
  "salt.cp.get_file_str('salt://hosts.yaml') | load_yaml",
])("a map whose hosts come from an empty file by %s is not one to prune by", async (hosts) => {
  const map = `web: {{ (['a'] + ((${hosts}) or {}) | list) | json }}`;
  const { set, names } = await load({
    map,
    master: "file_roots: {base: [salt]}",
    "salt/hosts.yaml": "# none\n",
  });
  expect([names, set.blanks]).toMatchObject([
    ["a"],
    [{ message: expect.stringContaining("hosts.yaml is empty") }],
  ]);
});

test("a worker lets only the site's own maps use its host", async () => {
  const map = printing("salt.cmd.run('echo ran')");
  const stranger = join(scratch({ log: map }), "log");
  async function read(cloud, path?) {
    const { config, directory } = await load({ cloud, map });
    const { machines, problems } = await loadMap(confine(config), path ?? join(directory, "map"));
    return machines[0]?.settings.values.note ?? problems[0].message;
  }
  expect(await read("")).toBe("ran");
  expect(await read("", stranger)).toContain("worker_commands: True");
  expect(await read("worker_commands: True", stranger)).toBe("ran");
});

test("no function is both offered and refused, and the manual names each", () => {
  const manual = readFileSync(join(import.meta.dirname, "../../../docs/template-functions.md"), "utf8");
  const isListed = (name) => {
    const [module, fun] = name.split(".");
    return manual
      .split("\n")
      .some(
        (line) =>
          line.startsWith("| `") &&
          line.split("|")[1].includes(`\`${module}\``) &&
          line.includes(`\`${fun}\``),
      );
  };
  expect(TEMPLATE_FUNCTIONS.filter((name) => whyUnavailable(name) || !isListed(name))).toEqual([]);
});
