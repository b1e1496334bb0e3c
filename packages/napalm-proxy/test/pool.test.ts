import { expect, onTestFinished, test } from "vitest";
import { createPool } from "../src/api/pool.ts";

const idleWorker = () => ({
  devices: new Map(),
  ended: new Promise(() => undefined),
  state: () => "serving",
  stop: async () => undefined,
});

test.each([
  [64, undefined, [64]],
  [100, undefined, [64, 36]],
  [1000, undefined, [500, 500]],
  [1025, undefined, [512, 512, 1]],
  [1000, 1, [1000]],
])("%i devices, with napalm_workers %s, are spread as %j", (devices, limit, spread) => {
  const pool = createPool({ option: () => limit }, idleWorker);
  onTestFinished(() => pool.close());
  const share = 1 / 512;
  const workers = new Set();
  for (let key = 0; key < devices; key++) {
    const worker = pool.pick("python", share);
    worker.devices.set(key, { share });
    workers.add(worker);
  }
  expect([...workers].map((worker) => worker.devices.size)).toEqual(spread);
});
