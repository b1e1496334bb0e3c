import fc from "fast-check";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { parseXml } from "../src/api/xml.ts";

const SEEDED = { seed: 1, numRuns: 500 };

/** The same form, by way of a parser that follows the whole standard. */
function bySaxes(document: string) {
  const open = [{ text: "", children: new Map() }];
  const asObject = (children) =>
    Object.fromEntries([...children].map(([name, all]) => [name, all.length > 1 ? all : all[0]]));
  const addText = (text) => {
    open.at(-1).text += text;
  };
  const parser = new SaxesParser();
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("opentag", () => open.push({ text: "", children: new Map() }));
  parser.on("closetag", ({ name }) => {
    const { text, children } = open.pop();
    const siblings = open.at(-1).children;
    siblings.set(name, [
      ...(siblings.get(name) ?? []),
      children.size > 0 ? asObject(children) : text || null,
    ]);
  });
  parser.write(document).close();
  return asObject(open[0].children);
}

const content = fc.constantFrom(
  ...[
    "x",
    " ",
    "\n  ",
    "\r\n",
    "\r",
    "é😀",
    ">",
    "/",
    '"',
    "&amp;lt;",
    "&lt;&gt;&quot;&apos;",
    "&#13;&#x1F600;",
  ],
  ...["<![CDATA[<a>&amp;\r\n]]>", "<!-- <a> -->", "<?note <a> ?>"],
);
const { element } = fc.letrec((tie) => ({
  element: fc
    .tuple(
      fc.constantFrom("a", "ab", "item", "x:y", "__proto__"),
      fc.constantFrom("", " ", ' xmlns="http://ec2.amazonaws.com/doc/"', ` b='>' c="/>'"`),
      fc.array(fc.oneof({ maxDepth: 4 }, content, tie("element")), { maxLength: 5 }),
      fc.constantFrom("", " "),
    )
    .map(([name, attributes, inside, space]) =>
      inside.length > 0
        ? `<${name}${attributes}>${inside.join("")}</${name}${space}>`
        : `<${name}${attributes}/>`,
    ),
}));
const documents = fc
  .tuple(fc.constantFrom("", '<?xml version="1.0" encoding="UTF-8"?>\n'), element)
  .map((parts) => parts.join(""));

test("XML takes Salt's form, whatever its elements are called", () => {
  const { r } = parseXml(
    "<r>\n <a/><one><item>x &amp; y</item></one><two><item>1</item><item>2</item></two><__proto__>p</__proto__></r>",
  );
  expect(JSON.stringify(r)).toBe(
    '{"a":null,"one":{"item":"x & y"},"two":{"item":["1","2"]},"__proto__":"p"}',
  );
  expect(JSON.stringify(parseXml("<r><constructor/><constructor>1</constructor><constructor/></r>"))).toBe(
    '{"r":{"constructor":[null,"1",null]}}',
  );
  expect(() => parseXml("<a>".repeat(100) + "</a>".repeat(100))).toThrow(/nested/);
});

test("agrees with saxes", () => {
  fc.assert(
    fc.property(documents, fc.constantFrom("", "\n", "<!-- end -->\n"), (document, tail) => {
      expect(JSON.stringify(parseXml(document + tail))).toBe(JSON.stringify(bySaxes(document + tail)));
    }),
    SEEDED,
  );
});

test("refuses a document that is cut short anywhere", () => {
  fc.assert(
    fc.property(documents, (document) => {
      for (let length = 0; length < document.length; length++)
        expect(() => parseXml(document.slice(0, length))).toThrow();
    }),
    { ...SEEDED, numRuns: 30 },
  );
});

test("a damaged document gives an error of ours, or what saxes gives", () => {
  const splice = fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom("", ..."<>/&;!?\"' a"));
  fc.assert(
    fc.property(documents, splice, (document, [place, removed, added]) => {
      const characters = [...document];
      const damaged = characters.toSpliced(place % characters.length, removed, added).join("");
      const [ours, theirs] = [parseXml, bySaxes].map((parse) => {
        try {
          return JSON.stringify(parse(damaged));
        } catch (error) {
          return error;
        }
      });
      if (typeof ours !== "string") expect(ours.name).toBe("Error");
      else if (typeof theirs === "string") expect(ours).toBe(theirs);
    }),
    { ...SEEDED, numRuns: 5000 },
  );
});

test.each([
  "<a></b>",
  "<a></ab>",
  "<ab></a>",
  "</>",
  "<a/><a/>",
  "<a/>x",
  "x<a/>",
  "<a>&nbsp;</a>",
  "<a>b & c</a>",
  "<a>&#x110000;</a>",
  '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
])("refuses %s", (document) => {
  expect(() => parseXml(document)).toThrow();
});
