import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadMap, openSaltFiles } from "../src/index.ts";
import { load } from "./support.ts";

const ROOTS = "pillar_roots: {base: [pillar, more]}\n";
const ALL = "base:\n  '*': [a]\n";

async function open(files, env = {}) {
  const { config } = await load({ master: ROOTS, "pillar/top.sls": ALL, ...files }, env);
  const secrets = [];
  const grains = vi.fn(async () => ({ os: "eos" }));
  const warn = vi.fn();
  const salt = openSaltFiles(config, { conceal: (secret) => secrets.push(secret), warn });
  return { secrets, grains, warn, pillar: (id = "edge1") => salt.pillar({ id, grains }) };
}

test("the top file chooses files, and later ones win key by key", async () => {
  const { pillar } = await open({
    "pillar/top.sls": `base:
  '*': [a]
  'os:eos':
    - match: grain
    - vendor.eos
  edge2,edge3: [{match: list}, late]
  'edge* and not edge1': [gone, {ignore_missing: true}]
`,
    "pillar/a.sls": "proxy: {port: 22, user: ops}\nntp: [a]\nme: {{ grains.os }}-{{ sls }}",
    "more/vendor/eos/init.sls": "proxy: {port: 443}\nntp: [b]\nmac: 52:54:00:12:34:56",
    "pillar/late.sls": "ntp: []",
  });
  const first = { proxy: { port: 443, user: "ops" }, ntp: ["b"], me: "eos-a", mac: "52:54:00:12:34:56" };
  expect(await pillar()).toEqual(first);
  expect(await pillar("edge2")).toEqual({ ...first, ntp: [] });
});

test("a target's order in the top file says which wins", async () => {
  const top = "base:\n  edge1: [{order: 2}, a]\n  '*': [b, {order: 1}]\n";
  const { pillar } = await open({
    "pillar/top.sls": top,
    "pillar/a.sls": "ntp: own",
    "pillar/b.sls": "ntp: usual",
  });
  expect(await pillar()).toEqual({ ntp: "own" });
});

test("a formula's map.jinja works in pillar", async () => {
  const chosen =
    "salt['grains.filter_by']({'base': {'a': [1]}, 'e*': {'b': 2}}, 'os', base='base', merge={'c': 3})";
  const { pillar } = await open({
    "pillar/a.sls": `{{ salt['slsutil.merge'](${chosen}, {'a': [4]}, merge_lists=True) | json }}`,
  });
  expect(await pillar()).toEqual({ a: [1, 4], b: 2, c: 3 });
});

test("a formula merges in place, and its warnings are passed on", async () => {
  const { pillar, warn } = await open({
    "pillar/defaults.yaml": "ntp: {servers: [a], version: 4.0}",
    "pillar/map.jinja": `{% import_yaml 'defaults.yaml' as settings %}
{% do salt['defaults.merge'](settings, {'ntp': {'servers': ['b']}}, merge_lists=True) %}
{% do salt.log.debug(settings) %}{% do salt['log.warning']('no site for ' ~ opts.id) %}`,
    "pillar/a.sls": `{% from 'map.jinja' import settings %}
all: {{ settings.ntp.servers }}
version: v{{ settings.ntp.version }}`,
  });
  expect(await pillar()).toEqual({ all: ["a", "b"], version: "v4.0" });
  expect(warn.mock.calls.flat(2)).toMatchObject([{ severity: "warning", message: "no site for edge1" }]);
});

test("includes may be relative, keyed or circular, and the including file wins", async () => {
  const { pillar } = await open({
    "pillar/a/init.sls": "include:\n  - .b\n  - c: {key: 'x:y', defaults: {n: 3}}\nwho: a",
    "pillar/a/b.sls": "include: [a]\nwho: b\nb: 1",
    "pillar/c.sls": "n: {{ n }}",
  });
  expect(await pillar()).toEqual({ who: "a", b: 1, x: { y: { n: 3 } } });
});

test("grains are read only for a template that names them, even through an import", async () => {
  const plain = await open({ "pillar/a.sls": "# no grains here\ngrains: {{ 1 + 1 }}" });
  expect(await plain.pillar()).toEqual({ grains: 2 });
  expect(plain.grains).not.toHaveBeenCalled();
  const importing = await open({
    "pillar/a.sls": "{% from 'lib/map.jinja' import os %}os: {{ os }}",
    "more/lib/map.jinja": "{% set os = grains['os'] %}",
  });
  expect(await importing.pillar()).toEqual({ os: "eos" });
});

