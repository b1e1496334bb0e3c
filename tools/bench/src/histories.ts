import { execFile } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { temporalProgram } from "@spindrift/lab/temporal";
import * as z from "zod";

const workflows = z.array(
  z.object({
    execution: z.object({ workflowId: z.string(), runId: z.string() }),
    type: z.object({ name: z.string() }),
    historyLength: z.coerce.number(),
    historySizeBytes: z.coerce.number(),
  }),
);
const start = z.object({
  workflowExecutionStartedEventAttributes: z.object({
    input: z.object({ payloads: z.tuple([z.object({ data: z.base64() })]) }),
  }),
});
const history = z.object({ events: z.tuple([start], z.unknown()) });

const sum = (sizes: number[]): number => sizes.reduce((total, one) => total + one);
const largest = (sizes: number[]): number => Math.max(...sizes);

/** Each call measures the run that has ended since the last, as three cells of a table. */
export function historySizes(address: string): () => Promise<string> {
  const counted = new Set<string>();

  async function ask(...args: string[]): Promise<unknown> {
    const { stdout } = await promisify(execFile)(
      temporalProgram.path,
      ["workflow", ...args, "--address", address, "--output", "json", "--no-json-shorthand-payloads"],
      { maxBuffer: 2 ** 30, timeout: 600_000 },
    );
    return JSON.parse(stdout);
  }

  async function inputBytes(workflowId: string): Promise<number> {
    const [first] = history.parse(await ask("show", "--workflow-id", workflowId)).events;
    return Buffer.byteLength(first.workflowExecutionStartedEventAttributes.input.payloads[0].data, "base64");
  }

  return async () => {
    // The server's index lags behind its histories.
    await setTimeout(3000);
    const ended = workflows
      .parse(await ask("list", "--query", 'ExecutionStatus = "Completed"'))
      .filter(({ execution }) => !counted.has(execution.runId));
    for (const { execution } of ended) counted.add(execution.runId);
    const run = ended.find(({ type }) => type.name === "rollOut");
    if (!run) throw new Error("Temporal lists no new run. Its index may be lagging: run this again");

    const events = ended.map(({ historyLength }) => historyLength);
    const bytes = ended.map(({ historySizeBytes }) => historySizeBytes);
    return [
      `${((await inputBytes(run.execution.workflowId)) / 1000).toFixed(0)} kB`,
      ...[largest, sum].map((of) => `${of(events)} events, ${(of(bytes) / 1e6).toFixed(2)} MB`),
    ].join(" | ");
  };
}
