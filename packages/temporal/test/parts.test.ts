import fc from "fast-check";
import { expect, test } from "vitest";
import { cutIntoParts, partsAtOnce } from "../src/workflows/parts.ts";

test("parts hold every turn once, within their size, and none before what it waits for", () => {
  const task = fc.record({
    site: fc.constantFrom("a", "b", "c"),
    back: fc.array(fc.nat(), { maxLength: 2 }),
    idle: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(task, { maxLength: 700, size: "max" }), (drawn) => {
      const tasks = drawn
        .map(({ site, back, idle }, index) => ({
          key: String(index),
          site,
          wave: index > 400 ? 1 : 0,
          idle: idle ? "ok" : undefined,
          after: index > 0 ? back.map((pick) => String(pick % index)) : [],
        }))
        .reverse();
      const parts = cutIntoParts({ header: { kind: "call" }, tasks }).flat();
      expect(
        parts
          .flat()
          .map(({ key }) => key)
          .sort(),
      ).toEqual(tasks.map(({ key }) => key).sort());
      const seen = new Set();
      for (const part of parts) {
        for (const { key } of part) seen.add(key);
        expect(part.filter(({ idle }) => !idle).length).toBeLessThanOrEqual(100);
        expect(new Set(part.map(({ wave }) => wave)).size).toBe(1);
        expect(part.flatMap(({ after }) => after).filter((key) => !seen.has(key))).toEqual([]);
      }
    }),
    { seed: 9, numRuns: 30 },
  );
});

test.each([
  ["call", {}, 20],
  ["call", { window: 250 }, 2],
  ["call", { window: 5 }, 1],
  ["call", { maxFailures: 3 }, 1],
  ["apply", {}, 1],
])("a %s at the pace %j runs %i parts at once", (kind, pace, expected) => {
  expect(partsAtOnce({ header: { kind }, pace })).toBe(expected);
});
