import type { JsonObject } from "@spindrift/core";
import type { Plan } from "@spindrift/engine";
import type { Sshd } from "@spindrift/lab/sshd";
import { judgeKeys, judgeLosses, judgeRecords } from "./judge.ts";
import { pick, seeded } from "./random.ts";
import { LEASE_LAPSED_MS, type RunOptions, remainingWork, run } from "./run.ts";
import type { Call, Site, Verdict } from "./site.ts";
import { type Command, FAULTS, SCENARIOS, type Scenario, seedOf, type Trial } from "./trial.ts";
import { createWorkspace, type Workspace } from "./workspace.ts";

export interface Stage {
  readonly site: Site;
  readonly sshd: Sshd;
}

export interface Result {
  readonly trial: Trial;
  /** Whether the run got as far as the fault. */
  readonly struck: boolean;
  readonly requests: number;
  readonly writes: number;
  /** How many machines, disks and addresses went, each of which a plan had to name. */
  readonly removed: number;
  /** Empty if the trial passed. */
  readonly faults: readonly string[];
  readonly trace: readonly string[];
}

type Prepare = (command: Command, host: 0 | 1, label: string) => RunOptions;

/** Runs the scenario's command under the trial's fault. */
async function disturb(
  site: Site,
  workspace: Workspace,
  trial: Trial,
  prepare: Prepare,
): Promise<Pick<Result, "struck" | "requests" | "writes"> & { reported: string[] }> {
  const { fault, at, variant } = trial;
  const { command } = SCENARIOS[trial.scenario];
  const lasts = pick([1, 2, 6], variant / 7);
  const counts = { requests: 0, writes: 0 };
  let undo: (() => void) | undefined;
  let rival: Promise<unknown> | undefined;
  const startRival = (): void => {
    if (rival) return;
    const options = prepare(command, 1, "rival");
    rival = run(options).then((lines) => lines.map((line) => options.trace(`reported ${line}`)));
  };

  function decide(call: Call, kill: () => void): Verdict {
    counts.requests++;
    if (call.writes) counts.writes++;
    const past = counts[FAULTS[fault]] - at;
    if (past < 0 || (FAULTS[fault] === "writes" && !call.writes)) return "pass";
    switch (fault) {
      case "none":
        return "pass";
      case "kill":
      case "kill-after-write":
      case "race-and-kill":
        kill();
        undo = workspace.freeze();
        return fault === "kill" ? "cut" : "cut-after";
      case "race":
        startRival();
        return "pass";
      case "node-down":
        undo ??= site.takeDown?.();
        return undo ? "pass" : "cut";
      case "expire":
        return past === 0 ? "expire" : "pass";
      case "lose-reply":
        return past < lasts ? "cut-after" : "pass";
      case "reset":
        return past < lasts ? "cut" : "pass";
      case "truncate":
      case "throttle":
        return past < lasts ? fault : "pass";
    }
  }

  if (fault.startsWith("race")) site.lag?.(pick([0, 3, 8], variant / 7));
  if (fault === "race-and-kill") startRival();
  const reported = await run({ ...prepare(command, 0, "first"), decide });
  await rival;
  undo?.();
  site.lag?.(0);
  return { ...counts, struck: counts[FAULTS[fault]] >= at, reported };
}

/** The kind of machine and the names that a trial's variant stands for. */
function castOf(site: Site, { variant, scenario }: Trial): { kind: Site["kinds"][number]; names: string[] } {
  const { deploy, deletedByHand }: Scenario = SCENARIOS[scenario];
  // A deploy needs a machine that runs, and a console leaves an elastic address behind on purpose.
  const plain = deletedByHand && site.driver.name === "ec2";
  const kind = pick(site.kinds, plain ? 1 : deploy ? 0 : variant);
  return { kind, names: !deploy && variant % 5 === 4 ? ["web1", "web2"] : ["web1"] };
}

