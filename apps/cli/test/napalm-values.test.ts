// Values on their way to a device, through the engine and real NAPALM. One engine and one device serve every test.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArguments } from "@spindrift/config";
import { describeWith } from "@spindrift/lab/needs";
import fc from "fast-check";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { type Device, openDevice, python } from "./napalm-support.ts";

const describing = (text) => `interface Ethernet1\n description <${text}>\n`;

const digits = fc.stringMatching(/^[1-9]\d{0,3}$/);
const number = fc.oneof(
  fc
    .tuple(digits, fc.constantFrom(".0", ".10", ".500", ":10", "_000", ".0e+3"))
    .map((parts) => parts.join("")),
  fc.tuple(fc.constantFrom("0", "00", "+", "0x", "0.000000"), digits).map((parts) => parts.join("")),
);
const words = fc.string({
  unit: fc.constantFrom(..."ab1#'\"\\$%&*:,é東🙂", " #", ": "),
  minLength: 1,
  maxLength: 6,
});
/** Each value, and how a user writes it in YAML. */
const VALUES = [
  ...[
    ...fc.sample(number, { seed: 13, numRuns: 4 }),
    "2.0",
    "1.10",
    "007",
    "off",
    "18446744073709551615",
  ].map((value) => ({ value, yaml: value })),
  ...[...fc.sample(words, { seed: 13, numRuns: 3 }), "None"].map((value) => ({
    value,
    yaml: JSON.stringify(value),
  })),
];
const listed = VALUES.map(({ yaml }, index) => `v${index}: ${yaml}\n`).join("");

const FILES = {
  master: `file_roots: {base: [salt]}
pillar_roots: {base: [pillar]}
pki_dir: pki
osenv: {driver: env}
store: {driver: yaml, files: [store.yaml]}
`,
  "store.yaml": `${listed}ver: 3.0\n`,
  "pillar/top.sls": "base: {r1: [r1, values]}",
  "pillar/values.sls": `${listed}nothing:\nprinted: {{ none }}\nasns: {65002: a, 65001: b}\nver: 2.0\nkept: sdb://store/ver\n`,
  "salt/values.yaml": listed,
  "salt/it.j2": describing("{{ it }}"),
  "salt/masked.conf": "username ******** privilege 15 nopassword\n",
  "salt/unset.sls": `x: {netconfig.managed: [template_name: salt://it.j2, it: {{ pillar.nothing }}]}`,
  ...Object.fromEntries(
    VALUES.flatMap(({ value, yaml }, index) => [
      [`salt/v${index}.conf`, describing(value)],
      [
        `salt/v${index}.sls`,
        `x:\n  netconfig.managed:\n    - template_name: salt://it.j2\n    - it: ${yaml}\n`,
      ],
    ]),
  ),
  "salt/_modules/mine.py": `
def sessions():
    return {65002: [2.0, 2**64], 65001: {True: None}}

def patch():
    type(__proxy__["napalm.get_device"]()["DRIVER"]._device.driver()).get_bgp_neighbors_detail = lambda _: sessions()

def seen():
    return repr([__salt__["bgp.neighbors"]()["out"], __salt__["pillar.get"]("ver"), __opts__["ver"], __salt__["config.get"]("kept")])

def given(*args, **kwargs):
    return repr([args, kwargs])

def load(text):
    return __proxy__["napalm.call"]("load_merge_candidate", config=text.splitlines())

def latin():
    return __salt__["net.load_config"](text=b"hostname caf\\xe9")
`,
};

