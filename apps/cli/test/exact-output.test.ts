import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { render } from "../src/output/salt/outputters.ts";
import { createTerminal } from "../src/output/terminal.ts";
import { listingProject } from "./everyday-support.ts";

const PIECES = [
  ..."007 2.0 # ' \" \\ é 😀 : - ... ******** a".split(" "),
  ..." \n\n\r\t\x03\x1b\x7f\x85\x9b\u202e",
];
const awkward = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(""));
/** What a terminal would obey. */
const CONTROL = /[^\P{Cc}\n\t]/u;

function printed(out, ...documents) {
  let text = "";
  const stdout = { write: (more) => (text += more) };
  const terminal = createTerminal({ out, logLevel: "warning" } as never, { stdout, stderr: stdout });
  for (const document of documents) terminal.result(document);
  return text;
}

test("JSON and YAML give back any text, and cannot drive a terminal", () => {
  const style = { paint: (_, text) => text, indent: undefined };
  fc.assert(
    fc.property(awkward, awkward, (key, text) => {
      const [first, second] = [{ a: { [key]: text } }, { b: text }];
      const both = { ...first, ...second };
      const json = [printed("json", both), render("json", both, style)];
      // A call prints each target's YAML as it arrives.
      const yaml = [printed("yaml", first, second), render("yaml", both, style)];
      expect([...json.map((each) => JSON.parse(each)), ...yaml.map((each) => load(each))]).toEqual(
        Array(4).fill(both),
      );
      expect([...json, ...yaml, printed("nested", both)].join()).not.toMatch(CONTROL);
    }),
    { seed: 13, numRuns: 1000 },
  );
});

test("plain text keeps its control characters in a file, and only there", () => {
  const text = (toFile) =>
    render("newline_values_only", { r1: "banner \x03hi\x03\r\nend" }, { paint: String, indent: 0, toFile });
  expect([text(true), text(false)]).toEqual(["banner \x03hi\x03\r\nend", "banner \\x03hi\\x03\nend"]);
});

test("a machine's name cannot pass for another line or another machine", async () => {
  const { run } = listingProject(
    ["web\ndb1\u202e", "twin (3)", "twin", "twin"].map((name, at) => ({ name, id: `${at}` })),
  );
  const [names, query] = await Promise.all([run("ls", "--columns", "name"), run("cloud", "-Q")]);
  expect(names.stdout).toContain("\nweb\\x0adb1\\u202e\n");
  expect(query.stdout).toContain(" web\\x0adb1\\u202e:\n");
  expect(query.stdout.match(/^ {8}twin.*:$/gm)).toHaveLength(3);
});

test("a name that holds a password is whole in a file", async () => {
  const { run, directory } = listingProject([{ name: "debian-web", details: { name: "debian-web" } }], {
    provider: { ssh_password: "debian" },
  });
  await run("cloud", "-F", "--out", "json", "--out-file", "out.json");
  const { here } = JSON.parse(readFileSync(join(directory, "out.json"), "utf8"));
  expect(here.fixed["debian-web"].name).toBe("debian-web");
});

test.each([
  ["-a show_instance web size=1 size=2", "size is given twice"],
  ["-d -a stop web", "ask for different things"],
  ["-a show_instance web -p elsewhere", "no such machine"],
  ["-a show_instance web resource_id=vol-1", 'no argument "resource_id"'],
])("cloud %s ignores no argument", async (words, complaint) => {
  const { run } = listingProject([{ name: "web" }], {
    files: {
      "cloud.providers.d/far.conf": "far: {driver: empty}",
      "cloud.profiles": "elsewhere: {provider: far}",
      cloud: "drivers: {fixed: ./fixed.mjs, empty: ./empty.mjs}",
      "empty.mjs":
        'import fixed from "./fixed.mjs"; export default { ...fixed, name: "empty", machines: undefined };',
    },
  });
  const { code, stderr } = await run("cloud", "-y", ...words.split(" "));
  expect([code === 0, stderr]).toEqual([false, expect.stringContaining(complaint)]);
});
