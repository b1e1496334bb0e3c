import { expect, test } from "vitest";
import { renewing } from "../src/api/login/source.ts";
import { quickClock } from "./support.ts";

const HOUR_MS = 3_600_000;

test("credentials that are refused during their renewal share it, and its result can be refused in turn", async () => {
  const clock = quickClock();
  const { signal } = new AbortController();
  const loads = [];
  const source = renewing(
    { clock, signal, conceal: () => undefined },
    () => new Promise((resolve) => loads.push(resolve)),
  );
  async function issue(accessKeyId) {
    const getting = source.get(signal);
    loads.at(-1)({ accessKeyId, secretAccessKey: "fake", expiration: new Date(clock.now() + HOUR_MS) });
    return getting;
  }

  const first = await issue("first");
  await clock.sleep(HOUR_MS - 60_000);
  const renewal = source.get(signal);
  source.forget(first);
  const second = await issue("second");
  expect(loads).toHaveLength(2);
  expect(await renewal).toBe(second);

  source.forget(second);
  expect(await issue("third")).toMatchObject({ accessKeyId: "third" });
});
