import { execFileSync } from "node:child_process";
import { isConfigError, objectOf, overlay } from "@spindrift/core";
import { describeWith, pythonTool } from "@spindrift/lab/needs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileTarget, parseArguments } from "../src/index.ts";
import { readSubnet } from "../src/targeting/subnet.ts";
import { load } from "./support.ts";

const MASTER = `
nodegroups:
  edges: edge*
  pair: [core1, edge2.lon]
  nested: N@edges and not N@pair
  words: [G@os:eos, or, core1]
  loop: N@loop
  commas: core1,edge2.lon
  spaces: core1 edge2.lon
  pattern: (core|edge)1
  either: ['*.ams', core*]
  delimited: G%@os%eos
  spaced: ['G@distro:Debian GNU', or, core1]
  mistyped: g@os:eos
`;
const FLEET = {
  "edge1.ams": { os: "EOS", roles: ["pe", "rr"], site: { name: "ams", rack: 4 }, ipv4: ["10.0.1.5"] },
  "edge2.lon": { os: "junos", distro: "Debian GNU", roles: ["pe"], url: "http://a:80", ipv4: ["10.0.2.5"] },
  core1: overlay(
    { os: "ios", spare: true, disks: [{ kind: "ssd" }], pairs: [["a", 1]] },
    objectOf([{ key: "ver", value: 2.0, float: true }]),
  ),
};
const subject = (id) => ({ id, grains: async () => FLEET[id], pillar: async () => ({ proxy: FLEET[id] }) });

async function chosen(config, target, kind) {
  const matcher = compileTarget(config, target, kind);
  const answers = await Promise.all(Object.keys(FLEET).map((id) => matcher.matches(subject(id))));
  return Object.keys(FLEET)
    .filter((_, index) => answers[index])
    .join(" ");
}

test.each([
  ["fe80::/64", "fe80::1%eth0", true],
  ["fe80::1%eth0", "fe80::1", true],
  ["10.0.0.0/0.0.0.255", "10.0.0.5", true],
  ["10.0.0.0/8", "10.0.0.5/32", false],
  ["::/0", "10.0.0.5", false],
])("whether the subnet %s has %s is %s", (pattern, address, expected) => {
  expect(readSubnet(pattern).holds(address)).toBe(expected);
});

test.each([
  ["glob", "edge*", "edge1.ams edge2.lon"],
  ["glob", "edge", ""],
  ["glob", "edge[!1].???", "edge2.lon"],
  ["list", "core1, edge1.ams", "edge1.ams core1"],
  ["pcre", "edge\\d", "edge1.ams edge2.lon"],
  ["pcre", "ams", ""],
  ["pcre", "x|ams", ""],
  ["pcre", "(?i)(?P<kind>CORE)1\\Z", "core1"],
  ["grain", "os:e*", "edge1.ams"],
  ["grain", "roles:rr", "edge1.ams"],
  ["grain", "site:rack", "edge1.ams"],
  ["grain", "site:rack:4", "edge1.ams"],
  ["grain", "url:http://a:*", "edge2.lon"],
  ["grain", "spare:True", "core1"],
  ["grain", "disks:kind:ssd", "core1"],
  ["grain", "constructor:*", ""],
  ["grain_pcre", "os:(?:jun|i)os", "edge2.lon core1"],
  ["pillar", "proxy:os:junos", "edge2.lon"],
  ["pillar_pcre", "proxy:os:.os", "edge1.ams core1"],
  ["ipcidr", "10.0.2.0/24", "edge2.lon"],
  ["compound", "core1 or edge* and G@os:junos", "edge2.lon core1"],
  ["compound", "( core1 or edge* ) and G@os:junos", "edge2.lon"],
  ["compound", "edge* not L@edge1.ams", "edge2.lon"],
  ["compound", "not edge* and not E@x", "core1"],
  ["compound", "E@(core|edge1)", "edge1.ams core1"],
  ["nodegroup", "nested", "edge1.ams"],
  ["compound", "not N@commas", "edge1.ams"],
  ["nodegroup", "spaces", "edge2.lon core1"],
  ["nodegroup", "pattern", "edge1.ams core1"],
  ["nodegroup", "words", "edge1.ams core1"],
  ["nodegroup", "either", "edge1.ams core1"],
  ["grain_pcre", "os:\\D{5}", "edge2.lon"],
  ["compound", "edge* and not G%@os%eos", "edge2.lon"],
  ["compound", "J,@proxy,url,http://a:\\d+", "edge2.lon"],
  ["compound", "M@core1 or admin@host", "core1"],
  ["nodegroup", "delimited", "edge1.ams"],
  ["nodegroup", "spaced", "edge2.lon core1"],
  ["list", "core1 edge1.ams", "edge1.ams core1"],
  ["grain", "ver:2.0", "core1"],
  ["pillar_exact", "proxy:os:eos", "edge1.ams"],
  ["pillar_exact", "proxy:os:e*", ""],
  ["pcre", "[]c]ore", "core1"],
  ["pcre", "[c[]ore", "core1"],
])("%s %s", async (kind, target, expected) => {
  expect(await chosen((await load({ master: MASTER })).config, target, kind)).toBe(expected);
});

