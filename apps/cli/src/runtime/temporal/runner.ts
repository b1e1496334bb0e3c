import { describeError } from "@spindrift/core";
import type { Follower, Plan, Rollout } from "@spindrift/engine";
import type { Temporal } from "@spindrift/temporal";
import { shortPath } from "../../output/terminal.ts";
import type { Context } from "../context.ts";
import type { Detached, Runner } from "../runner.ts";
import { withTemporal } from "./load.ts";
import { tellingOfRun } from "./run-hint.ts";

export function withRemoteRunner(
  { engine, terminal, signal }: Omit<Context, "listen">,
  address: string,
  detach: boolean,
  work: (runner: Runner) => Promise<number>,
): Promise<number> {
  async function rollOut<Result>(
    temporal: Temporal,
    rollout: Rollout,
    title: string,
    open: () => Follower<Result>,
  ): Promise<Result | Detached> {
    // A script that detaches counts on an id.
    if (!detach && rollout.turns.every(({ idle }) => idle)) return open().outcome(false);
    return tellingOfRun(terminal, address, async (doubt) => {
      const run = await temporal.start(rollout, engine.deployContext().mask(title), signal, doubt);
      return detach ? { run } : follow(temporal, run, open);
    });
  }

  async function follow<Result>(
    temporal: Temporal,
    run: string,
    open: () => Follower<Result>,
  ): Promise<Result> {
    if (!terminal.quiet) terminal.note(terminal.paintNotes("dim", `Run ${run}`));

    const left = new AbortController();
    // Ctrl-C stops the run, as it would here. A closed terminal or a shutdown leaves it to the workers.
    function onSignal(): void {
      if (signal.reason?.cause !== "SIGINT") left.abort(signal.reason);
      else
        temporal.cancel(run, left.signal).catch((error: unknown) => {
          if (left.signal.aborted) return;
          terminal.diagnose({
            severity: "error",
            message: `The run was not stopped: ${describeError(error)}`,
          });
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

  return withTemporal({ engine, signal }, address, (temporal) => {
    const { sites } = engine;
    const planner = sites.planner(temporal);
    return work({
      ...planner,
      async apply(plan, options) {
        const rollout = await planner.rolloutOfPlan(plan, options);
        return rollOut(temporal, rollout, titleOf(plan), () => sites.followSteps(rollout));
      },
      async call(targeting, name, args, options) {
        const rollout = await planner.rolloutOfCall(targeting, name, args, options);
        return rollOut(temporal, rollout, `call ${targeting.target} ${name}`, () =>
          sites.followCall(rollout, options),
        );
      },
    });
  });
}

function titleOf({ kind, source, steps }: Plan): string {
  if (source && "map" in source) return `${kind} ${shortPath(source.map)}`;
  return `${source ? "create" : kind} ${[...new Set(steps.map(({ name }) => name))].join(" ")}`;
}
