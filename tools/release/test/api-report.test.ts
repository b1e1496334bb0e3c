import { scratch } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { reportOf, staleReports, writeReports } from "../src/api-report.ts";

const BEFORE =
  "interface Options { a: string }\ndeclare function open(options: Options): void;\nexport { open, type Options };";

function staleAfter(declarations, specifier = "@spindrift/core") {
  const folder = scratch();
  writeReports(folder, new Map([reportOf("@spindrift/core", BEFORE)]));
  return staleReports(folder, new Map([reportOf(specifier, declarations)]));
}

test("comments and order are no change", () => {
  const moved =
    "/** Opens. */\ndeclare function open(options: Options): void;\ninterface Options {\n/** A. */\na: string }\nexport { type Options, open };";
  expect(staleAfter(moved)).toEqual([]);
});

test.each([
  ["a member's type", BEFORE.replace("a: string", "a: number")],
  ["an export", BEFORE.replace(", type Options", "")],
  ["a parameter", BEFORE.replace("options: Options", "options?: Options")],
])("changing %s is noticed", (_, after) => {
  expect(staleAfter(after)).toEqual(["core.md"]);
});

test("a new entry and a removed one are both noticed", () => {
  expect(staleAfter(BEFORE, "@spindrift/testkit/memory")).toEqual(["core.md", "testkit-memory.md"]);
});
