import { execFileSync } from "node:child_process";
import { describeWith, pythonTool } from "@spindrift/lab/needs";
import { expect, test } from "vitest";
import { compileRegex } from "../src/python/index.ts";

/** A pattern, a text, and whether `re.match` matches. Null is a pattern that Python refuses. */
const cases: [string, string, boolean | null][] = [
  ["a$", "a\n", true],
  ["a$", "a\n\n", false],
  ["a\\Z", "a\n", false],
  ["a.b", "a\rb", true],
  ["a.b", "a\nb", false],
  ["(?s)a.b", "a\nb", true],
  ["(?m)a$", "a\nb", true],
  ["(?m)a$", "a\rb", false],
  ["(?m)a\r^b", "a\rb", false],
  ["(?m)a\\Z", "a\nb", false],
  ["(?m)a\n\\Ab", "a\nb", false],
  ["(?s:a.b)", "a\nb", true],
  ["(?s:(a).).", "a\nb", true],
  ["(?s:(a).).", "a\n\n", false],
  ["(?s)(?-s:.)", "\n", false],
  ["(?m:a$\n^)b", "a\nb", true],
  ["a\n(?m:\\A)b", "a\nb", false],
  ["(?i)(?P<x>a)(?P=x)", "aA", true],
  ["a{,2}b", "aab", true],
  ["a{,}b", "aab", true],
  ["[]a]", "]", true],
  ["[^]a]", "]", false],
  ["[a[]", "[", true],
  ["[(?P<]", "P", true],
  ["[{,2}]", "0", false],
  ["[.$^]", "$", true],
  ["\\[]", "[]", true],
  ["[]", "", null],
  ["[^]", "a", null],
  ["a|[]b", "a", null],
  ["a$?", "a", null],
  ["a\\Z*", "a", null],
];

test.each(cases)("%j on %j gives %j", (pattern, text, expected) => {
  const matches = () => compileRegex(pattern, { flag: "y" }).test(text);
  if (expected === null) expect(matches).toThrow(SyntaxError);
  else expect(matches()).toBe(expected);
});

const python = pythonTool("jinja");
const ORACLE = `
import json, re, sys
def match(pattern, text):
    try:
        return re.match(pattern, text) is not None
    except re.error:
        return None
json.dump([[pattern, text, match(pattern, text)] for pattern, text, _ in json.load(sys.stdin)], sys.stdout)
`;

describeWith([python], "Python's re", () => {
  test("gives the same answers", () => {
    const answers = execFileSync(python.path, ["-W", "ignore", "-c", ORACLE], {
      input: JSON.stringify(cases),
    });
    expect(JSON.parse(answers.toString())).toEqual(cases);
  });
});
