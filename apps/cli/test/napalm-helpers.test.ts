// The forms that real Salt trees use: packages, parts of Salt, helper functions, and what pillar leaves blank.
import { startIos, startJunos } from "@spindrift/device-sim";
import { describeWith } from "@spindrift/lab/needs";
import { beforeAll, expect, test } from "vitest";
import { type Device, openDevice, python } from "./napalm-support.ts";

const FILES = {
  master: "file_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\npki_dir: pki\n",
  "pillar/top.sls": "base: {r1: [r1], ios: [ios], junos: [junos]}",
  "salt/_utils/__init__.py": "",
  "salt/_utils/_private.py": "WORD = 'private'",
  "salt/_utils/racks/__init__.py": "from .rows.count import total\nfrom . import kinds",
  "salt/_utils/racks/kinds.py":
    "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\nclass Rack:\n    units: int = 42",
  "salt/_utils/racks/rows/count.py": "from ..kinds import Rack\ndef total(n): return n * Rack().units",
  "salt/_utils/loose/errors.py": "class Full(Exception): pass",
  "salt/_utils/store.py": "from loose.errors import Full\ndef add(): raise Full('full')",
  "salt/_modules/bundle/__init__.py": "from .inner import hello",
  "salt/_modules/bundle/inner.py": "def hello(): return __opts__['id']",
  "salt/_grains/own.py": `
import salt.config
import salt.loader
__opts__ = salt.config.minion_config("/nowhere/proxy")
__utils__ = salt.loader.utils(__opts__)
def units(): return {"units": __utils__["racks.total"](1)}
`,
  "salt/_modules/probe.py": `
import importlib
import salt.utils
import loose.errors, racks.rows.count as counting
from _private import WORD
from racks import kinds

def run(code, test=False):
    return eval(code)

def rendered(text, **context):
    return __salt__["file.apply_template_on_contents"](text, "jinja", context, None, "base")

def caught():
    try:
        __utils__["store.add"]()
    except loose.errors.Full as error:
        return str(error)

def merged():
    mine = {"a": {"b": 1}}
    inner = mine["a"]
    __salt__["napalm_formula.dictupdate"](mine, {"a": {"c": 2}})
    return inner
`,
  "salt/_states/odd.py":
    "def one(name): return {'name': name, 'result': 1, 'changes': {}, 'comment': {'a': 1}}",
  "salt/blank.sls": `
ntp:
  netntp.managed: [peers: {}, servers: [192.0.2.1]]
neither:
  netntp.managed: [peers: {}, servers: None]
lone:
  netntp.managed: [peers: 192.0.2.2, servers: [192.0.2.1]]
snmp:
  netsnmp.managed: [config: {location: here}, defaults: []]
users:
  netusers.managed: [users: {}, defaults: '']
odd:
  odd.one: []
`,
  "salt/fsm/index": "Template, Platform, Command\n\nname, eos, sh[[ow]] host[[name]]\n",
  "salt/fsm/name": "Value NAME (\\S+)\n\nStart\n  ^Hostname: $NAME -> Record\n",
};

