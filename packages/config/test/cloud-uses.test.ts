import { symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { scratch } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { findCloudUses, loadConfig, openSite } from "../src/index.ts";

const ROOTS = "file_roots: {base: [salt], dev: [dev]}\npillar_roots: {base: [pillar]}\n";

async function survey(files, prepare = (_directory: string): unknown => undefined) {
  const directory = scratch({ master: ROOTS, "salt/a": "", "dev/a": "", "pillar/a": "", ...files });
  prepare(directory);
  const config = await loadConfig({ directory, env: {} });
  const site = await openSite(config);
  const found = findCloudUses(config, site);
  const place = ({ file, line }) => [relative(directory, file), line].filter(Boolean).join(":");
  return {
    found,
    uses: found.map(({ kind, name, at }) => `${at.line} ${kind} ${name}`),
    places: found.map(({ at }) => place(at)),
    unread: site.unread().map(({ at, reason }) => `${place(at)} ${reason.replace(directory, "")}`),
  };
}

const SLS = "salt/x.sls";

test.each([
  [SLS, "web:\n  cloud.profile:\n    - profile: small\n", ["2 state cloud.profile"]],
  [SLS, "web:\n  cloud:\n  - name: a\n  - profile\n  - profile: small\n", ["2 state cloud.profile"]],
  [SLS, "web: cloud.absent\ndb:\n  cloud.absent\n", ["1 state cloud.absent", "3 state cloud.absent"]],
  [SLS, "web: {cloud: [present, {size: a}]}\n", ["1 state cloud.present"]],
  [SLS, '#!json\n{\n  "web": {\n    "cloud.absent": []\n  }\n}\n', ["4 state cloud.absent"]],
  [SLS, "extend:\n  'a: b':\n    \"cloud.absent\": []  # gone\n", ["3 state cloud.absent"]],
  [SLS, "web:\r\n  cloud.absent:   \r\n    - name: a\r\n", ["2 state cloud.absent"]],
  [SLS, "{% for n in\n  names %}\n{{ n }}:\n  cloud.profile:\n{% endfor %}\n", ["4 state cloud.profile"]],
  [
    SLS,
    "web:\n  cloud:\n{% if up %}\n    - present\n{% else %}\n    - absent\n{% endif %}\n",
    ["4 state cloud.present", "6 state cloud.absent"],
  ],
  [SLS, "web:\n  cloud.{{ how }}:\n    - name: a\n", ["2 state cloud.…"]],
  [SLS, "web:\n  cloud.{{ 'present' if up else 'absent' }}: []\n", ["2 state cloud.…"]],
  [SLS, "web:\n  cloud:\n    - {{ how }}\n", ["2 state cloud.…"]],
  [SLS, "web:\n  cloud.presnt: []\n", ["2 state cloud.presnt"]],
  [
    "dev/m.jinja",
    "{% macro vm(n) %}\n  cloud.absent:\n    - name: {{ n }}\n{% endmacro %}",
    ["2 state cloud.absent"],
  ],
  [SLS, "a:\n  salt.runner:\n    - name: cloud.map_run  # all\n", ["3 runner cloud.map_run"]],
  [SLS, "cloud.profile:\n  salt.runner:\n    - prof: small\n", ["1 runner cloud.profile"]],
  [SLS, "a:\n  salt:\n    - function\n    - name: 'cloud.destroy'\n", ["4 function cloud.destroy"]],
  [
    SLS,
    "a:\n  salt.function:\n    - name: saltutil.runner\n    - arg:\n      - cloud.query\n",
    ["5 runner cloud.query"],
  ],
  [
    SLS,
    "a:\n  salt.function:\n    - name: state.single\n    - arg: [cloud.absent, a]\n",
    ["4 state cloud.absent"],
  ],
  [
    SLS,
    "a:\n  salt.parallel_runners:\n    - runners:\n        one:\n          - name: cloud.create\n",
    ["4 runner cloud.create"],
  ],
  [SLS, "a:\n  module.run:\n    - name: cloud.action\n    - m_fun: stop\n", ["3 function cloud.action"]],
  [SLS, "a:\n  module.run:\n    - cloud.destroy:\n      - names: a\n", ["3 function cloud.destroy"]],
  [
    SLS,
    "a:\n  pkg.latest:\n    - unless:\n      - fun: cloud.has_instance\n",
    ["4 function cloud.has_instance"],
  ],
  [SLS, "a:\n  salt.state:\n    - ssh: True\n    - roster: cloud\n", ["4 roster cloud"]],
  [SLS, "a:\n  salt.wait_for_event:\n    - name: salt/cloud/*/created\n", ["3 event salt/cloud/*/created"]],
  [SLS, "a:\n  runner.cloud.create:\n    - args: []\n", ["2 runner cloud.create"]],
  [SLS, "a:\n  local.cloud.destroy:\n    - tgt: m\n", ["2 function cloud.destroy"]],
  [SLS, "a:\n  local.cmd.run:\n    - arg:\n      - salt-cloud -d a\n", ["4 command salt-cloud"]],
  [SLS, "{% set a = salt['cloud.query']() %}", ["1 function cloud.query"]],
  [SLS, "\n{{ salt.cloud.get_instance('a').id }}", ["2 function cloud.get_instance"]],
  [SLS, "{% do salt['cloud.' ~ fun]() %}", ["1 function cloud.…"]],
  [SLS, "{{ salt.saltutil.runner(\n'cloud.full_query') }}", ["2 runner cloud.full_query"]],
  [SLS, "{{ salt['cmd.run']('salt-cloud -Q ' ~ more) }}", ["1 command salt-cloud"]],
  // Jinja runs before YAML drops its comments.
  [SLS, "# {{ salt.cloud.query() }}", ["1 function cloud.query"]],
  ["salt/hosts.conf", "{#a} {% for m in salt['cloud.query']() %}{% endfor %}", ["1 function cloud.query"]],
  [SLS, "salt-cloud -p small a:\n  cmd.run\n", ["1 command salt-cloud"]],
  [
    SLS,
    "a:\n  cmd.run:\n    - name: |\n        # salt-cloud -d a\n        cd / && sudo -u salt /usr/bin/salt-cloud -Q\n    - unless: salt-run --out json cloud.query | grep a\n",
    ["5 command /usr/bin/salt-cloud", "6 runner cloud.query"],
  ],
  [
    SLS,
    "a:\n  cmd.run:\n    - name: >\n        salt 'a.b'\n        cloud.query\n",
    ["4 function cloud.query"],
  ],
  [SLS, "a:\n  cmd.run:\n    - name: sh -c 'salt-ssh --roster=cloud a test.ping'\n", ["3 roster cloud"]],
  [SLS, "{% set line = 'salt-cloud -Q' %}{% set package = 'salt-cloud' %}", ["1 command salt-cloud"]],
  ["salt/up.sh", 'set -e\nall="$(salt-cloud -Q)"\n', ["2 command salt-cloud"]],
  ["salt/cron.d/cloud", "*/5 * * * * root salt-cloud -F\n", ["1 command salt-cloud"]],
  [
    SLS,
    "/etc/salt/cloud.profiles.d/{{ a }}.conf:\n  file.managed: []\n",
    ["1 file /etc/salt/cloud.profiles.d/….conf"],
  ],
  [SLS, "a:\n  file.serialize:\n    - name: /etc/salt/cloud\n", ["3 file /etc/salt/cloud"]],
  [SLS, "#!py\ndef run():\n  return {'a': {'runner.cloud.create': []}}\n", ["3 runner cloud.create"]],
  [SLS, "#!py\ndef run():\n  return {'a': {'cloud.absent': []}}\n", ["3 state cloud.absent"]],
  [
    SLS,
    "#!pyobjects\nCloud.absent('a')\nsalt.cloud.query()\n",
    ["2 state cloud.absent", "3 function cloud.query"],
  ],
  ["salt/_modules/m.py", "import salt.cloud\nc = salt.cloud.CloudClient()\n", ["1 python salt.cloud"]],
  ["salt/_modules/m.py", "from salt import config, cloud\n", ["1 python salt.cloud"]],
  ["salt/_modules/m.py", '__salt__["cloud.query"]()\n', ["1 function cloud.query"]],
  ["salt/_runners/r.py", '__salt__["cloud.query"]()\n', ["1 runner cloud.query"]],
  ["salt/_runners/r.py", "RunnerClient(o).cmd('cloud.destroy', [a])\n", ["1 runner cloud.destroy"]],
  ["salt/_runners/r.py", "subprocess.run(['salt-cloud', '-Q'])\n", ["1 command salt-cloud"]],
  ["salt/_clouds/mine.py", "", ["1 module driver"]],
  ["salt/_runners/cloud.py", "", ["1 module cloud"]],
  [
    "pillar/x.sls",
    "cloud:\n  providers: {}\n  profiles:\n    a: {}\n",
    ["2 pillar cloud:providers", "3 pillar cloud:profiles"],
  ],
  ["pillar/x.sls", "schedule:\n  a:\n    function: cloud.query\n", ["3 function cloud.query"]],
  ["pillar/x.sls", "mine_functions:\n  cloud.query: []\n", ["2 function cloud.query"]],
  ["master.d/a.conf", "schedule:\n  a:\n    function: cloud.full_query\n", ["3 runner cloud.full_query"]],
  ["master.d/a.conf", "reactor:\n  - salt/auth: []\n  - 'salt/cloud/*': []\n", ["3 event salt/cloud/*"]],
  ["master.d/a.conf", "engines:\n  - script: {cmd: salt-cloud -F}\n", ["2 command salt-cloud"]],
  ["master.d/a.conf", "\nroster: cloud\n", ["2 roster cloud"]],
  ["Saltfile", "salt-ssh:\n  roster: cloud\n", ["2 roster cloud"]],
])("%s with %j", async (file, text, expected) => {
  expect((await survey({ [file]: text })).uses).toEqual(expected);
});

test("what only looks like a use is none", async () => {
  const { found } = await survey({
    [SLS]: `include:
  - cloud.profile
# a:
#   cloud.absent: []
{# a:
  cloud.absent: []
{{ salt.cloud.query() }} #}
{% raw %}
b: {test.nop: [{name: "{{ salt.cloud.query() }}"}]}
{% endraw %}
{% set c = pillar.salt.cloud.get('a') ~ "salt['cloud.query']()" ~ salt['pillar.get']('cloud.profile') %}
{% load_yaml as data %}
kinds:
  cloud: [aws]
  cloud.cfg:
    mode: 644
{% endload %}
salt-cloud:
  pkg.installed:
    - require:
      - cloud: web
cloud.present:
  cmd.run:
    - name: apt-get install salt-cloud; echo "run salt-cloud -Q; salt-run cloud.query" # salt-cloud
    - unless: command -v salt-cloud
/etc/cloud/cloud.cfg:
  file.managed:
    - contents: |
        a:
          cloud.absent: []
/etc/kubernetes/cloud.conf: file.managed
/etc/salt/cloud.maps.d:
  file.directory: []
role:
  grains.present:
    - value: cloud.profile
`,
    "salt/top.sls": "base:\n  cloud.example: [cloud]\n",
    "salt/README.md": "{{ salt.cloud.query() }}",
    "salt/x.sls.bak": "a: cloud.absent",
    "salt/_modules/m.py": `"""\nimport salt.cloud\n__salt__['cloud.query']()\n"""\n# import salt.cloud\nimport salt.cloudy\n__salt__["config.get"]("cloud.profile")\n`,
    "pillar/x.sls": "cloud: aws\na:\n  cloud.profile: []\n  cloud:\n    providers: {}\n",
  });
  expect(found).toEqual([]);
});

test("a use carries the profile or provider that it names, and no other argument", async () => {
  const { found } = await survey({
    [SLS]: `a:\n  cloud.profile:\n    - profile: small\nb:\n  cloud.present:\n    - cloud_provider: lab
c:\n  cmd.run:\n    - name: salt-cloud -yp big c --script-args=sesame\n`,
  });
  expect(found).toMatchObject([
    { profile: "small" },
    { provider: "lab" },
    { profile: "big", flags: ["-yp", "--script-args"] },
  ]);
});

test("every root and reactor is read once, and what cannot be read is named", async () => {
  const use = "a: cloud.absent\n";
  const { places, unread } = await survey(
    {
      master: `file_roots: {base: [salt, salt, gone], __env__: [envs/__env__/s]}
pillar_roots: {base: [salt/pillar]}
fileserver_backend: [roots, git, s3fs]
ext_pillar: [{vault: a}]
reactor:
  - a: [reactors/*.sls, salt://x.sls, salt://none.sls]
runner_dirs: [runners]
`,
      [SLS]: use,
      "salt/pillar/p.sls": use,
      "salt/image.iso": `\0${use}`,
      "salt/huge.sls": use.repeat(100),
      "envs/qa/s/y.sls": use,
      "reactors/r.sls": "a:\n  runner.cloud.destroy: []\n",
      "runners/r.py": "import salt.cloud\n",
    },
    (directory) => {
      const path = (name) => join(directory, "salt", name);
      for (const [name, to] of Object.entries({
        again: ".",
        self: "self",
        lost: "nowhere",
        up: "..",
        "a.sls": "x.sls",
      }))
        symlinkSync(to, path(name));
      truncateSync(path("huge.sls"), 17 * 2 ** 20);
      truncateSync(path("image.iso"), 17 * 2 ** 20);
      writeFileSync(path("wide.sls"), Buffer.from(`\uFEFF${use}`, "utf16le"));
      writeFileSync(path("latin.sls"), Buffer.from(`# é\n${use}`, "latin1"));
    },
  );
  expect(places).toEqual([
    "envs/qa/s/y.sls:1",
    "reactors/r.sls:2",
    "runners/r.py:1",
    "salt/latin.sls:2",
    "salt/wide.sls:1",
    "salt/x.sls:1",
  ]);
  expect(unread.sort()).toEqual([
    "master:1 the root /gone does not exist",
    "master:3 the files that s3fs serves, unless you check them out under a root",
    "master:4 the external pillar vault",
    "master:6 no file matches the reactor salt://none.sls",
    "salt/huge.sls the file is larger than the limit of 16 MiB",
    "salt/lost it is a link to nothing",
    "salt/self it is a link that leads back to itself",
    "salt/up it is a link to a folder above its own root",
  ]);
});
