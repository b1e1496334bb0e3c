import { execFileSync } from "node:child_process";
import type { Json } from "@spindrift/core";
import { describeWith, pythonTool } from "@spindrift/lab/needs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dumpYaml, parseYaml } from "../src/index.ts";

const SCALARS: [string, Json][] = [
  ["yes", true],
  ["Off", false],
  ["oN", "oN"],
  ["y", "y"],
  ["N", "N"],
  ["~", null],
  ["", null],
  ["None", "None"],
  ["0644", 644],
  ["00", 0],
  ["-010", -8],
  ["089", "089"],
  ["0o17", "0o17"],
  ["0x1F", 31],
  ["0b101", 5],
  ["1_000", 1000],
  ["+7", 7],
  ["12:30:00", 45000],
  ["52:54:00:12:34:56", 41135085296],
  ["00:01:02:03:04:05", "00:01:02:03:04:05"],
  ["443:8443", "443:8443"],
  ["2024-01-31", "2024-01-31"],
  ["3006.10", 3006.1],
  [".25", 0.25],
  ["1.0e+3", 1000],
  ["1e3", "1e3"],
  ["'yes'", "yes"],
  ["!!str 12", "12"],
];

const DOCUMENTS: [string, Json][] = [
  ["on: 1", { true: 1 }],
  [
    "a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}",
    { a: { x: 1, y: 1 }, b: { x: 2, z: 2 }, c: { x: 1, y: 3, z: 2 } },
  ],
  ["a: [\n  x, # it's\n  'y]'\n]\nb: 1", { a: ["x", "y]"], b: 1 }],
  [
    "p:\n  - a: {\n  x: 1\n  }\n    t: |\n      [\n      x\n    q: 'it''s\n  on'",
    { p: [{ a: { x: 1 }, t: "[\nx\n", q: "it's on" }] },
  ],
  ["# nothing\n", null],
];

const json = fc
  .jsonValue({ maxDepth: 3, stringUnit: "grapheme" })
  .map((value): Json => JSON.parse(JSON.stringify(value)));
const numberLike = fc.string({ unit: fc.constantFrom(..."0011589:._+-exb"), minLength: 1, maxLength: 7 });
const awkward = fc.oneof(
  json,
  numberLike,
  fc.constantFrom("<<", "=", "a\nb", " a", ...SCALARS.map(([text]) => text)),
);

describe("reading", () => {
  test.each(SCALARS)("%j is %j", (text, value) => expect(parseYaml(`k: ${text}`)).toEqual({ k: value }));
  test.each(DOCUMENTS)("%j", (text, value) => expect(parseYaml(text)).toEqual(value));

  test("a number that would lose digits stays text", () => {
    expect(parseYaml("[12345678901234567890, .inf]")).toEqual(["12345678901234567890", ".inf"]);
  });

  test("__proto__ is a key like any other", () => {
    const value = parseYaml("__proto__: {admin: true}");
    expect(JSON.stringify(value)).toBe('{"__proto__":{"admin":true}}');
    expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
  });

  const bomb = Array.from({ length: 9 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(10)}]`);
  const tower = Array.from({ length: 120 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}]`);
  test.each([
    ["a:\n\tpassword: hunter2", /^f:2:1: error: a tab/],
    ["password: hunter2\npassword: hunter2", /^f:2:1: .*"password" is repeated.* line 1/],
    ["a: 1\npassword: 'hunter2\nb: 2\n", /^f:2.*quote or bracket/],
    ["a: [hunter2\nb: 2\n", /^f:1.*quote or bracket/],
    ["password: *hunter2", /starts with \*/],
    ["password: !hunter2", /starts with !/],
    ["password: !hun!ter2^ x", /starts with !/],
    ["password: @hunter2", /reserved character/],
    ["password: hunter2: x", /colon and a space/],
    ["a:\n  password:hunter2\n  b: 1", /^f:2.*no space after the colon/],
    ["a:\n    b: 1\n  password: hunter2", /^f:3.*indentation/],
    ["a:\n\u00a0 password: hunter2", /^f:2.*no-break/],
    ["a: {{ hunter2 }}", /Jinja/],
    ["a: 1\n---\nb: 2", /^f:3.*second YAML document/],
    ["```yaml\na: 1\n```", /^f:1.*Markdown code fence/],
    ["a: &a [*a]", /no anchor/],
    [`${"[".repeat(5000)}`, /nested more than 100/],
    [["a0: &a0 x", ...bomb].join("\n"), /aliases expand/],
    [["a0: &a0 x", ...tower].join("\n"), /aliases expand/],
  ])("mistake %# names its cause and quotes no value", (text, cause) => {
    expect(() => parseYaml(text, "f")).toThrow(cause);
    expect(() => parseYaml(text, "f")).not.toThrow(/ter2/);
  });
});

test("what is dumped reads back the same", () => {
  fc.assert(
    fc.property(awkward, fc.boolean(), (value, flow) => {
      expect(parseYaml(dumpYaml({ value }, { flow }))).toEqual({ value });
    }),
    { seed: 1, numRuns: 300 },
  );
  expect(dumpYaml({ a: { b: [1] } }, { indent: 4 })).toBe("a:\n    b:\n        - 1\n");
  expect(dumpYaml({ a: [1, "no"] }, { flow: true })).toBe("{a: [1, 'no']}\n");
});

const python = pythonTool("salt3008");
const READ_WITH_SALT = `
import json, sys
from salt.utils.yamlloader import safe_load
def read(text):
    try:
        return [safe_load(text)]
    except Exception:
        return []
print(json.dumps([read(text) for text in json.load(sys.stdin)]))
`;

describeWith([python], "against Salt's own loader", () => {
  test("both read the same, and Salt reads what is dumped", () => {
    const written = [...SCALARS.map(([text]) => text), ...fc.sample(numberLike, { seed: 2, numRuns: 3000 })];
    const texts = [...written.map((text) => `k: ${text}`), ...DOCUMENTS.map(([text]) => text)];
    const values = fc.sample(awkward, { seed: 3, numRuns: 400 }).map((value) => ({ value }));
    const input = JSON.stringify([...texts, ...values.map((value) => dumpYaml(value))]);
    const output = execFileSync(python.path, ["-c", READ_WITH_SALT], { input, encoding: "utf8" });
    const bySalt: Json[][] = JSON.parse(output.replaceAll("-0.0}", "0}"));

    const readable = texts.flatMap((text, i) => bySalt[i]?.map((value) => ({ text, value })) ?? []);
    expect(readable.length).toBeGreaterThan(2500);
    expect(readable.map(({ text }) => ({ text, value: parseYaml(text) }))).toEqual(readable);
    expect(bySalt.slice(texts.length)).toEqual(values.map((value) => [value]));
  }, 60_000);
});
