import { join } from "node:path";
import { describeError } from "@spindrift/core";
import { createDeployer } from "@spindrift/deploy";
import { createEngine, type Deployer, type Engine, isWork, type Plan, succeeded } from "@spindrift/engine";
import { sshClient } from "@spindrift/lab/sshd";
import type { Call, Site, Tap, Verdict } from "./site.ts";
import type { Command } from "./trial.ts";

export const LEASE_LAPSED_MS = 310_000;

export interface RunOptions {
  readonly site: Site;
  readonly tap: Tap;
  readonly directory: string;
  readonly names: readonly string[];
  readonly command: Command;
  /** Sees each request, and each step of the deployer. It may kill the run. */
  decide?(call: Call, kill: () => void): Verdict;
  trace(line: string): void;
  /** Told of the plan that the run goes by. */
  planned?(plan: Plan): void;
}

async function planFor(engine: Engine, { directory, command, names }: RunOptions): Promise<Plan> {
  const source = { map: join(directory, "map") };
  if (command === "destroy") return engine.planDestroy(source);
  const replace = command === "replace" ? names : [];
  const plan = await engine.plan(source, { restart: command === "change", replace });
  // The command refuses to take another profile's machine for one that an earlier run destroyed, and advises this.
  const gone = plan.steps.filter(({ rivalProfile }) => rivalProfile !== undefined).map(({ name }) => name);
  return gone.length === 0
    ? plan
    : engine.plan(source, { replace: replace.filter((name) => !gone.includes(name)) });
}

/** The real deployer, with its steps counted as requests. */
function watchedDeployer({ clock }: Site, step: (call: Call) => Verdict): Deployer {
  const deployer = createDeployer();
  return {
    ...deployer,
    deploy(context, request) {
      const progress = (label: string): void => void step({ label, writes: true });
      return clock.during(deployer.deploy(context, { ...request, progress }));
    },
    forget(context, request) {
      step({ label: "forgetting the key", writes: true });
      return deployer.forget(context, request);
    },
  };
}

/**
 * One command, as a process of its own would run it. Once killed it gets nothing more through, not even the
 * release of a lease. Its process id stays alive, so other runs must treat it as they would one on another host.
 */
async function withEngine(
  options: RunOptions,
  work: (engine: Engine) => Promise<string[]>,
): Promise<string[]> {
  const { site, tap, directory, decide, trace } = options;
  let dead = false;
  let closing: Promise<void> | undefined;

  function step(call: Call): Verdict {
    const alive = !dead;
    const kill = (): void => {
      dead = true;
    };
    const verdict = alive ? (decide?.(call, kill) ?? "pass") : "cut";
    if (alive) trace(`${call.label}${verdict === "pass" ? "" : ` [${verdict}]`}${dead ? " [killed]" : ""}`);
    if (dead && verdict === "cut") closing ??= engine.close();
    return verdict;
  }

  const engine = await createEngine({
    directory,
    env: sshClient(),
    clock: site.clock,
    drivers: { [site.driver.name]: site.driver },
    deployer: watchedDeployer(site, step),
    onEvent(event) {
      if (event.type === "log" && event.level === "warn" && !dead) trace(`warning: ${event.message}`);
      // Where the provider tells no time, a dead run's lease is watched for its whole length.
      if (event.type === "step-progress" && event.message.startsWith("watching"))
        setImmediate(site.clock.advance, LEASE_LAPSED_MS);
    },
  });
  tap.intercept(step);
  try {
    return await work(engine);
  } catch (error) {
    return [describeError(error)];
  } finally {
    await (closing ?? engine.close());
    await tap.drained();
  }
}

/** Returns what the run reported as wrong. */
export function run(options: RunOptions): Promise<string[]> {
  return withEngine(options, async (engine) => {
    const plan = await planFor(engine, options);
    options.planned?.(plan);
    const { results } = await engine.apply(plan);
    return [
      ...plan.gaps.map(({ reason }) => `gap: ${reason}`),
      ...results
        .filter((result) => !succeeded(result))
        .map(({ action, name, status, message }) => `${action} ${name} ${status}: ${message}`),
    ];
  });
}

/** Returns what a further run would still do. */
export function remainingWork(options: RunOptions): Promise<string[]> {
  return withEngine(options, async (engine) =>
    (await planFor(engine, options)).steps.filter(isWork).map(({ action, name }) => `${action} ${name}`),
  );
}
