import { expect, test, vi } from "vitest";
import { DriverError, retry, waitFor, withDeadline } from "../src/index.ts";

function instant() {
  let now = 0;
  const sleeps = [];
  const sleep = async (ms) => {
    sleeps.push(ms);
    now += ms;
  };
  return {
    clock: { now: () => now, sleep },
    signal: new AbortController().signal,
    timeoutMs: 60_000,
    sleeps,
  };
}

test("retry repeats passing errors, and waits as long as the provider asks", async () => {
  const options = instant();
  const attempt = vi
    .fn()
    .mockRejectedValueOnce(new DriverError("passing", "busy"))
    .mockRejectedValueOnce(new DriverError("throttled", "slow down", { retryAfterMs: 9000 }))
    .mockResolvedValue("done");
  expect(await retry(attempt, options)).toBe("done");
  expect(options.sleeps[1]).toBe(9000);
});

test.each([
  new DriverError("outcome-unknown", "reset"),
  new DriverError("denied", "no"),
  new TypeError("bug"),
])("retry does not repeat after %s", async (error) => {
  const attempt = vi.fn().mockRejectedValue(error);
  await expect(retry(attempt, instant())).rejects.toBe(error);
  expect(attempt).toHaveBeenCalledTimes(1);
});

test("retry gives up at its deadline with the last error", async () => {
  const options = instant();
  await expect(retry(() => Promise.reject(new DriverError("passing", "busy")), options)).rejects.toThrow(
    "busy",
  );
  expect(options.clock.now()).toBeLessThan(60_000);
  expect(options.sleeps.length).toBeGreaterThan(10);
});

test("a programming error inside a wait surfaces at once", async () => {
  const options = { ...instant(), what: "an address" };
  await expect(waitFor(() => Promise.reject(new TypeError("bug")), options)).rejects.toThrow(TypeError);
  expect(options.sleeps).toEqual([]);
});

test("a wait that runs out says for what, and what it last saw", async () => {
  const look = () => Promise.reject(new DriverError("passing", "agent is silent"));
  await expect(waitFor(look, { ...instant(), what: "an address" })).rejects.toThrow(
    "Gave up after 60 s of waiting for an address (last error: agent is silent)",
  );
});

test("a deadline and an abort both hold against work that ignores its signal", async () => {
  const hang = () => new Promise(() => undefined);
  const expired = () => new Error("too slow");
  await expect(withDeadline(hang, { timeoutMs: 1, expired })).rejects.toThrow("too slow");

  const stop = new AbortController();
  const waiting = withDeadline(hang, { timeoutMs: 600_000, signal: stop.signal, expired });
  stop.abort(new Error("stopped"));
  await expect(waiting).rejects.toThrow("stopped");
});