test.each([
  [{ "pillar/a.sls": "#!py\ndef run(): pass" }, /a\.sls:1: error: the "py" renderer/],
  [{ "pillar/a.sls": "#!mako|yaml\na: 1" }, /"mako" renderer/],
  [{ master: `${ROOTS}ext_pillar:\n  - vault: x` }, /master:3.*ext_pillar \(vault\)/],
  [{ master: `${ROOTS}decrypt_pillar: [a]` }, /decrypt_pillar is not supported/],
  [{ "pillar/b.sls": "" }, /top\.sls:2.*No matching sls found for 'a'/],
  [{ "pillar/a.sls": "include: [nope]" }, /a\.sls:1.*'nope'/],
  [{ "pillar/a.sls": "include: [...x]" }, /leads out of the root/],
  [{ "pillar/a.sls": "a: 1\nb: {{ nope.x }}" }, /a\.sls:2.*nope/],
  [{ "pillar/top.sls": "base:\n  'a and': [a]" }, /top\.sls:2.*malformed/],
  [{ "pillar/top.sls": "base:\n  x,y:\n    - match:list" }, /top\.sls:3.*ordinary space/s],
  [{ "pillar/top.sls": "base:\n  x,y:\n    - match:\u00a0list" }, /top\.sls:3.*space/s],
  [{ "pillar/top.sls": "'*': [a]" }, /top\.sls:1.*is a list/],
])("half a pillar is no pillar (%#)", async (files, message) => {
  await expect((await open(files)).pillar()).rejects.toThrow(message);
});

test("a bad file stops only the targets that use it", async () => {
  const { pillar, secrets } = await open({
    "pillar/top.sls": `${ALL}  edge2: [b]`,
    "pillar/a.sls": "proxy: {passwd: hunter22}",
    "pillar/b.sls": "#!py",
  });
  await expect(pillar("edge2")).rejects.toThrow(/"py"/);
  expect(await pillar("edge1")).toEqual({ proxy: { passwd: "hunter22" } });
  expect(secrets).toContain("hunter22");
});

test("a map asks for pillar only if it uses it", async () => {
  const { config, directory } = await load({
    plain: "web: [w{{ 1 }}]",
    uses: "web: {{ salt['pillar.get']('names') }}",
  });
  const pillar = vi.fn(async () => ({ names: ["p1"] }));
  const names = async (map) =>
    (await loadMap(config, join(directory, map), { pillar })).machines.map(({ name }) => name);
  expect(await names("plain")).toEqual(["w1"]);
  expect(pillar).not.toHaveBeenCalled();
  expect(await names("uses")).toEqual(["p1"]);
});

const gpg = program("gpg", "gnupg");
describeWith([gpg], "gpg", () => {
  function keyring() {
    const env = { ...process.env, GNUPGHOME: scratch() };
    onTestFinished(() => void execFileSync("gpgconf", ["--kill", "all"], { env }));
    const run = (args, input = "") =>
      execFileSync(gpg.path, ["--batch", ...args], { env, input, encoding: "utf8", stdio: "pipe" });
    run(["--passphrase", "", "--quick-generate-key", "pillar", "future-default"]);
    return { env, encrypt: (text) => run(["--armor", "--encrypt", "-r", "pillar"], text) };
  }

  test("values are decrypted and concealed, and a wrong keyring is an error", async () => {
    const { env, encrypt } = keyring();
    const block = encrypt("s3cret: {x}\n").replace(/^/gm, "    ");
    const oneLine = encrypt("other").trim().replaceAll("\n", "\\n");
    const files = {
      "pillar/a.sls": `#!yaml|gpg\nsnmp:\n  community: |\n${block}\nlist:\n  - pre ${oneLine}\nplain: '{{ x }}'`,
    };

    const { pillar, secrets } = await open(files, env);
    expect(await pillar()).toEqual({
      snmp: { community: "s3cret: {x}" },
      list: ["pre other"],
      plain: "{{ x }}",
    });
    expect(secrets).toEqual(["s3cret: {x}", "other"]);

    const stranger = await open(files, keyring().env);
    await expect(stranger.pillar()).rejects.toThrow(/a\.sls:3.*"snmp.community" cannot be decrypted/);
    const noProgram = await open(files, { PATH: scratch() });
    await expect(noProgram.pillar()).rejects.toThrow(/gpg is not installed/);
  });
});

test("a later top file's target replaces the same one in an earlier file", async () => {
  const { pillar } = await open({
    master: "pillar_roots: {dev: [dev], base: [pillar]}",
    "dev/top.sls": "base: {'*': [b]}",
    "pillar/a.sls": "a: 1",
    "pillar/b.sls": "b: 2",
  });
  expect(await pillar()).toEqual({ b: 2 });
});

test.each([
  ["pillarenv: bsae", /no environment "bsae".*base/s],
  ["pillar_raise_on_missing: True", /no key "absent"/],
  ["jinja_sls_env: {block_start_string: '{{'}", /start strings must differ/],
])("with %s, there is no pillar", async (line, message) => {
  const source = "a: {{ salt['pillar.get']('other', 1) }}{{ salt['pillar.get']('absent') }}";
  const { pillar } = await open({ master: ROOTS + line, "pillar/a.sls": source });
  await expect(pillar()).rejects.toThrow(message);
});
