import fc from "fast-check";
import { expect, test } from "vitest";
import * as kit from "../src/kit/index.ts";

const RUNS = { seed: 14, numRuns: 200 };
const DAMAGED = "spindrift/damaged";
/** The strictest of the providers' rules. */
const LABEL = /^[a-z\d]([a-z\d_-]{0,61}[a-z\d])?$/;

const unit = fc.constantFrom(..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _.:/=-");
const marks = fc.oneof(
  fc.string({ unit, minLength: 1, maxLength: 256, size: "max" }),
  fc.string({ unit, minLength: 256, maxLength: 256 }),
  fc.string({ unit, maxLength: 40 }).map((stack) => `spindrift/1 name=web1 stack=${stack} protect=1`),
);
const ownLabels = fc.dictionary(fc.constantFrom("role", "spindrift-team", "spindrifter", "1"), fc.string());
const ownText = fc
  .array(fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("", "[spindrift]", "mark=mine\r")))
  .map((lines) => lines.join("\n").trimEnd());

/** Cuts up to `length` characters out of the text, and puts `put` in their place. */
const damage = fc
  .record({ at: fc.nat(), length: fc.integer({ min: 1, max: 300 }), put: fc.string({ unit, maxLength: 1 }) })
  .map(({ at, length, put }) => (text) => {
    const start = at % text.length;
    return text.slice(0, start) + put + text.slice(start + length);
  });

test("a mark survives in valid labels beside the user's own, and leaves nothing of an earlier one", () => {
  const survives = fc.property(ownLabels, marks, marks, (own, earlier, mark) => {
    const ours = kit.withMarkLabels({}, mark);
    const labels = kit.withMarkLabels(kit.withMarkLabels(own, earlier), mark);
    expect(kit.markInLabels(own)).toBeUndefined();
    expect(kit.markInLabels(labels)).toBe(mark);
    expect(labels).toEqual({ ...own, ...ours });
    expect(kit.withoutMarkLabels(labels)).toEqual(own);
    expect(Object.keys(ours).length).toBeLessThanOrEqual(9);
    expect(
      Object.entries(ours)
        .flat()
        .filter((part) => !LABEL.test(part)),
    ).toEqual([]);
  });
  fc.assert(survives, RUNS);
});

test("people can select by a stack whose name fits in a label", () => {
  expect(kit.withMarkLabels({}, "spindrift/1 stack=shop protect=1")["spindrift-stack"]).toBe("shop");
  expect(kit.withMarkLabels({}, "spindrift/1 stack=Shop.2")).not.toHaveProperty("spindrift-stack");
});

test("a mark that has lost some of its labels is damaged, and never absent", () => {
  const lost = fc.property(marks, fc.gen(), (mark, draw) => {
    const labels = Object.entries(kit.withMarkLabels({}, mark)).filter(
      ([name]) => name !== "spindrift-stack",
    );
    const left = draw(fc.subarray, labels, { minLength: 1, maxLength: labels.length - 1 });
    expect(kit.markInLabels(Object.fromEntries(left))).toBe(DAMAGED);
  });
  fc.assert(lost, RUNS);
});

test("a mark with an altered label never reads as another mark", () => {
  const altered = fc.property(marks, damage, (mark, spoil) => {
    const labels = kit.withMarkLabels({}, mark);
    for (const [name, value] of Object.entries(labels))
      expect([mark, DAMAGED]).toContain(kit.markInLabels({ ...labels, [name]: spoil(value) }));
  });
  fc.assert(altered, RUNS);
});

test("a mark survives in notes, after the user's text and before more of it", () => {
  const survives = fc.property(ownText, ownText, marks, marks, (text, added, earlier, mark) => {
    const notes = kit.withMarkNote(kit.withMarkNote(text, earlier), mark);
    expect(kit.markInNotes(text)).toBeUndefined();
    expect(kit.splitNotes(notes)).toMatchObject({ text, lines: { length: 1 } });
    for (const stored of [notes, `${notes}\r\n${added}`]) expect(kit.markInNotes(stored)).toBe(mark);
  });
  fc.assert(survives, RUNS);
});

test("a mark in altered notes never reads as another mark", () => {
  const altered = fc.property(marks, damage, (mark, spoil) => {
    expect([mark, DAMAGED, undefined]).toContain(kit.markInNotes(spoil(kit.withMarkNote("", mark))));
  });
  fc.assert(altered, RUNS);
});

test("a line that was cut short or joined to another, or is of a later version, is damaged", () => {
  const notes = kit.withMarkNote("Mine", "spindrift/1 name=web1 phase=done protect=1");
  const spoiled = [notes.slice(0, -11), notes.replaceAll("\n", " "), notes.replace("-v1", "-v2")];
  for (const one of [...spoiled, notes.replace("[", "")]) expect(kit.markInNotes(one)).toBe(DAMAGED);
});

test("a mark is written unless it is there, and never over someone else's", () => {
  const request = { machine: { name: "web1", id: "1", mark: "old" }, mark: "new" };
  expect([kit.needsMark("old", request), kit.needsMark("new", request)]).toEqual([true, false]);
  for (const stored of ["other", undefined])
    expect(() => kit.needsMark(stored, request)).toThrow(expect.objectContaining({ kind: "conflict" }));
});
