import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import { expect, onTestFinished, test } from "vitest";
import { faultsIn, loadMap, renderTemplate } from "../src/index.ts";
import { load } from "./support.ts";

const SOPS = "ENC[AES256_GCM,data:Tr7o,iv:1=,tag:k=,type:str]";
const stores = {
  cloud: [
    "osenv: {driver: env}",
    "safe: {driver: etcd}",
    "store: {driver: yaml, files: [store.yml]}",
    "gone: {driver: yaml, files: [gone.yml]}",
  ].join("\n"),
  "store.yml": `{blank: null, sealed: "${SOPS}", pw: 0123456, loop: "sdb://osenv/X", pve: {driver: proxmox, url: u}}`,
};
const get = (name: string): string => `salt['sdb.get']('sdb://osenv/${name}')`;
const faultsOf = ({ settings }) =>
  faultsIn(settings.values).map(({ path, message }) => `${path.join(".")}: ${message}`);

test.each([
  ["sdb://osenv/constructor", /sdb:\/\/osenv\/constructor is not set \| Export constructor.*\?optional/],
  ["sdb://osenv/EMPTY", /sdb:\/\/osenv\/EMPTY is empty/],
  ["sdb://osen/X", /sdb:\/\/osen\/X names .* not defined \| Did you mean "osenv"/],
  ["sdb://osen/X?optional", /not defined/],
  ["sdb://osenv", /names no key/],
  ["sdb://safe/x", /backend "etcd"/],
  ["sdb://gone/x", /gone.yml does not exist/],
  ["sdb://store/blank", /sdb:\/\/store\/blank is not set/],
  ["sdb://store/sealed", /sdb:\/\/store\/sealed is still encrypted with SOPS/],
  ["sdb://store/pw", /sdb:\/\/store\/pw is read by YAML as a number/],
  ["sdb://store/loop", /holds another address/],
  [SOPS, /still encrypted with SOPS/],
])("%s spoils only the setting that has it", async (address, cause) => {
  const map = `web: [a: {password: "${address}"}, b]`;
  const { said, set } = await load({ ...stores, map }, { EMPTY: "" });
  expect(said).toEqual([expect.stringMatching(/^map:1 error: "password" cannot be used/)]);
  expect(said[0]).toMatch(cause);
  expect(set.machines.map((machine) => faultsOf(machine).length)).toEqual([1, 0]);
});

test("a map's addresses are resolved, and an optional one may be missing", async () => {
  const settings =
    "{a: sdb://osenv/A, b: sdb://osenv/B?optional, c: sdb://osenv/B?default=x/y?z, d: sdb://osenv/A?optional}";
  const map = `web:\n- sdb://osenv/NAME\n- m: ${settings.replace(/(sdb:[^,}]*)/g, '"$1"')}`;
  const { said, set, names } = await load({ ...stores, map }, { A: "a #b", NAME: "n1" });
  expect([said, names]).toEqual([[], ["n1", "m"]]);
  expect(set.machines[1]?.settings.values).toMatchObject({ a: "a #b", b: null, c: "x/y?z", d: "a #b" });
});

test("a whole provider may come from sdb, and one whose driver or guard is unknown is left out", async () => {
  const providers =
    "pve: sdb://store/pve\nx: {driver: sdb://osenv/D}\ny: {driver: ec2, protect: sdb://osenv/P}";
  const { config, said } = await load({ ...stores, "cloud.providers": providers });
  expect([...config.providers.keys()]).toEqual(["pve"]);
  expect(said).toEqual([
    expect.stringMatching(/"x" cannot be used: sdb:\/\/osenv\/D is not set/),
    expect.stringMatching(/"y" cannot be used: sdb:\/\/osenv\/P is not set/),
  ]);
});

