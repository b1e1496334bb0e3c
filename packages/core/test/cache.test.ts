import { expect, test } from "vitest";
import { createCache } from "../src/kit/index.ts";

function setUp(lifeMs: number | ((value: number) => number)) {
  const time = { now: 0, loads: 0 };
  const { signal } = new AbortController();
  const cache = createCache<number>(
    { clock: { now: () => time.now, sleep: () => Promise.resolve() }, signal },
    lifeMs,
  );
  return { time, cache, signal, get: (key = "a") => cache.get(key, signal, async () => ++time.loads) };
}

test("an answer is shared until its life is over", async () => {
  const { time, get } = setUp(100);
  expect(await Promise.all([get(), get(), get("b")])).toEqual([1, 1, 2]);
  time.now = 99;
  expect(await get()).toBe(1);
  time.now = 100;
  expect(await get()).toBe(3);
});

test("a life counts from the answer's arrival", async () => {
  const { time, cache, signal, get } = setUp(100);
  await cache.get("a", signal, async () => {
    await Promise.resolve();
    time.now = 500;
    return 7;
  });
  time.now = 550;
  expect(await get()).toBe(7);
  time.now = 600;
  expect(await get()).toBe(1);
});

test("a life may be endless, nothing, or depend on the answer", async () => {
  const { time, get } = setUp((value) => (value === 1 ? 0 : Infinity));
  expect([await get(), await get()]).toEqual([1, 2]);
  time.now = 1e12;
  expect(await get()).toBe(2);
});

test("a failure is not kept", async () => {
  const { cache, signal, get } = setUp(100);
  await expect(cache.get("a", signal, () => Promise.reject(new Error("down")))).rejects.toThrow("down");
  expect(await get()).toBe(1);
});

test("one caller's abort is its own, and an answer that was forgotten on its way is not kept", async () => {
  const { cache, signal, get } = setUp(100);
  let arrive: (value: number) => unknown = String;
  const load = () =>
    new Promise<number>((resolve) => {
      arrive = resolve;
    });
  const impatient = new AbortController();
  const [first, second] = [cache.get("a", impatient.signal, load), cache.get("a", signal, load)];
  impatient.abort(new Error("stopped"));
  await expect(first).rejects.toThrow("stopped");
  cache.forget();
  arrive(7);
  expect([await second, await get()]).toEqual([7, 1]);
});
