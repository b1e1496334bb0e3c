import { execFileSync } from "node:child_process";
import { arrayOf, objectOf } from "@spindrift/core";
import { describeWith } from "@spindrift/lab/needs";
import { saltTool } from "@spindrift/lab/salt";
import fc from "fast-check";
import { expect, test } from "vitest";
import { render } from "../src/output/salt/outputters.ts";

const plain = (_, text) => text;

const RESULT = {
  lab: {
    proxmox: {
      web2: { id: "101", cores: 2, load: 0.25, up: true, note: null, ips: [], tags: {}, state: "on" },
      web1: {
        disks: [{ size: "8G", name: "scsi0" }, ["a", "b"]],
        ips: ["192.0.2.1", "192.0.2.2"],
        by: "it's é\\",
      },
    },
  },
  "Not Found": ["ghost", "0755"],
  Error: "one line",
};
const ROWS = {
  disks: [
    { disk_size: "8G", name: "scsi0" },
    { disk_size: "100G", name: "sata1" },
  ],
  ips: ["a"],
};

const CASES = [
  ...["nested", "json", "yaml", "txt", "raw", "pprint", "quiet", "newline_values_only"].map((name) => [
    name,
    RESULT,
  ]),
  ["nested", { text: "two\nlines", empty: "", list: ["two\nlines"] }],
  ["nested", {}],
  ["yaml", {}],
  ["table", ROWS],
  ["json", RESULT, -1],
  ["json", RESULT, 0],
  ["json", RESULT, 12],
  ["pprint", RESULT, 4],
  ["yaml", { a: { b: 1 } }, 4],
  ["yaml", { y: { 1: "two\nlines\n", "08": -1.5 } }],
];

const SALT_OUTPUT = `
import json, sys, salt.config, salt.output
def show(name, data, indent=None):
    opts = {**salt.config.DEFAULT_MASTER_OPTS, "extension_modules": "", "color": False}
    opts |= {} if indent is None else {"output_indent": indent}
    return salt.output.try_printout(data, name, opts)
json.dump([show(*case) for case in json.load(sys.stdin)], sys.stdout)
`;

/** Pieces of what YAML may take for a number, a date or its own syntax. */
const PIECES = [
  ..."0 1 7 8 59 60 02 0x 0b 0o a e E _ . : - + y n No on ~ null .inf = << --- ... # ? , [ ' \" \\ é".split(
    " ",
  ),
  ...[" ", "\n", "\t", "2026-13-45", "T10:00:00", "Z"],
];
const TEXTS = [
  ...["02:00:00:04:42:19", "52:54:00:12:34:56", "012345678901", "012345670123", "1e3", "y"],
  ...fc.sample(
    fc.array(fc.constantFrom(...PIECES), { maxLength: 4 }).map((pieces) => pieces.join("")),
    { seed: 4, numRuns: 5000 },
  ),
];

const python = saltTool("3006", "python");

function expectSaltsText(cases) {
  const theirs = JSON.parse(
    execFileSync(python.path, ["-c", SALT_OUTPUT], { input: JSON.stringify(cases) }).toString(),
  );
  for (const [index, [name, result, indent]] of cases.entries()) {
    expect.soft(render(name, result, { paint: plain, indent }), `${name} ${indent}`).toBe(theirs[index]);
  }
}

describeWith([python], "Salt's outputters", () => {
  test("print the same text as ours", () => expectSaltsText(CASES));
  test("print floats and number keys as ours do", () => {
    const two = { key: 0, value: 2, float: true };
    const vlans = objectOf([10, 9].map((key) => ({ ...two, key })));
    const result = objectOf([
      { key: "list", value: arrayOf([two]) },
      { ...two, key: "version" },
      { key: "vlans", value: vlans },
    ]);
    const names = ["nested", "json", "yaml", "txt", "raw", "pprint", "newline_values_only"];
    const data = '{"list": [2.0], "version": 2.0, "vlans": {10: 2.0, 9: 2.0}}';
    const script = SALT_OUTPUT.replace("show(*case)", `show(case, ${data})`);
    const theirs = execFileSync(python.path, ["-c", script], { input: JSON.stringify(names) });
    expect(names.map((name) => render(name, result, { paint: plain, indent: undefined }))).toEqual(
      JSON.parse(theirs.toString()),
    );
  });
  test("quote the same text in YAML", () => expectSaltsText([["yaml", { texts: TEXTS }]]));
});

test("table shows the values that Salt's leaves out", () => {
  expect(render("table", { web: { id: "7" } }, { paint: plain, indent: undefined })).toBe(
    "web:\n----------\n    id:\n    ----------\n        7",
  );
});
