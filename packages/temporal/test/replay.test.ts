// A rollout may be under way when its workers are upgraded, so every recorded history must replay for good.
// If one stops, guard the change with Temporal's `patched`. To add recordings, run history.test.ts with
// SPINDRIFT_RECORD_HISTORIES set to a new folder under histories/.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { beforeAll, expect, test } from "vitest";
import { dataConverter } from "../src/codec.ts";

const folder = join(import.meta.dirname, "histories");
const lines = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".jsonl"))
  .flatMap((file) => readFileSync(join(folder, file), "utf8").trim().split("\n"));

const options = {
  dataConverter,
  workflowBundle: { codePath: join(import.meta.dirname, "../dist/workflows.js") },
};
beforeAll(() => {
  const logger = new DefaultLogger("ERROR");
  Runtime.install({ logger, telemetryOptions: { logging: { filter: "ERROR", forward: {} } } });
});

async function faultsIn(recorded) {
  const faults = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(
    options,
    recorded.map((line) => JSON.parse(line)),
  ))
    if (error) faults.push(`${workflowId}: ${error.name}`);
  return faults;
}

test("today's workflows replay a recorded history of every kind", async () => {
  const types = lines.map(
    (line) => JSON.parse(line).history.events[0].workflowExecutionStartedEventAttributes.workflowType.name,
  );
  expect(new Set(types)).toEqual(new Set(Object.keys(await import("../src/workflows/index.ts"))));
  expect(await faultsIn(lines)).toEqual([]);
});

test("a history that other workflows wrote does not replay", async () => {
  const line = lines.find((each) => each.includes('"name":"carryOut"'));
  expect(await faultsIn([line.replaceAll('"name":"carryOut"', '"name":"renamed"')])).toEqual([
    expect.stringContaining("DeterminismViolationError"),
  ]);
});
