import fc from "fast-check";
import { expect, test } from "vitest";
import { schedule } from "../src/runtime/scheduler/schedule.ts";
import { withCanaries } from "../src/runtime/scheduler/waves.ts";
import { createWorld, failure, statuses } from "./world.ts";

function failing(world, ...names) {
  world.cloud.intercept(async (call, proceed) => {
    if (call.op === "create" && names.includes(call.name)) throw failure();
    return proceed();
  });
}

test("canaries go first with what they require, and one that fails holds back the rest", async () => {
  const world = createWorld({ map: "web: [{a: {requires: [b]}}, b, c]\nfar: [d]" });
  failing(world, "c");
  const { results } = await world.apply({}, { canary: 2 });
  expect(results.map(({ name, status, message }) => [name, status, message])).toEqual([
    ["a", "skipped", "the canary c did not succeed"],
    ["b", "done", undefined],
    ["c", "failed", expect.stringContaining("out of quota")],
    ["d", "skipped", "the canary c did not succeed"],
  ]);
});

test("a machine that needs nothing is no canary, and a prune can be one", async () => {
  const world = createWorld({ map: "web: [a, b, c]" });
  await world.apply({ stack: "shop" });
  world.write({ map: "web: [a]" });
  world.cloud.intercept(async (call, proceed) =>
    call.op === "delete" ? Promise.reject(failure()) : proceed(),
  );
  const { results } = await world.apply({ stack: "shop", prune: true }, { canary: 1 });
  expect(results.map(({ status }) => status)).toEqual(["unchanged", "failed", "skipped"]);
  expect(results[2].message).toBe("the canary b did not succeed");
});

test.each([
  [0, { a: "failed", b: "skipped", c: "skipped", d: "skipped" }],
  [1, { a: "failed", b: "done", c: "failed", d: "skipped" }],
  [2, { a: "failed", b: "done", c: "failed", d: "done" }],
])("maxFailures %i", async (maxFailures, expected) => {
  const world = createWorld({ map: "web: [a, b, c, d]" });
  failing(world, "a", "c");
  expect(statuses(await world.apply({}, { batch: "25%", maxFailures }))).toEqual(expected);
});

test("a bad limit is refused before anything is written", async () => {
  const world = createWorld();
  await expect(world.apply({}, { batch: "half" })).rejects.toThrow(/not a batch size/);
  await expect(world.apply({}, { canary: -1 })).rejects.toThrow(/canary cannot be -1/);
  expect(world.cloud.writes()).toEqual([]);
});

test("whatever the timing, each turn ends once, after what it needs, and within every limit", async () => {
  const drawn = fc.array(
    fc.record({
      lane: fc.constantFrom("x", "y"),
      ok: fc.boolean(),
      back: fc.array(fc.nat(), { maxLength: 2 }),
    }),
    { maxLength: 20 },
  );
  const small = fc.integer({ min: 1, max: 4 });
  const property = fc.asyncProperty(
    fc.scheduler(),
    drawn,
    small,
    small,
    async (timing, items, window, canary) => {
      const tasks = items.map(({ lane, ok, back }, index) => ({
        key: String(index),
        wave: 0,
        ok,
        lane: { id: lane, limit: 2 },
        after: index > 0 ? back.map((pick) => String(pick % index)) : [],
      }));
      const ended = new Map();
      const slots = new Set();
      const waved = withCanaries(tasks, canary);
      const tally = schedule(
        waved,
        { window },
        {
          async run({ key, after, lane, ok, wave }, { slot }) {
            const before = [
              ...after,
              ...waved.filter((other) => other.wave < wave).map((other) => other.key),
            ];
            expect(before.filter((other) => ended.get(other) !== true)).toEqual([]);
            expect(slot).toBeLessThan(2);
            expect(slots.has(lane.id + slot) || ended.has(key)).toBe(false);
            expect(slots.add(lane.id + slot).size).toBeLessThanOrEqual(window);
            await timing.schedule(Promise.resolve());
            slots.delete(lane.id + slot);
            ended.set(key, ok);
            return { ok };
          },
          skip: ({ key }) => ended.set(key, false),
          pause: async () => undefined,
          isStopped: () => false,
        },
      );
      const { unmet } = await timing.waitFor(tally);
      expect(ended.size).toBe(tasks.length);
      expect(new Set(unmet)).toEqual(new Set([...ended].filter(([, ok]) => !ok).map(([key]) => key)));
    },
  );
  await fc.assert(property, { seed: 9, numRuns: 200 });
});