async function playIn({ site }: Stage, workspace: Workspace, trial: Trial): Promise<Result> {
  const scenario: Scenario = SCENARIOS[trial.scenario];
  const { kind, names } = castOf(site, trial);
  const trace: string[] = [];
  const plans: Plan[] = [];
  // A destroy that was cut short may have stopped the machine, and a map that names no power leaves it so.
  const power = scenario.command === "destroy" && { power: "running" };
  const keysOf = (name: string, command: Command): JsonObject =>
    JSON.parse(
      JSON.stringify({
        ...power,
        ...kind.made.keys,
        ...(command === "change" && kind.changed.keys),
      }).replaceAll("{name}", name),
    );
  const prepare: Prepare = (command, host, label) => ({
    site,
    tap: site.taps[host],
    names,
    command,
    directory: workspace.configure(
      { ...site.taps[host].provider, driver: site.driver.name },
      Object.fromEntries(names.map((name) => [name, keysOf(name, command)])),
    ),
    trace: (line) => trace.push(`${label}: ${line}`),
    planned: (plan) => plans.push(plan),
  });
  const noting = (what: string, lines: readonly string[]): string[] =>
    lines.map((line) => `${what}: ${line}`);

  await site.reset();
  const { others } = await site.records();
  const setUp = scenario.exists
    ? await run({ ...prepare("apply", 0, "set-up"), trace: () => undefined })
    : [];
  if (scenario.deletedByHand) for (const name of names) await site.deleteByHand(name);
  const entangled = scenario.exists && !scenario.deletedByHand && trial.variant % 2 === 1;
  const doomed = scenario.command !== "change" && !scenario.next;
  const precious = entangled ? await site.entangle("web1", doomed) : [];
  const atFirst = await site.records();

  const { reported, ...counts } = await disturb(site, workspace, trial, prepare);
  trace.push(...noting("first reported", reported));
  site.clock.advance(LEASE_LAPSED_MS);

  const between = await site.records();
  const disturbed = [...plans];

  const next = scenario.next ?? scenario.command;
  const failures = await run(prepare(next, 0, "next"));
  const atLast = await site.records();
  const living = next === "destroy" ? [] : names;
  const traits = { ...kind.made.traits, ...(next === "change" && kind.changed.traits) };
  // The records already say what matters, so this dearer second opinion is taken on a sample.
  const sampled = trial.fault === "none" || (trial.at + trial.variant) % 4 === 0;
  const faults = [
    ...noting("the set-up failed", setUp),
    ...noting("an undisturbed run failed", trial.fault === "none" ? reported : []),
    ...noting("the next run failed", failures),
    ...judgeLosses(atFirst.assets, between.assets, disturbed),
    ...judgeLosses(between.assets, atLast.assets, plans.slice(disturbed.length)),
    ...noting(
      "lost though someone needs it",
      precious.filter((one) => !atLast.assets.some(({ key }) => key === one)),
    ),
    ...judgeRecords(atLast, { names: living, traits, others, plans }),
    ...judgeKeys(workspace.keys(scenario.deploy ? living : [])),
    ...noting(
      "a further run would still",
      sampled ? await remainingWork(prepare(next === "replace" ? "apply" : next, 0, "further")) : [],
    ),
  ];
  const existed = new Set([...atFirst.assets, ...between.assets].map(({ key }) => key));
  for (const { key } of atLast.assets) existed.delete(key);
  return { trial, ...counts, removed: existed.size, faults, trace };
}

/** Disturbs a run, lets its lease lapse, runs once more, and judges the world. One at a time in a process. */
export async function play(stage: Stage, trial: Trial): Promise<Result> {
  const { deploy }: Scenario = SCENARIOS[trial.scenario];
  const workspace = createWorkspace(deploy ? stage.sshd : undefined, stage.site.elsewhere);
  const { random } = Math;
  Math.random = seeded(seedOf(trial));
  try {
    return await playIn(stage, workspace, trial);
  } finally {
    Math.random = random;
    workspace.remove();
  }
}