test("a setting that steers every command stops them all, and the rest of the master file is Salt's", async () => {
  const master = "test: sdb://osenv/T\ngitfs_password: sdb://safe/git\nssh_username: sdb://osenv/U";
  const { problems } = await load({ ...stores, master });
  expect(problems.map(({ key, subject }) => [key, subject?.kind])).toEqual([
    ["ssh_username", "value"],
    ["test", undefined],
  ]);
});

test.each([
  `{{ ${get("PW")} }}`,
  `"x{{ ${get("PW")} }}"`,
  `{{ ${get("PW")} | base64_encode | json }}`,
  `{{ 'a' if ${get("PW")} == 'b' else 'c' }}`,
  "{{ pillar.db.pw }}",
  "{{ pillar.db | json }}",
  "{{ salt['pillar.get']('db:pw', 'x') | default('y') }}",
  "{{ salt['config.get']('db:pw') }}",
  "{{ salt['environ.get']('PW') | json }}",
])("%s spoils only the setting that it is printed in", async (print) => {
  const { config, directory } = await load({
    ...stores,
    map: `web:\n- a:\n    x: ${print}\n- b: {x: {{ pillar.db.user }} }`,
  });
  const pillar = { db: { pw: "sdb://osenv/PW", user: "app" } };
  const { machines } = await loadMap(config, join(directory, "map"), { pillar });
  expect(machines.map(faultsOf)).toEqual([[expect.stringMatching(/^x: .*PW is not set/)], []]);
});

test.each([
  `web: [a]\n{% if ${get("X")} %}far: [b]{% endif %}`,
  `web: [a]\n{% set x = ${get("X")} %}`,
  `web:\n- {{ ${get("X")} }}`,
  `web:\n- {{ ${get("X")} }}: {cores: 1}`,
  `web: [a]\n{{ ${get("X")} }}`,
  "web: [a]\n{% if pillar.stage == 'prod' %}far: [b]{% endif %}",
  "web: [a]\n{% for key, value in pillar.items() if value == 'prod' %}far: [b]{% endfor %}",
  `{% load_yaml as d %}x: {{ ${get("X")} }}{% endload %}\n{% if d.x %}web: [a]{% endif %}`,
])("%j could have any shape, and is refused whole", async (map) => {
  const { config, directory } = await load({ ...stores, map });
  const { problems } = await loadMap(config, join(directory, "map"), { pillar: { stage: "sdb://osenv/X" } });
  expect(problems).toMatchObject([
    { severity: "error", message: expect.stringContaining("sdb://osenv/X is not set"), at: { line: 2 } },
  ]);
  expect(problems[0]?.subject).toBeUndefined();
});

test("what a template does not use does no harm", async () => {
  const map = [
    `# old: {{ ${get("PW")} }}`,
    "web:\n- a:",
    `    x: {{ ${get("PW?optional")} }}`,
    `    y: {{ ${get("PW?optional")} or 'none' }}`,
    "    z: {{ salt['environ.get']('PW') or 'none' }}{{ salt['environ.get']('PW', '') }}",
  ].join("\n");
  const { said, values } = await load({ ...stores, map });
  expect([said, values]).toMatchObject([[], { x: null, y: "none", z: "none" }]);
});

test.each([`{{ ${get("PW")} }}`, "{{ vm.pw }}", "{{ vm }}", `{{ ${get("PW?optional")} }}`])(
  "%s is an error in text",
  async (print) => {
    const { config, values } = await load({ ...stores, map: "web: [a: {pw: sdb://osenv/PW}]" });
    const request = { source: `#!/bin/sh\necho ${print}`, name: "boot.sh", variables: { vm: values } };
    await expect(renderTemplate(config, request)).rejects.toThrow(
      /^boot.sh:2: error: .*(PW is not set|None)/,
    );
  },
);