describeWith([python], "what real trees use", () => {
  let device: Device;
  beforeAll(async () => {
    const [ios, junos] = [await startIos(), await startJunos()];
    device = await openDevice({
      ...FILES,
      "pillar/ios.sls": `proxy: ${JSON.stringify(ios.proxy)}`,
      "pillar/junos.sls": `proxy: ${JSON.stringify({ ...junos.proxy, optional_args: { ...junos.proxy.optional_args, ignore_warning: true } })}`,
    });
    return async () => {
      await device.close();
      await Promise.all([ios.close(), junos.close()]);
    };
  });
  async function call(name, positional = [], named = {}, target = "r1") {
    const [{ result, error }] = (await device.engine.call({ target }, name, { positional, named })).results;
    return error ? error.message : result;
  }
  const has = (text) => expect.stringContaining(text);
  const out = (value) => expect.objectContaining({ result: true, out: value });

  test.each([
    ["[WORD, kinds.Rack().units, counting.total(2), __utils__['racks.total'](3)]", ["private", 42, 84, 126]],
    ["importlib.import_module('racks.kinds') is kinds", true],
    ["[caught(), __salt__.bundle.hello(), __grains__['units']]", ["full", "r1", 42]],
    ["merged()", { b: 1, c: 2 }],
    ["__utils__['data.traverse_dict_and_list']({'a': [{10: 'x'}]}, 'a:10')", "x"],
    ["salt.utils.versions.compare('4.9.1F', '<', '4.30')", true],
    ["salt.utils.event", has("salt.utils.event is a part of Salt that spindrift lacks")],
    ["__salt__['net.config']('running', mine=1)['result']", true],
    ["__salt__['net.load_config'](text='vlan 7', test=True, mine=1)['diff']", has("+vlan 7")],
    ["__salt__['net.load_config'](text='vlan 7', tset=True)", has('Did you mean "test"')],
    ["__salt__['napalm.pyeapi_config']('vlan 8', test=True)", has('no argument "test"')],
    ["__salt__['net.cli']('show hostname', test=True)['result']", true],
    ["['net.fact' in __salt__, __salt__.get('net.fact')]", [false, null]],
    ["__salt__['net.fact']", has('Did you mean "net.facts"')],
    ["__salt__['netacl.load_term_config']", has("Capirca")],
    ["__utils__['racks.none']", has("no file in _utils offers racks.none")],
    ["__salt__['mine.get']", has("running master")],
    ["rendered('{{ twice(n) }} {{ twice(s=[1.0]) }}', n=2, twice=lambda s: s * 2)", "4 [1.0, 1.0]"],
    ["rendered('{{ ask() }}', ask=lambda: rendered('{{ one() }}', one=lambda: 1))", "1"],
    ["rendered('{{ bad() }}', bad=lambda: 1 / 0)", has("bad raised ZeroDivisionError")],
  ])("a module's %s", async (code, expected) => {
    expect(await call("probe.run", [code])).toEqual(expected);
  });

  const config = "interface Ethernet1\n   mtu 9000\n!\nvlan 5\n";
  const ports = { port: { e1: { config: { mtu: 9000 } }, e2: { config: {} } } };
  test.each([
    [
      "net.cli",
      ["show hostname"],
      { cli_kwargs: { encoding: "json" } },
      out({ "show hostname": expect.objectContaining({ hostname: "eos1" }) }),
    ],
    [
      "net.cli",
      ["show hostname"],
      { textfsm_parse: true, textfsm_path: "salt://fsm" },
      out({ "show hostname": [{ name: "eos1" }] }),
    ],
    ["textfsm.extract", ["salt://fsm/name", "Hostname: x"], {}, out([{ name: "x" }])],
    ["net.arp", [], { mine: 1 }, out([expect.anything()])],
    ["net.arp", [], { interfce: "x" }, has('Did you mean "interface"')],
    ["net.facts", [], { force_reconnect: true, host: "other" }, has("its target's own login")],
    [
      "napalm.compliance_report",
      [],
      { string: "- get_facts: {hostname: {{ name }} }", name: "eos1" },
      out(expect.objectContaining({ complies: true })),
    ],
    ["napalm.rpc", ["show hostname"], {}, [{ hostname: "eos1", fqdn: "eos1.example.net" }]],
    ["napalm.pyeapi_run_commands", ["show hostname"], { encoding: "text" }, [has("Hostname: eos1")]],
    ["napalm.pyeapi_config", ["vlan {{ n }}"], { context: { n: 9 } }, has("+vlan 9")],
    ["napalm.pyeapi_config", ["snmp-server community ********"], {}, has("in place of a secret")],
    ["napalm.pyeapi_run_commands", ["configure", "vlan 8"], { test: true }, has("no dry run")],
    ["napalm.pyeapi_call", ["config", "vlan 8"], { test: true }, has("no dry run")],
    [
      "net.replace_pattern",
      ["^vlan 8", "vlan 8"],
      { source: "candidate", append_if_not_found: true },
      expect.objectContaining({ result: false, comment: has("no candidate configuration") }),
    ],
    ["napalm.scp_put", ["salt://none"], {}, has("salt://none does not exist")],
    ["napalm.scp_get", ["a", "/no/such/a"], {}, has("/no/such does not exist")],
    ["napalm.junos_rpc", ["get-config"], {}, expect.objectContaining({ result: false })],
    ["napalm.config_lines_w_child", ["^interface", "address"], {}, ["interface Management1"]],
    ["napalm.config_merge_diff", [], { merge_config: "vlan 77" }, has("+vlan 77")],
    ["iosconfig.tree", [config], {}, { "interface Ethernet1": { "mtu 9000": {} }, "vlan 5": {} }],
    [
      "iosconfig.diff_tree",
      [config, null, "interface Ethernet1\nvlan 5"],
      {},
      { old: { "interface Ethernet1": {} }, new: { "interface Ethernet1": { "mtu 9000": {} } } },
    ],
    [
      "net.replace_pattern",
      ["^dns domain .*", "dns domain lab"],
      { test: true },
      expect.objectContaining({ diff: has("+dns domain lab") }),
    ],
    [
      "net.blockreplace",
      ["interface Ethernet1", "interface Ethernet2", "  mtu 9000"],
      { test: true },
      expect.objectContaining({ diff: has("+   mtu 9000") }),
    ],
    ["napalm_formula.container_path", [ports], {}, ["port:e1:config", "port:e2:config"]],
    ["napalm_formula.setval", ["a:b", 1], {}, { a: { b: 1 } }],
    [
      "napalm_formula.defaults",
      [ports, { port: { "*": { config: { mtu: 1500 } } } }],
      {},
      { port: { e1: { config: { mtu: 9000 } }, e2: { config: { mtu: 1500 } } } },
    ],
    [
      "napalm_formula.render_fields",
      [{ peer_as: 1, name: "x" }, "peer_as", "none", "name"],
      { indent: 2 },
      "peer-as 1\n  name x",
    ],
  ])("%s %j %j", async (name, positional, named, expected) => {
    expect(await call(name, positional, named)).toEqual(expected);
  });

  test.each([
    [
      "ios",
      "napalm.netmiko_commands",
      ["show run | i  hostname", "show hosts"],
      ["hostname ios1", has("example.net")],
    ],
    ["ios", "napalm.netmiko_config", ["vlan {{ 3 + 4 }}"], has("vlan 7")],
    [
      "junos",
      "napalm.junos_rpc",
      ["get-chassis-inventory"],
      out({ "chassis-inventory": { chassis: expect.objectContaining({ description: expect.any(String) }) } }),
    ],
    [
      "junos",
      "napalm.junos_cli",
      ["show configuration system login"],
      { out: true, message: has("user admin") },
    ],
  ])("on %s, %s", async (target, name, positional, expected) => {
    expect(await call(name, positional, {}, target)).toEqual(expected);
  });

  test.each([
    ["salt['net.cli']('show hostname | include Host|FQ').result", has("+snmp-server location True")],
    ["salt.napalm.call('get_facts').out.hostname", has("+snmp-server location eos1")],
    ["salt['net.cli']('show version | redirect flash:x')", has("a template cannot call it")],
    ["salt['napalm.pyeapi_run_commands']('show version', 'write memory')", has("a template cannot call it")],
  ])("a template's %s", async (code, expected) => {
    const { diff, comment } = await call("net.load_template", [], {
      template_source: `snmp-server location {{ ${code} }}`,
      test: true,
    });
    expect(diff || comment).toEqual(expected);
  });

  test.each(["napalm.pyeapi_config", "napalm.netmiko_config"])(
    "%s sends nothing in test mode",
    async (name) => {
      expect(await call("probe.run", [`__salt__['${name}']('vlan 66')`], { test: true })).toEqual(
        has("test mode"),
      );
      expect(device.sim.runningConfig()).not.toContain("vlan 66");
    },
  );

  test("junos still ignores warnings after a getter has failed", async () => {
    expect(await call("route.show", ["192.0.2.0/24"], {}, "junos")).toMatchObject({ result: false });
    const loaded = await call("net.load_config", [], { text: "delete snmp location", test: true }, "junos");
    expect(loaded).toMatchObject({ result: true, already_configured: true });
  });

  test("what is not a list is left alone, and a state with nothing to manage fails alone", async () => {
    const states = Object.values(await call("state.sls", ["blank"]));
    expect(states.map(({ result, comment }) => [result, comment])).toEqual([
      [true, has("Configuration updated!")],
      [false, has("Neither peers nor servers")],
      [true, has("The peers are left alone")],
      [false, has("at least a community")],
      [false, has("every account")],
      [true, '{"a":1}'],
    ]);
  });
});
