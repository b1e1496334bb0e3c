import { join } from "node:path";
import { MASK } from "@spindrift/core";
import { scratch } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { describeConfig, loadMap, renderTemplate } from "../src/index.ts";
import { load } from "./support.ts";

test.each([
  ["salt['environ.get']('A')", "1"],
  ["salt.environ.get('B', default='d') ~ salt.environ.get('toString')", "d"],
  ["salt.sdb.get('sdb://osenv/A')", "1"],
  ["salt['pillar.get']('a:b:1') ~ salt.pillar.get('a:c', {})", "y{}"],
  ["salt.pillar.get('a', {'z': 1}, merge=True)", "{'z': 1, 'b': ['x', 'y']}"],
  ["salt.grains.get('os') ~ grains.os", "DebianDebian"],
  ["salt.config.get('minion:master') ~ opts.id ~ salt.config.get('os')", "mbossDebian"],
])("{{ %s }}", async (expression, text) => {
  const { config } = await load(
    { cloud: "osenv: {driver: env}\nminion: {master: m}", master: "id: boss" },
    { A: "1" },
  );
  const variables = { pillar: { a: { b: ["x", "y"] } }, grains: { os: "Debian" } };
  expect(await renderTemplate(config, { source: `{{ ${expression} }}`, name: "t", variables })).toBe(text);
});

test.each([
  ["salt.boto_iam.get_account_id()", /^t:1: error: .*boto_iam.get_account_id is not available/],
  ["salt['enviorn.get']('x')", /Did you mean "environ.get"/],
  ["salt.environ.get()", /environ.get needs the argument "key"/],
  ["salt.sdb.get('sdb://safe/x')", /no top-level vault block/],
  ["salt.sdb.get('sdb://none/x')", /"none", which is not defined/],
])("{{ %s }} fails", async (expression, cause) => {
  const { config } = await load({ cloud: "safe: {driver: vault}" });
  await expect(renderTemplate(config, { source: `{{ ${expression} }}`, name: "t" })).rejects.toThrow(cause);
});

test("a map imports its neighbours, and a MAC address survives the journey", async () => {
  const { values, said } = await load({
    map: "{% import_yaml 'lib/data.yml' as data %}{% from 'lib/m.jinja' import n %}\nweb: [a: {mac: {{ data.mac }}, n: {{ n }} }]",
    "lib/data.yml": "mac: 52:54:00:12:34:56",
    "lib/m.jinja": "{% from './deeper.jinja' import k %}{% set n = k + 1 %}",
    "lib/deeper.jinja": "{% set k = 1 %}",
  });
  expect(values).toMatchObject({ mac: "52:54:00:12:34:56", n: 2 });
  expect(said).toEqual([expect.stringMatching(/^map:2 warning: .*MAC/)]);
});

test("imports do not reach outside the known folders", async () => {
  const outside = join(scratch({ other: "web: [a]" }), "other");
  const { names, said } = await load({ map: `{% include '${outside}' %}` });
  expect([names, said]).toEqual([[], [expect.stringMatching(/^map:1 error: .*other/)]]);
});

test("a map sees the pillar that it is given", async () => {
  const { config, directory } = await load({ map: "web: {{ pillar.get('names', []) }}" });
  const { machines } = await loadMap(config, join(directory, "map"), { pillar: { names: ["a", "b"] } });
  expect(machines.map(({ name }) => name)).toEqual(["a", "b"]);
});

test("secrets that templates read are masked wherever they land", async () => {
  const { config, set } = await load(
    {
      cloud: "osenv: {driver: env}",
      "cloud.providers":
        "pve:\n  driver: proxmox\n  url: x://u:{{ salt['environ.get']('PVE_PASSWORD') }}@{{ salt.environ.get('HOST') }}",
      map: "web: [a: {pin: {{ salt.sdb.get('sdb://osenv/PIN') }} }]",
    },
    { PVE_PASSWORD: "hunter2", HOST: "host", PIN: "918273" },
  );
  expect([config.secrets, set.secrets]).toEqual([["hunter2"], ["918273"]]);
  expect(describeConfig(config, set, {})).toMatchObject({
    machines: { a: { settings: { url: `x://u:${MASK}@host`, pin: MASK } } },
  });
});

test.each([
  "pve: {{ {}[salt.environ.get('TOKEN')].x }}",
  "pve:\n  password: 'a{{hunter2}}'",
  "{{ salt.environ.get('TOKEN') }}: 1",
])("the error for %j quotes no secret", async (text) => {
  const { said } = await load({ "cloud.providers": text }, { TOKEN: "hunter2" });
  expect(said[0]).toMatch(/^cloud.providers:\d error/);
  expect(said.join()).not.toContain("hunter2");
});

test.each([
  ["# {{ old }}\npve: {driver: proxmox, password: 'a{#b'}", "a{#b"],
  ["#!yaml\npve: {driver: proxmox, password: '{{a}}'}", "{{a}}"],
])("%j is plain YAML, as it is for Salt", async (text, password) => {
  const { config } = await load({ "cloud.providers": text });
  expect(config.providers.get("pve")?.settings.values.password).toBe(password);
});
