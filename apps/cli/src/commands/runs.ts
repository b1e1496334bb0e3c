import { usageError } from "@spindrift/core";
import { type Follower, isWork } from "@spindrift/engine";
import type { Temporal } from "@spindrift/temporal";
import { runsText } from "../output/runs.ts";
import type { Context, Handler } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import { reportSteps } from "../runtime/steps.ts";
import { withRunHint, withTemporal } from "../runtime/temporal.ts";
import { reportCall } from "./call.ts";

export const run: Handler<{ temporal: string }> = (context, [action = "list", id], { temporal: address }) => {
  const { terminal, signal } = context;
  if ((action === "list") !== (id === undefined)) {
    const fault = action === "list" ? "takes no run" : "needs the id of a run";
    throw usageError(`\`runs ${action}\` ${fault}`, "`spindrift runs` lists them.");
  }
  return withTemporal(context, address, async (temporal) => {
    if (id === undefined) return list(context, temporal);
    if (action === "watch") return watch(context, temporal, id, address);
    const cancelled = await temporal.cancel(id, signal);
    terminal.result({ run: id, cancelled }, () =>
      cancelled ? `${id} is stopping.` : `${id} had already ended.`,
    );
    return EXIT.done;
  });
};

async function list({ terminal, signal }: Context, temporal: Temporal): Promise<number> {
  const all = await temporal.list(signal);
  terminal.result({ runs: all }, (paint) => runsText(paint, all));
  const missing = [...new Set(all.flatMap(({ missingKey }) => missingKey ?? []))];
  if (missing.length > 0) {
    terminal.warn(
      `Some runs are encrypted with a key that this host does not have: ${missing.join(", ")}`,
      "Copy the file of keys from a host that has it. `spindrift temporal-keys` says where it goes.",
    );
  }
  return EXIT.done;
}

/** Prints what the command that began the run would have, and exits as it would have. */
async function watch(context: Context, temporal: Temporal, id: string, address: string): Promise<number> {
  const { engine, terminal, signal } = context;
  const rollout = await temporal.rolloutOf(id, signal);
  const { header, tasks, gaps } = rollout;
  const follow = <Result>(follower: Follower<Result>): Promise<Result> =>
    withRunHint(terminal, address, async (setRun) => {
      setRun(id);
      return follower.outcome((await temporal.follow(id, follower, signal)).stopped);
    });
  if (header.kind === "call") {
    return reportCall(context, header, {}, (onResult) =>
      follow(engine.sites.followCall(rollout, { onResult })),
    );
  }
  const total = tasks.filter(({ step }) => step && isWork(step)).length;
  return reportSteps(terminal, total, () => follow(engine.sites.followSteps(rollout)), gaps);
}
