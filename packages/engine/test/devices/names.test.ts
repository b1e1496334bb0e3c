import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { proxyOf, setUp } from "./support.ts";

async function check(files) {
  const { engine, directory } = await setUp(files);
  const { findings } = await engine.check({ map: files.map && join(directory, "map") });
  const lines = findings.map(
    ({ at, key, severity }) => `${relative(directory, at.file)}:${at.line} ${key ?? severity}`,
  );
  return { findings, lines };
}

const unreached = (code) => `{% if false %}${code}{% endif %}\n`;

test("a device's states, templates, pillar and modules are read in every branch", async () => {
  const { findings, lines } = await check({
    "pillar/r1.sls": `include: [.more]\n${proxyOf("h1")}`,
    "pillar/more.sls": unreached("{{ salt['mine.get']('*', 'a') }}"),
    "salt/ntp/init.sls": `{% from tpldir ~ '/map.jinja' import ntp %}
include:
  - .users
a:
  net.managed:
    - template_name: salt://{{ slspath }}/files/{{ grains.os }}.conf
b:
  net:
    - manged
c:
  module.run:
    - net.wrod: []
    - unless:
      - fun: net.none
{% load_yaml as servers %}
eu:
  west: [a]
{% endload %}
`,
    "salt/ntp/map.jinja": "{% set ntp = salt.net.word() | lowr %}\n{{ salt.pillar.gett('a') is strng }}",
    "salt/ntp/users.sls": "root:\n  user.present: []\n",
    "salt/ntp/files/eos.conf": "{# {{ salt.a.b() }} #}\n{{ salt['own.word']() }} {{ salt['own.gone']() }}",
    "salt/_modules/own.py": `# __salt__["a.b"]\n__salt__["net.word"]()\n__salt__['net.nothing']()\nget("salt://bgp/{}.j2".format(os))`,
    "salt/bgp/junos.j2": "{{ salt.bgp.peers() }}",
  });
  expect(lines).toEqual([
    "pillar/more.sls:1 mine.get",
    "salt/_modules/own.py:3 net.nothing",
    "salt/bgp/junos.j2:1 bgp.peers",
    "salt/ntp/files/eos.conf:2 own.gone",
    "salt/ntp/init.sls:8 net.manged",
    "salt/ntp/init.sls:12 net.wrod",
    "salt/ntp/init.sls:14 net.none",
    "salt/ntp/map.jinja:1 lowr",
    "salt/ntp/map.jinja:2 pillar.gett",
    "salt/ntp/map.jinja:2 strng",
    "salt/ntp/users.sls:2 user.present",
  ]);
  const hintOf = (name) => findings.find(({ key }) => key === name).hint;
  expect(hintOf("mine.get")).toContain("running master");
  expect(hintOf("net.wrod")).toBe('Did you mean "net.word"?');
  expect(findings.filter(({ severity }) => severity !== "warning")).toEqual([]);
});

test("a name that is guarded, or worked out at run time, is no fault", async () => {
  const { lines } = await check({
    "salt/a.sls": `a: net.managed
{% if 'x.a' in salt %}{{ salt['x.a']() }}{% endif %}
{% if 'x.b' not in salt %}{% else %}{{ salt.x.b() }}{% endif %}
{% if salt['x.c'] is defined %}{{ salt['x.c']() }}{% endif %}
{{ salt['x.' ~ name]() }} {{ salt['%s.get' % name]() }} {{ pillar.salt.master.get('a') }} {{ "a | b is c" }}
b:
  net.{{ how }}: []
`,
    "salt/_modules/own.py": `if "x.d" in __salt__:\n  __salt__["x.d"]()\n__salt__.get("x.e")\n__salt__[f"{a}.b"]\n__salt__[f"x.{b}"]`,
  });
  expect(lines).toEqual([]);
});

test("beside devices, the minions' files cost one warning at most", async () => {
  const minion = "a:\n  pkg.installed:\n    - version: {{ salt['pkg.version']('a') }}\nb: service.running\n";
  const { findings, lines } = await check({
    "pki/minions/web1": "",
    "pillar/top.sls": "base: {r1: [r1], '*': [], 'G@os:Ubuntu': [web]}",
    "pillar/web.sls": "a: {{ salt['mine.get']('*', 'a') }}",
    "salt/top.sls": "base:\n  '*': [common]\n  'web*': [web]\n  r1: [own]\n",
    "salt/common.sls": minion,
    "salt/web.sls": minion,
    "salt/own.sls": "a: file.managed\n",
  });
  expect(lines).toEqual([
    "pillar/top.sls:1 warning",
    "salt/common.sls:2 warning",
    "salt/own.sls:1 file.managed",
  ]);
  expect(findings[1].message).toContain("pkg.installed, service.running");
});

test("so are providers, profiles, maps and user data, and a render's own error is not repeated", async () => {
  const { lines } = await check({
    "cloud.providers.d/none.conf": unreached("{{ salt.environ.gte('A') }}"),
    "cloud.providers.d/plain.conf": "# {{ salt.a.b() }}\n",
    "cloud.profiles": "{{ salt['no.such']() }}\n",
    map: `{% import 'macros.jinja' as macros %}\ninclude: [more.map]\n`,
    "macros.jinja": "{% macro a() %}{{ salt['net.word']() }}{% endmacro %}",
    "more.map": unreached("{{ salt.saltutil.runner('a.b') }}"),
  });
  expect(lines.filter((line) => !/^(map|master)/.test(line))).toEqual([
    "cloud.profiles:1 error",
    "cloud.providers.d/none.conf:1 environ.gte",
    "macros.jinja:1 net.word",
    "more.map:1 saltutil.runner",
  ]);
});

test.each([
  "base: {{ {'r1': ['r1']} | json }}",
  "base:\n{% for id in ['r1'] %}\n  {{ id }}:\n    - {{ id }}\n{% endfor %}",
  "{% macro give(id) %}{{ id }}: [{{ id }}]{% endmacro %}\nbase:\n  '*': []\n  {{ give('r1') }}",
])("a device is checked though only a render of the top file shows it: %j", async (top) => {
  const { lines } = await check({ "pillar/top.sls": top, "pillar/r1.sls": proxyOf("h1", ", hots: h2") });
  expect(lines).toEqual(["pillar/r1.sls:1 hots"]);
});
