import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { describeError, hasErrorCode, isDriverError, usageError } from "@spindrift/core";
import type { Engine, Follower, Plan, Rollout } from "@spindrift/engine";
import type * as Package from "@spindrift/temporal";
import { shortPath } from "../output/style.ts";
import type { Terminal } from "../output/terminal.ts";
import type { Context, Detached, Runner } from "./context.ts";

const NAME = "@spindrift/temporal";

/** The package is optional, and is looked for where drivers are. */
export async function loadTemporal({ config }: Engine): Promise<typeof Package> {
  for (const folder of [config.directory, import.meta.dirname]) {
    try {
      return await import(pathToFileURL(createRequire(`${folder}/`).resolve(NAME)).href);
    } catch (error) {
      if (!hasErrorCode(error, "MODULE_NOT_FOUND") || !String(error).includes(`'${NAME}'`)) throw error;
    }
  }
  throw usageError(
    `--temporal needs the package ${NAME}`,
    `Install it beside spindrift or in ${config.directory}.`,
  );
}

export async function withTemporal<Result>(
  { engine, signal }: Context,
  address: string,
  work: (temporal: Package.Temporal) => Promise<Result>,
): Promise<Result> {
  const { connectTemporal, readSettings } = await loadTemporal(engine);
  const temporal = await connectTemporal(readSettings(engine, address), signal);
  try {
    return await work(temporal);
  } finally {
    await temporal.close();
  }
}

/**
 * Runs `work`, which says through `setRun` which run may be going. If `work` fails, or the process ends first,
 * as it does at a second Ctrl-C, the user is told how to find that run.
 */
export async function withRunHint<Result>(
  terminal: Terminal,
  address: string,
  work: (setRun: (run: string | undefined) => void) => Promise<Result>,
): Promise<Result> {
  let run: string | undefined;
  function tell(): void {
    if (!run) return;
    terminal.note(`The run ${run} may still be going.`);
    terminal.note(`  To watch it:  spindrift runs watch ${run} --temporal ${address}`);
    terminal.note(`  To cancel it: spindrift runs cancel ${run} --temporal ${address}`);
  }

  process.once("exit", tell);
  try {
    return await work((id) => {
      run = id;
    });
  } catch (error) {
    const hasEnded = isDriverError(error) && ["broke-off", "stack-busy"].includes(error.code ?? "");
    if (!hasEnded) tell();
    throw error;
  } finally {
    process.off("exit", tell);
  }
}

/** A runner whose work is done by the workers of each site. */
export function remoteRunner(
  { engine, terminal, signal }: Context,
  temporal: Package.Temporal,
  address: string,
  detach: boolean,
): Runner {
  async function rollOut<Result>(
    rollout: Rollout,
    title: string,
    open: () => Follower<Result>,
  ): Promise<Result | Detached> {
    // A script that detaches counts on an id.
    if (!detach && rollout.tasks.every(({ idle }) => idle)) return open().outcome(false);
    return withRunHint(terminal, address, async (setRun) => {
      const run = await temporal.start(rollout, engine.deployContext().mask(title), signal, setRun);
      return detach ? { run } : follow(run, open);
    });
  }

  async function follow<Result>(run: string, open: () => Follower<Result>): Promise<Result> {
    if (!terminal.quiet) terminal.note(terminal.paintNotes("dim", `Run ${run}`));

    const left = new AbortController();
    // Ctrl-C stops the run, as it would here. A closed terminal or a shutdown leaves it to the workers.
    function onSignal(): void {
      if (signal.reason?.cause !== "SIGINT") left.abort(signal.reason);
      else
        temporal.cancel(run, left.signal).catch((error: unknown) => {
          if (left.signal.aborted) return;
          terminal.error(`The run was not stopped: ${describeError(error)}`);
          left.abort(error);
        });
    }
    if (signal.aborted) onSignal();
    signal.addEventListener("abort", onSignal);
    const follower = open();
    try {
      return follower.outcome((await temporal.follow(run, follower, left.signal)).stopped);
    } finally {
      left.abort(new Error("The run is no longer followed"));
      signal.removeEventListener("abort", onSignal);
    }
  }

  const { sites } = engine;
  const planner = sites.planner(temporal);
  return {
    ...planner,
    async apply(plan, options) {
      const rollout = await planner.rolloutOfPlan(plan, options);
      return rollOut(rollout, titleOf(plan), () => sites.followSteps(rollout));
    },
    async power(action, names, options) {
      const rollout = await planner.rolloutOfPower(action, names, options);
      return rollOut(rollout, `${action} ${names.join(" ")}`, () => sites.followSteps(rollout));
    },
    async call(targeting, name, args, options) {
      const rollout = await planner.rolloutOfCall(targeting, name, args, options);
      return rollOut(rollout, `call ${targeting.target} ${name}`, () => sites.followCall(rollout, options));
    },
  };
}

function titleOf({ kind, source, steps }: Plan): string {
  if (source && "map" in source) return `${kind} ${shortPath(source.map)}`;
  return `${source ? "create" : kind} ${[...new Set(steps.map(({ name }) => name))].join(" ")}`;
}
