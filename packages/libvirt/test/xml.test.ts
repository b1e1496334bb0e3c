import fc from "fast-check";
import { expect, test } from "vitest";
import {
  element,
  ensure,
  findAll,
  parseXml,
  remove,
  serializeXml,
  setAttributes,
  setText,
  valueAt,
} from "../src/api/xml.ts";

test("what is not edited is written back", () => {
  const xml = `<domain xmlns:q="urn:q" type="kvm">\n <!-- why --><?app x?><q:arg value="a&amp;b"/>\n <vcpu>1</vcpu></domain>`;
  const tree = parseXml(xml);
  setText(ensure(tree, "vcpu"), 2);
  expect(serializeXml(tree)).toBe(xml.replace(">1<", ">2<"));
});

test("any text stays text, in content and in attributes", () => {
  const pieces = fc.constantFrom(
    "<",
    ">",
    "&",
    '"',
    "'",
    "\r",
    "\n",
    "\t",
    " ",
    "]]>",
    "&amp;",
    "</a>",
    "é",
    "😀",
    "x",
  );
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (text) => {
      const tree = parseXml(serializeXml(element("a", { b: text }, element("c", {}, text))));
      expect([valueAt(tree, "@b"), valueAt(tree, "c")]).toEqual([text, text]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("elements are found, made and removed by path", () => {
  const tree = parseXml('<a><b><c n="1"/><d/></b><b><c n="2"><![CDATA[<x>]]></c></b></a>');
  expect(findAll(tree, "b/*").map(({ name }) => name)).toEqual(["c", "d", "c"]);
  remove(tree, "b/c", ({ attributes }) => attributes.n === "1");
  expect([valueAt(tree, "b/c/@n"), valueAt(tree, "b/c"), valueAt(tree, "b/e")]).toEqual([
    "2",
    "<x>",
    undefined,
  ]);
  setAttributes(ensure(tree, "b/e/f"), { on: 0, off: null });
  expect(serializeXml(tree)).toBe('<a><b><d/><e><f on="0"/></e></b><b><c n="2">&lt;x&gt;</c></b></a>');
});

test.each([
  ["<a><b></a>", "malformed at 1:"],
  ["<a>", "malformed"],
  ["", "root element"],
  ['<!DOCTYPE a [<!ENTITY b "c">]><a/>', "DOCTYPE"],
  ["<a>".repeat(101) + "</a>".repeat(101), "more than 100 deep"],
])("document %# is refused", (xml, message) => {
  expect(() => parseXml(xml)).toThrow(message);
});

test("what XML cannot say is refused", () => {
  expect(() => serializeXml(element("a", {}, "\u0001"))).toThrow("cannot hold the character");
  expect(() => serializeXml(element("a", { "b c": "d" }))).toThrow("cannot be a name");
});
