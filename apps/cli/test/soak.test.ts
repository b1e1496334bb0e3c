import { describeWith, pythonTool } from "@spindrift/lab/needs";
import { expect, test } from "vitest";
import { soak } from "../../../tools/bench/src/soak.ts";

describeWith([pythonTool("napalm")], "a proxy with real NAPALM", () => {
  test("loses no function and mixes up no device, through every kind of fault", {
    timeout: 600_000,
  }, async () => {
    const report = await soak({ devices: 20, calls: 800, timeoutMs: 500_000 });
    expect(report.violations).toEqual([]);
    expect(report.calls).toBeGreaterThanOrEqual(800);
    expect(Object.keys(report.faults)).toHaveLength(5);
  });
});
