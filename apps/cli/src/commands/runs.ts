import { usageError } from "@spindrift/core";
import { type Follower, isWork } from "@spindrift/engine";
import type { Temporal } from "@spindrift/temporal";
import { printOutcome } from "../output/outcome.ts";
import { withProgress } from "../output/progress.ts";
import { table } from "../output/table.ts";
import type { Handler } from "../program.ts";
import { type Context, openEngine } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import { loadTemporal, withTemporal } from "../runtime/temporal/load.ts";
import { tellingOfRun } from "../runtime/temporal/run-hint.ts";
import { reportCall } from "./call.ts";

interface Flags {
  readonly temporal: string;
  readonly site: string;
}

export const worker: Handler<Flags> = async ({ engine, terminal, signal }, _args, { temporal, site }) => {
  const { readSettings, runWorker } = await loadTemporal(engine);
  const settings = readSettings(engine, temporal);
  const { log } = engine.deployContext();
  await runWorker({
    settings,
    site,
    signal,
    log,
    openEngine: () =>
      openEngine({ directory: engine.config.directory }, (event) => {
        terminal.report(event);
        if (event.type === "step-end")
          log.info(`${event.result.name}: ${event.result.action} ${event.result.status}`);
      }),
    onReady: () =>
      terminal.note(`Serving site "${site}" from ${engine.config.directory}, on ${settings.address}`),
  });
  return EXIT.done;
};

export const runs: Handler<Flags> = (context, [action = "list", id], { temporal: address }) => {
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

const COLOURS = { running: "cyan", succeeded: "green", failed: "red", stopped: "yellow" } as const;
const LONGEST_TITLE = 60;

function shortened(title: string): string {
  return title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE - 1)}…` : title;
}

async function list({ terminal, signal }: Context, temporal: Temporal): Promise<number> {
  const all = await temporal.list(signal);
  const rows = all.map(({ id, status, size, startedAt, user, title, missingKey }) => [
    id,
    [status, COLOURS[status]] as const,
    missingKey ? "" : String(size),
    startedAt.replace(/\.\d+Z$/, "Z"),
    user,
    missingKey ? `(needs the key ${missingKey})` : shortened(title),
  ]);
  const heads = ["RUN", "STATUS", "SIZE", "STARTED", "BY", "COMMAND"];
  terminal.result({ runs: all }, (paint) => (all.length > 0 ? table(paint, heads, rows) : "No runs."));
  const missing = [...new Set(all.flatMap(({ missingKey }) => missingKey ?? []))];
  if (missing.length > 0) {
    terminal.diagnose({
      severity: "warning",
      message: `Some runs are encrypted with a key that this host does not have: ${missing.join(", ")}`,
      hint: "Copy the file of keys from a host that has it. `spindrift temporal-keys` says where it goes.",
    });
  }
  return EXIT.done;
}

/** Prints what the command that began the run would have, and exits as it would have. */
async function watch(context: Context, temporal: Temporal, id: string, address: string): Promise<number> {
  const { engine, terminal, signal } = context;
  const rollout = await temporal.rolloutOf(id, signal);
  const { brief, turns, gaps } = rollout;
  const follow = <Result>(follower: Follower<Result>): Promise<Result> =>
    tellingOfRun(terminal, address, async (doubt) => {
      doubt(id);
      return follower.outcome((await temporal.follow(id, follower, signal)).stopped);
    });
  if (brief.kind === "call") {
    return reportCall(context, brief, {}, (onResult) =>
      follow(engine.sites.followCall(rollout, { onResult })),
    );
  }
  const total = turns.filter(({ step }) => step && isWork(step)).length;
  const outcome = await withProgress(context, total, () => follow(engine.sites.followSteps(rollout)));
  printOutcome(terminal, outcome, gaps);
  return outcome.ok ? EXIT.done : EXIT.failed;
}
