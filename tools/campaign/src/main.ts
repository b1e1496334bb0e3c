import { fork } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { type CampaignOptions, openStage, SITES } from "./campaign.ts";
import { play, type Result } from "./play.ts";
import { DRIVERS, type DriverName, FAULTS, namesIn, oneOf, seedOf, trialOf } from "./trial.ts";

const say = (line: string): void => void process.stdout.write(`${line}\n`);

function report({ trial, faults }: Result): void {
  if (faults.length === 0) return;
  say(`FAILED. Replay it with: npm run campaign -- --replay ${seedOf(trial)}`);
  for (const fault of faults) say(`  ${fault.replaceAll("\n", "\n    ")}`);
}

async function replay(seed: string): Promise<boolean> {
  const trial = trialOf(seed);
  const stage = await openStage(trial.driver);
  const result = await play(stage, trial).finally(stage.close);
  for (const line of result.trace) say(line);
  report(result);
  if (result.faults.length === 0) say(`${seed} passed`);
  return result.faults.length === 0;
}

async function runAll(drivers: readonly DriverName[], options: CampaignOptions): Promise<boolean> {
  const began = Date.now();
  const elapsed = (): string => `${Math.round((Date.now() - began) / 1000)} s`;
  const results: Result[] = [];
  const jobs = drivers.flatMap((driver) =>
    Array.from({ length: SITES[driver].workers }, (_, index) => ({ driver, index })),
  );
  const exits = await Promise.all(
    jobs.map(async ({ driver, index }) => {
      // Detached, so that Ctrl-C ends only this process, and each worker then stops its own servers.
      const worker = fork(
        new URL("worker.ts", import.meta.url),
        [driver, String(index), JSON.stringify(options)],
        { detached: true },
      );
      worker.on("message", (result: Result) => {
        report(result);
        if (results.push(result) % 100 === 0) say(`${results.length} trials in ${elapsed()}`);
      });
      const [code] = await once(worker, "close");
      say(code === 0 ? `A ${driver} worker ended after ${elapsed()}` : `A ${driver} worker broke off`);
      return code;
    }),
  );

  const struck = results.filter((result) => result.struck).map(({ trial }) => trial);
  const row = (label: string, cells: readonly (string | number)[]): void =>
    say(label.padEnd(18) + cells.map((cell) => String(cell).padStart(9)).join(""));
  row("", drivers);
  for (const fault of namesIn(FAULTS).filter((name) => name !== "none")) {
    row(
      fault,
      drivers.map(
        (driver) => struck.filter((trial) => trial.driver === driver && trial.fault === fault).length,
      ),
    );
  }
  const removed = results.reduce((sum, result) => sum + result.removed, 0);
  const lost = results.flatMap(({ faults }) => faults).filter((fault) => fault.startsWith("lost")).length;
  say(`${removed} machines, disks and addresses were removed, and ${lost} of them were lost`);
  const failed = results.filter(({ faults }) => faults.length > 0).length;
  say(
    `Seed ${options.seed}: ${results.length} trials, ${struck.length} struck by a fault, ${failed} failed, ${elapsed()}`,
  );
  return failed === 0 && exits.every((code) => code === 0);
}

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    random: { type: "string", default: "1400" },
    "skip-sweep": { type: "boolean", default: false },
    driver: { type: "string", multiple: true, default: [...DRIVERS] },
    replay: { type: "string" },
  },
});
if (!/^\d+$/.test(values.random)) throw new Error("--random takes a number of trials");
const passed = await (values.replay === undefined
  ? runAll(
      values.driver.map((name) => oneOf(DRIVERS, name)),
      { seed: values.seed, random: Number(values.random), sweep: !values["skip-sweep"] },
    )
  : replay(values.replay));
process.exitCode = passed ? 0 : 1;