test.each([
  ["compound", "(a or b)", /parenthesis touches/],
  ["compound", "a b", /"b" stands where "and" or "or"/],
  ["compound", "a and", /ends where a term/],
  ["compound", "( a", /not closed/],
  ["compound", "R@%cluster", /R@ is not supported/],
  ["compound", `${"not ".repeat(5000)}a`, /limit of 50 levels/],
  ["pcre", "edge(", /not a regular expression/],
  ["grain_pcre", "os:(", /not a regular expression/],
  ["grain", "os", /key:value/],
  ["ipcidr", "10.0.0.0/33", /not an address/],
  ...["g@os:eos", "G@", "L%@a", "E%@a", "G%%@os%%eos", "grain@os", "!G@os:eos", "@os:eos"].map((term) => [
    "compound",
    `not ${term}`,
    /looks like a matcher/,
  ]),
  ["nodegroup", "mistyped", /looks like a matcher/],
  ["compound", "not G%@os:eos", /key%value/],
  ["compound", "not (G@os:eos )", /parenthesis touches/],
  ["compound", "T@vm", /T@ is not supported/],
  ["ipcidr", "10.0.1.5/24", /host bits/],
  ["ipcidr", "2001:db8::1/64", /host bits/],
  ["ipcidr", "10.0.0.0/255.0.255.0", /not an address/],
  ["nodegroup", "edgs", /Did you mean "edges"/],
  ["nodegroup", "loop", /loop -> loop/],
  ["grian", "a", /Did you mean "grain"/],
])("a malformed %s target is refused (%#)", async (kind, target, message) => {
  const { config } = await load({ master: MASTER });
  expect(() => compileTarget(config, target, kind)).toThrow(message);
});

test("a delimiter is for a grain or pillar target alone", async () => {
  const { config } = await load({});
  expect(await compileTarget(config, "url::http://a:80", "grain", "::").matches(subject("edge2.lon"))).toBe(
    true,
  );
  expect(() => compileTarget(config, "G@os%eos", "compound", "%")).toThrow("G%@os%eos");
});

test("facts are not asked for when the id decides", async () => {
  const { config } = await load({});
  const never = () => Promise.reject(new Error("asked"));
  const stranger = { id: "db1", grains: never, pillar: never };
  expect(compileTarget(config, "G@os:eos and edge*", "compound").matches(stranger)).toBe(false);
  expect(compileTarget(config, "I@a:b or db*", "compound").matches(stranger)).toBe(true);
});

test("any text is either a target or a ConfigError", async () => {
  const { config } = await load({ master: MASTER });
  const pieces = fc.constantFrom(
    ..."()[]*?!:@\\,-$^{}|/ ",
    " and ",
    " or ",
    " not ",
    "G@",
    "P@",
    "E@",
    "N@",
    "S@",
    "J@",
    "os",
    "(?i)",
    "__proto__",
  );
  const kinds = fc.constantFrom(
    "compound",
    "glob",
    "pcre",
    "grain",
    "grain_pcre",
    "nodegroup",
    "ipcidr",
    "list",
  );
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: pieces, maxLength: 12 }), kinds, (target, kind) =>
      chosen(config, target, kind).then(() => true, isConfigError),
    ),
    { seed: 5, numRuns: 3000 },
  );
});

test("arguments keep an unquoted MAC address, and lines after KEY=", () => {
  expect(parseArguments(["52:54:00:12:34:56", "text=a: 1\nb: 2"])).toEqual({
    positional: ["52:54:00:12:34:56"],
    named: { text: "a: 1\nb: 2" },
  });
});