test.each([
  ["x: {{ PW }}", "Tr0ub4dor #and3", /cuts/],
  ["x: {{ PW }}", "&Tr0ub4dor", /cuts/],
  ["x: {{ PW }}", "0123456", /as a number/],
  ["x: {{ PW }}", "null", /as no value/],
  ["x: {{ PW | lower }}", "Tr0ub4dor #and3", /cuts/],
  ['x: "{{ PW }}"', "Tr0ub4dor\n", /cuts/],
  ['x: "{{ PW }}"', "Tr0ub\\t4dor", /cuts/],
  ["x: {{ 'u:' ~ PW }}", "Tr0ub4dor #and3", /cuts/],
  ["x: {{ [PW] }}", "Tr0ub\\4dor", /cuts/],
  ["{% macro m() %}x: {{ PW }}{% endmacro %}{{ m() }}", "on", /as a boolean/],
  ["{% load_yaml as d %}k: {{ PW }}{% endload %}x: {{ d.k | json }}", "Tr0ub4dor #and3", /cuts/],
  ["x: {{ PW }}", "Tr0ub4dor: x", /^map:4 error: .*breaks the YAML/],
])("%s with %j is refused, and the secret is not shown", async (line, PW, cause) => {
  const map = `web:\n- a:\n    fine: {{ PW | json }}\n    ${line}`.replaceAll("PW", get("PW"));
  const { said } = await load({ ...stores, map }, { PW });
  expect(said.filter((one) => one.includes("error"))).toEqual([expect.stringMatching(cause)]);
  expect(said.join()).toContain("| json");
  expect(said.join()).not.toContain("Tr0ub");
});

test("a password that is written like an anchor does not vanish", async () => {
  const { said } = await load({ map: "web:\n- a:\n    password: &Tr0ub4dor\n    token: &shared abc" });
  expect(said).toEqual([expect.stringMatching(/^map:3 error: "password" cannot be used: it starts with &/)]);
});

test("an address is never printed as if it were its value", async () => {
  const { config } = await load(stores, { PW: "s3cret" });
  const render = (source: string) =>
    renderTemplate(config, { source, name: "t", variables: { pw: "sdb://osenv/PW" } });
  await expect(render("{{ pw }}")).rejects.toThrow("sdb://osenv/PW would be printed in place of its value");
  expect(await render("{{ salt['sdb.get'](pw) }}")).toBe("s3cret");
});

test("other data may be meant as a number or a list, but is not cut either", async () => {
  const map = `web:\n- a:\n    n: {{ ${get("N")} }}\n    l: {{ ${get("L")} }}\n    d: {{ ${get("D")} }}`;
  const { set, values } = await load({ ...stores, map }, { N: "0x10", L: "[a, b] # two", D: "rack #4" });
  expect(values).toMatchObject({ n: 16, l: ["a", "b"] });
  expect(set.machines.map(faultsOf)).toEqual([["d: YAML cuts or changes the value that is printed here"]]);
});

describeWith([program("gpg", "gnupg")], "a yaml profile with gpg", () => {
  test("decrypts only what is asked for, which is then a credential", async () => {
    const env = { PATH: process.env.PATH, GNUPGHOME: scratch() };
    onTestFinished(() => void execFileSync("gpgconf", ["--kill", "all"], { env }));
    const gpg = (args: string[], input = ""): string =>
      execFileSync("gpg", ["--batch", ...args], { env, input, encoding: "utf8", stdio: "pipe" });
    gpg(["--passphrase", "", "--quick-generate-key", "store", "future-default"]);
    const good = gpg(["--armor", "--encrypt", "-r", "store"], "in the clear\n");
    const { values, said, set } = await load(
      {
        cloud: "store: {driver: yaml, files: [store.yml], gpg: true}",
        "store.yml": JSON.stringify({
          db: { word: good, size: "large" },
          bad: good.replace(/\n\n.{8}/, "\n\n"),
        }),
        map: "web: [a: {x: sdb://store/db}, b: {x: sdb://store/bad?optional}]",
      },
      env,
    );
    expect([values.x, set.credentials]).toEqual([{ word: "in the clear", size: "large" }, ["in the clear"]]);
    expect(said).toEqual([expect.stringMatching(/"bad" cannot be decrypted/)]);
  });
});
