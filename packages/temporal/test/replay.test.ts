// A rollout may be under way when its workers are upgraded, so every recorded history must replay for good.
// If one stops, guard the change with Temporal's `patched`. To add recordings, run history.test.ts with
// SPINDRIFT_RECORD_HISTORIES set to a new folder under histories/. Folder 1 is from before encryption, and the
// keys in the others were made for their recordings alone.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { historyFromJSON } from "@temporalio/common/proto-utils";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { beforeAll, expect, test } from "vitest";
import { valueIn, workerCodec } from "../src/codec.ts";
import { readKeys } from "../src/key-file.ts";

const folder = join(import.meta.dirname, "histories");
const filesEnding = (ending) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(ending))
    .map((file) => join(folder, file));
const lines = filesEnding(".jsonl").flatMap((file) => readFileSync(file, "utf8").trim().split("\n"));
const keys = filesEnding(".keys").flatMap(readKeys);

const options = {
  dataConverter: { payloadCodecs: [workerCodec({ file: folder, keys: () => keys })] },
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

test("each recorded run's input and results are read in today's words", () => {
  const keyring = { file: folder, keys: () => keys };
  const read = (type, attributes, field) =>
    lines
      .map((line) => historyFromJSON(JSON.parse(line).history).events)
      .filter(([first]) => first.workflowExecutionStartedEventAttributes.workflowType.name === type)
      .flatMap((events) =>
        events.flatMap((event) => (event[attributes] ? valueIn(keyring, event[attributes][field]) : [])),
      );

  const rollouts = read("rollOut", "workflowExecutionStartedEventAttributes", "input").map(
    ({ rollout }) => rollout,
  );
  expect(new Set(rollouts.map(({ header }) => header.version))).toEqual(new Set([1, 2, 3]));
  expect(rollouts.filter(({ tasks }) => !(tasks.length > 0))).toEqual([]);
  const inputs = read("takeTurn", "workflowExecutionStartedEventAttributes", "input");
  expect(inputs.filter(({ request }) => !(request.header.kind && request.task.key))).toEqual([]);
  const results = read("part", "workflowExecutionCompletedEventAttributes", "result").flatMap(
    ({ results }) => results,
  );
  expect(results.filter(({ skip, error, step, target }) => !(skip || error || step || target))).toEqual([]);
  expect(results.some(({ skip }) => skip)).toBe(true);
});

test("a history that other workflows wrote does not replay", async () => {
  const line = lines.find((each) => each.includes('"name":"carryOut"'));
  expect(await faultsIn([line.replaceAll('"name":"carryOut"', '"name":"renamed"')])).toEqual([
    expect.stringContaining("DeterminismViolationError"),
  ]);
});