const salt = pythonTool("salt3006");
describeWith([salt], "beside Salt 3006", () => {
  const ask = (script, input) =>
    JSON.parse(
      execFileSync(
        salt.path,
        ["-W", "ignore", "-c", `import json, sys\ngiven = json.load(sys.stdin)\n${script}`],
        { input: JSON.stringify(input), encoding: "utf8" },
      ),
    );

  test("random compound targets choose the same ids", async () => {
    const { config } = await load({});
    const { expression } = fc.letrec((tie) => ({
      leaf: fc.constantFrom(
        "edge*",
        "*1*",
        "[ce]???[2-9]*",
        "L@core1,x",
        "E@.*lon",
        "G@os:*os",
        "G@roles:pe",
        "G@site:name",
        "G@site:*:ams",
        "G@*:ios",
        "P@os:j|e",
        "I@proxy:site:rack:4",
        "I@proxy:*:rr",
        "J@proxy:url:.*:80",
        ...[
          "G%@os%eos",
          "G@@site@rack@4",
          "G|@url|http://a:80",
          "G%@site%name:ams",
          "G%@*%ios",
          "P,@os,j|e",
          "I/@proxy/roles/0/pe",
          "J;@proxy;site;name;a",
        ],
        ...[
          "G@ver:2.0",
          "G@ver:2",
          "G@disks:*ssd*",
          "G@disks:0:kind:ssd",
          "G@pairs:a",
          "G@pairs:*a*",
          "G@roles:-1:rr",
          "G@spare:true",
          "I@*:*:ssd",
        ],
        ...["S@10.0.1.5", "S@10.0.2.0/255.255.255.0", "S@10.0.0.0/0.0.1.255", "S@2001:db8::/32"],
      ),
      term: fc
        .tuple(
          fc.constantFrom("", "not "),
          fc.oneof(
            { maxDepth: 3 },
            tie("leaf"),
            tie("expression").map((inner) => `( ${inner} )`),
          ),
        )
        .map((parts) => parts.join("")),
      expression: fc
        .tuple(tie("term"), fc.array(fc.tuple(fc.constantFrom("and", "or"), tie("term")), { maxLength: 2 }))
        .map((parts) => parts.flat(2).join(" ")),
    }));
    const targets = fc.sample(expression, { seed: 5, numRuns: 600 });
    const theirs = ask(
      `import importlib, salt.matchers.compound_match as compound
names = ["glob", "list", "pcre", "grain", "grain_pcre", "pillar", "pillar_pcre", "ipcidr"]
given["fleet"]["core1"]["ver"] = 2.0
compound.__context__ = {"matchers": {n + "_match.match": importlib.import_module(f"salt.matchers.{n}_match").match for n in names}}
def opts(id): return {"id": id, "grains": given["fleet"][id], "pillar": {"proxy": given["fleet"][id]}}
print(json.dumps([" ".join(id for id in given["fleet"] if compound.match(t, opts(id))) for t in given["targets"]]))`,
      { targets, fleet: FLEET },
    );
    const ours = await Promise.all(targets.map((target) => chosen(config, target, "compound")));
    expect(targets.map((target, i) => [target, ours[i]])).toEqual(
      targets.map((target, i) => [target, theirs[i]]),
    );
  });

  test("arguments are read alike", () => {
    const words = [
      "web1",
      "10",
      "1.5",
      "007",
      "1_000",
      "True",
      "no",
      "None",
      "null",
      "~",
      "",
      " ",
      "---",
      "|",
      "!",
      "#a",
      "a #b",
      "'a #b'",
      "'a' #b",
      "a: b",
      "- a",
      "[a, 1]",
      "{a: {b: 2}}",
      "{a",
      "'10'",
      '"x"',
      "*",
      "*.x",
      "@a",
      "2024-01-02",
      "a==b",
      "1=2",
      "k=",
      "k=v=w",
      "k.j-l=[1]",
      "k={'a': True}",
      "k=None",
      "é=1",
      "12:30",
      "a\tb",
      "0x1F",
      "1e3",
      "%d",
      "a,b",
    ];
    const theirs = ask(
      "import salt.utils.args\nprint(json.dumps([salt.utils.args.parse_input([w], condition=False) for w in given]))",
      words,
    );
    expect(words.map((word) => [word, Object.values(parseArguments([word]))])).toEqual(
      words.map((word, i) => [word, theirs[i]]),
    );
  });
});