describeWith([python], "values on their way to a device", () => {
  let directory: string;
  let sim: Device["sim"];
  let engine: Device["engine"];

  beforeAll(async () => {
    const device = await openDevice(FILES, {
      env: Object.fromEntries(VALUES.map(({ value }, index) => [`V${index}`, value])),
    });
    ({ directory, sim, engine } = device);
    return device.close;
  });
  const reset = () => sim.configure(describing("unset"));
  beforeEach(reset);

  const call = async (name, ...words) =>
    (await engine.call({ target: "r1" }, name, parseArguments(words))).results[0];
  const template = (text, ...more) => ["net.load_template", `template_source=${text}\n`, ...more];
  const printing = (expression, before = "") => template(before + describing(`{{ ${expression} }}`));
  const description = () => /description <(.*)>/.exec(sim.runningConfig())?.[1];

  async function expectRefusal(words, reason) {
    const before = sim.runningConfig();
    const answer = await call(...words);
    expect(JSON.stringify(answer)).toMatch(reason);
    expect([answer.ok, sim.runningConfig(), sim.hasCandidate()]).toEqual([false, before, false]);
  }

  const ROUTES = {
    file: (index) => ["net.load_config", `salt://v${index}.conf`],
    // As in Salt, an argument with a `#` is taken as typed, so it needs no quotes.
    argument: (_, yaml, value) => [
      "net.load_template",
      "salt://it.j2",
      `it=${value.includes("#") ? value : yaml}`,
    ],
    context: (_, yaml) => ["net.load_template", "salt://it.j2", `context={it: ${yaml}}`],
    state: (index) => ["state.apply", `v${index}`],
    pillar: (index) => printing(`pillar.v${index}`),
    "config.get": (index) => printing(`salt['config.get']('v${index}')`),
    "sdb in a file": (index) => printing(`salt['sdb.get']('sdb://store/v${index}')`),
    "sdb in the environment": (index) => printing(`salt['sdb.get']('sdb://osenv/V${index}')`),
    set: (index) => printing("copy", `{% set copy = pillar.v${index} %}`),
    filter_by: (index) =>
      printing(
        `salt['grains.filter_by']({'default': all}, grain='id').v${index}`,
        "{% import_yaml 'values.yaml' as all %}",
      ),
    import: (index) => printing(`all.v${index}`, "{% import_yaml 'values.yaml' as all %}"),
  };

  test.each(Object.entries(ROUTES))("from %s they arrive as written", async (_, route) => {
    for (const [index, { value, yaml }] of VALUES.entries()) {
      reset();
      const answer = await call(...route(index, yaml, value));
      expect(description(), JSON.stringify(answer)).toBe(value);
    }
  });

  test("grains.filter_by keeps an entry that is a number as it is written", async () => {
    await call(...printing("salt['grains.filter_by']({'other': 1.1, 'default': pillar.v5}, grain='id')"));
    expect(description()).toBe("1.10");
  });

  test("a setter takes them as written", async () => {
    for (const value of ["2.0", "1.10", "007"]) {
      await call("snmp.update_config", `location=${value}`, `community=${value}`);
      expect(sim.runningConfig()).toContain(`snmp-server location ${value}\n`);
      expect(sim.runningConfig()).toContain(`snmp-server community ${value} ro`);
    }
  });

  test.each([
    [printing("pillar.nothing")],
    [printing("pillar.printed")],
    [printing("pillar.get('absent') | string")],
    [["net.load_template", "salt://it.j2", "it=None"]],
    [["state.apply", "unset"]],
    [["net.load_template", "set_ntp_servers", "servers=[null]"]],
  ])("null is not committed by %j", (words) => expectRefusal(words, /null would be printed/));

  test.each([
    [["net.load_config", `text=${describing("network-********")}`]],
    [["net.load_config", "salt://masked.conf", "replace=True"]],
    [["net.load_config", "salt://masked.conf", "test=True"]],
    [["net.load_config", "text=snmp-server community **************** ro"]],
    [["net.load_template", "salt://it.j2", "it=********"]],
    [["state.single", "netconfig.managed", "x", "template_name=salt://masked.conf"]],
    [["state.single", "netsnmp.managed", "x", "config={community: '********'}", "test=True"]],
    [["users.set_users", "{'********': {level: 1}}"]],
    [["net.cli", "configure", "hostname ********"]],
    [["napalm.call", "load_merge_candidate", "config=hostname ********"]],
    [["mine.load", "hostname ********"]],
  ])("the mask is refused by %j", (words) => expectRefusal(words, /in place of a secret/));

  test("a rollback does not bring the mask back, and a load can take it away", async () => {
    sim.configure("snmp-server community ******** ro");
    expect((await call("net.load_config", "text=no snmp-server community ********")).ok).toBe(true);
    await expectRefusal(["net.rollback"], /in place of a secret/);
  });

  test.each(["******** UPLINK ********", "*".repeat(16), "None"])(
    "the description %s is no placeholder",
    async (text) => {
      await call("net.load_config", `text=! ${"*".repeat(40)}\ninterface Ethernet2\n description ${text}\n`);
      expect(sim.runningConfig()).toContain(`description ${text}\n`);
    },
  );

  test.each([
    [["net.load_config", "text=snmp-server community sdb://vault/snmp ro"], /an sdb address/],
    [["net.load_config", "text=snmp-server community ENC[AES256_GCM,data:eA==] ro"], /still encrypted/],
    [["mine.latin"], /not UTF-8/],
    [["net.load_config", "salt://v0.conf", "text=hostname b"], /not both/],
    [["net.load_template", "salt://it.j2", "template_source=hostname b"], /not both/],
    [["net.load_config", "text=hostname b", "revert_in=5", "revert_at=13:20"], /not both/],
    [["napalm.call", "rollback", "test=True"], /has no dry run/],
    [["users.delete_users", "{ops: {sshkeys: [ssh-rsa AAAA]}}"], /only whole accounts/],
    [["snmp.update_config", "community={north: {mode: wr}}"], /must be ro or rw/],
  ])("%j is refused", expectRefusal);

  test("a file that NAPALM is told to read is read as any other", async () => {
    const file = join(directory, "windows.conf");
    writeFileSync(file, `\uFEFF${describing("é").replaceAll("\n", "\r\n")}`, "utf16le");
    await call("napalm.call", "load_merge_candidate", `filename=${file}`);
    await call("net.commit");
    expect(description()).toBe("é");
    writeFileSync(file, describing("é"), "latin1");
    await expectRefusal(["napalm.call", "load_merge_candidate", `filename=${file}`], /not UTF-8/);
  });

  test("modules and templates get a getter's number keys, floats and large integers", async () => {
    await call("mine.patch");
    const sessions = "{65002: [2.0, 18446744073709551616], 65001: {True: None}}";
    expect((await call("mine.seen")).result).toBe(`[${sessions}, 2.0, 2.0, 3.0]`);
    await call(...printing("salt['bgp.neighbors']().out[pillar.asns | first]"));
    expect(description()).toBe("[2.0, 18446744073709551616]");
    expect((await call("mine.given", "2.0", "a={10: 1.0}", "b=3.0")).result).toBe(
      "[(2.0,), {'a': {10: 1.0}, 'b': 3.0}]",
    );
  });
});
